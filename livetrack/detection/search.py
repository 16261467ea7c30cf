"""The whole-frame search: every pit of a pyramid is tried as a right eye."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livetrack.detection import terrain
from livetrack.detection.moments import CELL_PX, MOMENTS_PER_CELL, cell_moments, survey_cells
from livetrack.detection.patches import Pair
from livetrack.images import Array, grey
from livetrack.network import Network

EYE_DISTANCE_PX = 10.0
WINDOW_ROWS, WINDOW_COLUMNS = 6, 8
BLOCK_CELLS = 2
PYRAMID_STEP = 2**0.5
_CELLS_BEFORE_PIT = 2
_LEAST_CURVATURE = 0.3
_LEAST_SIDE_PX = 13
# Large levels are cut into overlapping tiles, which bounds memory and keeps the work in cache.
_TILE_PX = 204
_TILE_OVERLAP_PX = 30
_BLOCK_ROW, _BLOCK_COLUMN = np.mgrid[:WINDOW_ROWS:BLOCK_CELLS, :WINDOW_COLUMNS:BLOCK_CELLS].reshape(
    2, -1
)


class Level(NamedTuple):
    """A shrunk piece of the image."""

    image: Array
    origin: complex
    pixel_px: float

    def to_image(self, points: Array) -> Array:
        return self.origin + points * self.pixel_px


def shrink(octaves: list[Array], pixel_px: float) -> Level:
    """The level whose pixels are `pixel_px` wide. `octaves` gathers the image's halvings."""
    octave = max(0, int(np.log2(pixel_px / 1.1)))
    while len(octaves) <= octave:
        octaves.append(cv2.resize(octaves[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    scale = 2**octave / pixel_px
    shrunk = cv2.resize(octaves[octave], None, fx=scale, fy=scale)
    return Level(shrunk, (pixel_px - 1) * (0.5 + 0.5j), pixel_px)


def pyramid(image: Array, finest_pixel_px: float, size_range: float = math.inf) -> Iterator[Level]:
    """Grey copies of the image, the smallest first, so that large faces are met early.

    Each level serves one step of face sizes; together they span the factor `size_range`.
    """
    octaves = [grey(image)]
    steps = math.log(min(image.shape[:2]) / _LEAST_SIDE_PX / finest_pixel_px, PYRAMID_STEP)
    steps = min(steps, math.log(size_range, PYRAMID_STEP) - 0.01)
    for step in range(math.floor(steps), -1, -1):
        yield shrink(octaves, finest_pixel_px * PYRAMID_STEP**step)


def tiles(level: Level, overlap_px: int = _TILE_OVERLAP_PX) -> Iterator[Level]:
    height, width = level.image.shape
    stride = _TILE_PX - overlap_px
    for y in range(0, max(1, height - overlap_px), stride):
        for x in range(0, max(1, width - overlap_px), stride):
            piece = level.image[y : y + _TILE_PX, x : x + _TILE_PX]
            yield Level(piece, level.origin + complex(x, y) * level.pixel_px, level.pixel_px)


class PitCells(NamedTuple):
    """The cells that hold a pit, and the moments of all cells.

    The moments are padded so that the window around the pit in (row, column) starts there.
    """

    row: Array
    column: Array
    moments: Array

    def centres(self) -> Array:
        return np.asarray((self.column + 1j * self.row) * CELL_PX + (CELL_PX + 1) * (0.5 + 0.5j))

    def windows(self) -> Array:
        """A row of moments for each pit."""
        views = sliding_window_view(self.moments, (WINDOW_ROWS, WINDOW_COLUMNS), (1, 2))
        picked = views.transpose(1, 2, 0, 3, 4)[self.row, self.column]
        return np.asarray(picked.reshape(-1, MOMENTS_PER_CELL * WINDOW_ROWS * WINDOW_COLUMNS))


def pit_cells(image: Array) -> PitCells:
    layers = survey_cells(image)
    points, _ = terrain.pits(layers, _LEAST_CURVATURE)
    rows, columns = layers.shape[2:]
    has_pit = np.zeros((rows, columns), bool)
    has_pit[_cell_of(points.imag, rows), _cell_of(points.real, columns)] = True
    padded = np.zeros((MOMENTS_PER_CELL, rows + WINDOW_ROWS, columns + WINDOW_COLUMNS), np.float32)
    start = _CELLS_BEFORE_PIT
    padded[:, start : start + rows, start : start + columns] = cell_moments(layers)
    row, column = has_pit.nonzero()
    return PitCells(row, column, padded)


def _cell_of(coordinates: Array, count: int) -> Array:
    return np.asarray(np.minimum(((coordinates - 0.5) / CELL_PX).astype(int), count - 1))


class PitSearch:
    """Proposes rough pairs. The network's outputs are a score, then x and y of each eye."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def read(self, cells: PitCells) -> Array:
        """The network's outputs on `cells.windows()`, with each block encoded only once."""
        _, height, width = cells.moments.shape
        layer, down, right = cells.moments.strides
        shape = (MOMENTS_PER_CELL, BLOCK_CELLS, BLOCK_CELLS, (height - 1) * width - 1)
        blocks: Array = np.ndarray(shape, np.float32, cells.moments, 0, (layer, down, right, right))
        codes = self._network.encode(blocks.reshape(-1, shape[3]).T)
        starts = cells.row * width + cells.column
        picked = codes.take(starts[:, None] + (_BLOCK_ROW * width + _BLOCK_COLUMN), axis=0)
        return self._network.decide(picked.reshape(-1, len(_BLOCK_ROW) * codes.shape[1]))

    def propose(self, level: Level, least_score: float, most: int) -> list[tuple[float, Pair]]:
        """The best distinct pairs in a level with their scores, best first."""
        proposals: list[tuple[float, Pair]] = []
        for tile in tiles(level):
            cells = pit_cells(tile.image)
            outputs = self.read(cells)
            likely = (outputs[:, 0] > least_score).nonzero()[0]
            if len(likely):
                offsets = outputs[likely, 1:].view(np.complex64) * EYE_DISTANCE_PX
                eyes = tile.to_image(cells.centres()[likely, None] + offsets).tolist()
                proposals += zip(outputs[likely, 0].tolist(), map(Pair._make, eyes), strict=True)
        distinct: list[tuple[float, Pair]] = []
        for score, pair in sorted(proposals, key=lambda proposal: -proposal[0]):
            if len(distinct) == most:
                break
            if pair.distance_px > level.pixel_px and all(
                kept.error(pair) > 0.3 for _, kept in distinct
            ):
                distinct.append((score, pair))
        return distinct
