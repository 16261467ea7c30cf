"""The whole-frame search: every pit of a pyramid is tried as a right eye."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livetrack.detection import terrain
from livetrack.detection.matcher import Search
from livetrack.detection.moments import CELL_PX, MOMENTS_PER_CELL, cell_moments, survey_cells
from livetrack.detection.networks import PatchNetwork, coordinates
from livetrack.detection.patches import Axes, Patch
from livetrack.images import Array, grey

PYRAMID_STEP = 2**0.5
# Half the moments' noise floor: flatter bowls are noise.
LEAST_PIT_CURVATURE = 0.3
# A smaller level holds too little of a face to judge.
LEAST_SIDE_PX = 13
# Large levels are cut into overlapping tiles, which bounds memory and keeps the work in cache.
_TILE_PX, _TILE_OVERLAP_PX = 204, 30
# Levels up to this size share a sheet, as far apart as a window reaches under its pit.
_SMALL_LEVEL_PIXELS, _GAP_CELLS = 2500, 3
# A level's pixel is as good from three samples a side as from all, and its cost is then bounded.
_SAMPLES_PER_PIXEL, _SAMPLED_FROM_PIXEL_PX = 3, 6.0
# Proposals this near each other, in eye distances, lead the face network to the same face.
_SAME_PROPOSAL = 0.3


class Level(NamedTuple):
    """A shrunk piece of the image."""

    image: Array
    origin: complex
    pixel_px: float

    def to_image(self, points: Array) -> Array:
        """Where pixels of the level lie in the image."""
        return self.origin + points * self.pixel_px

    def mirrored(self) -> "Level":
        """The level of an image that is mirrored about x = 0."""
        far_corner = self.origin + (self.image.shape[1] - 1) * self.pixel_px
        return Level(cv2.flip(self.image, 1), -far_corner.conjugate(), self.pixel_px)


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
    steps = math.log(min(image.shape[:2]) / LEAST_SIDE_PX / finest_pixel_px, PYRAMID_STEP)
    steps = min(steps, math.log(size_range, PYRAMID_STEP) - 0.01)
    if steps < 0:
        return
    stride_px = 1.0
    if finest_pixel_px > _SAMPLED_FROM_PIXEL_PX:
        stride_px = finest_pixel_px / _SAMPLES_PER_PIXEL
        scale = 1 / stride_px
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    octaves = [grey(image)]
    for step in range(math.floor(steps), -1, -1):
        level = shrink(octaves, finest_pixel_px * PYRAMID_STEP**step / stride_px)
        yield Level(level.image, level.origin * stride_px, level.pixel_px * stride_px)


def levels_for(image: Array, search: Search, least_apart_px: float) -> Iterator[Level]:
    """The pyramid of a search's region. On each level, eyes are at least this far apart."""
    region, (least_px, most_px) = search.region, search.sizes_px
    part = image[region.y : region.y + region.height, region.x : region.x + region.width]
    for level in pyramid(part, least_px / least_apart_px, most_px / least_px):
        yield Level(level.image, level.origin + complex(region.x, region.y), level.pixel_px)


def tiles(level: Level, overlap_px: int = _TILE_OVERLAP_PX) -> Iterator[Level]:
    """The level in overlapping pieces."""
    height, width = level.image.shape
    stride = _TILE_PX - overlap_px
    for y in range(0, max(1, height - overlap_px), stride):
        for x in range(0, max(1, width - overlap_px), stride):
            piece = level.image[y : y + _TILE_PX, x : x + _TILE_PX]
            yield Level(piece, level.origin + complex(x, y) * level.pixel_px, level.pixel_px)


class Sheet(NamedTuple):
    """Levels laid one under another, so that one survey serves them all.

    For each row of cells it holds the origin and the pixel size of the level that lies there.
    """

    image: Array
    origins: Array
    pixels_px: Array
    inside: Array | None = None  # Which cells lie in a level, if not all.


def _sheet(levels: list[Level]) -> Sheet:
    if len(levels) == 1:
        ((image, origin, pixel_px),) = levels
        rows = len(image) // CELL_PX
        return Sheet(image, np.full(rows, origin), np.full(rows, pixel_px))
    width = max(level.image.shape[1] for level in levels)
    pictures, origins, pixels_px = [], [], []
    columns: list[int] = []
    for image, origin, pixel_px in levels:
        rows, own_columns = ((side - 2) // CELL_PX for side in image.shape)
        padding = (0, (rows + _GAP_CELLS) * CELL_PX - len(image), 0, width - image.shape[1])
        pictures.append(cv2.copyMakeBorder(image, *padding, cv2.BORDER_REPLICATE))
        origins += [origin - 1j * len(columns) * CELL_PX * pixel_px] * (rows + _GAP_CELLS)
        pixels_px += [pixel_px] * (rows + _GAP_CELLS)
        columns += [own_columns] * rows + [0] * _GAP_CELLS
    inside = np.arange((width - 2) // CELL_PX) < np.array(columns[:-1])[:, None]
    return Sheet(np.concatenate(pictures), np.array(origins), np.array(pixels_px), inside)


def groups(levels: Iterable[Level]) -> Iterator[list[Level]]:
    """The small levels together, since they cost more in calls than in pixels; others alone."""
    small: list[Level] = []
    for level in levels:
        if level.image.size <= _SMALL_LEVEL_PIXELS:
            small.append(level)
            continue
        if small:
            yield small
            small = []
        yield [level]
    if small:
        yield small


class PitCells(NamedTuple):
    """The cells that hold a pit, and the moments of all cells.

    The moments are padded so that the window around the pit in (row, column) starts there.
    """

    row: Array
    column: Array
    moments: Array

    def centres(self) -> Array:
        """The middle of each pit's cell, in pixels of the level."""
        return np.asarray((self.column + 1j * self.row) * CELL_PX + (CELL_PX + 1) * (0.5 + 0.5j))

    def windows(self, window: Patch) -> Array:
        """A row of moments for each pit."""
        shape = (window.cell_rows, window.cell_columns)
        views = sliding_window_view(self.moments, shape, (1, 2))
        picked = views.transpose(1, 2, 0, 3, 4)[self.row, self.column]
        return np.asarray(picked.reshape(-1, MOMENTS_PER_CELL * math.prod(shape)))


def pit_cells(image: Array, window: Patch, inside: Array | None = None) -> PitCells:
    """Surveys a level. The window's anchor lies in the cell that holds the pit."""
    layers = survey_cells(image)
    points, _ = terrain.pits(layers, LEAST_PIT_CURVATURE)
    rows, columns = layers.shape[2:]
    has_pit = np.zeros((rows, columns), bool)
    has_pit[_cell_of(points.imag, rows), _cell_of(points.real, columns)] = True
    shape = (MOMENTS_PER_CELL, rows + window.cell_rows, columns + window.cell_columns)
    padded = np.zeros(shape, np.float32)
    top, left = int(window.anchor.imag // CELL_PX), int(window.anchor.real // CELL_PX)
    moments = cell_moments(layers)
    if inside is not None:
        has_pit &= inside
        moments *= inside
    padded[:, top : top + rows, left : left + columns] = moments
    row, column = has_pit.nonzero()
    return PitCells(row, column, padded)


def _cell_of(coordinates: Array, count: int) -> Array:
    return np.asarray(np.minimum(((coordinates - 0.5) / CELL_PX).astype(int), count - 1))


class Proposal(NamedTuple):
    """A place where a face may be."""

    score: float
    axes: Axes

    def mirrored(self) -> "Proposal":
        """The same face, mirrored about x = 0."""
        origin, axis, _ = self.axes
        return Proposal(self.score, Axes(-origin.conjugate(), axis.conjugate()))


class SearchNetwork(PatchNetwork):
    """Scores each pit as a right eye, and proposes the face that it would belong to."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays)
        self._score = self.outputs.index("face_logit")
        self._eyes = [self.outputs.index(name) for name in coordinates("right", "left")]

    def read(self, cells: PitCells) -> Array:
        """The outputs on `cells.windows()`."""
        width = cells.moments.shape[2]
        starts = cells.row * width + cells.column
        return self._run_at(cells.moments, starts[:, None] + self._block_offsets(width))

    def propose(self, group: list[Level], least_score: float, most: int) -> list[Proposal]:
        """The `most` best distinct proposals of each tile, or of all small levels. Best first."""
        proposals: list[Proposal] = []
        for sheet in [_sheet(group)] if group[1:] else (_sheet([one]) for one in tiles(group[0])):
            cells = pit_cells(sheet.image, self.patch, sheet.inside)
            outputs = self.read(cells)
            scores = outputs[:, self._score]
            likely = (scores > least_score).nonzero()[0]
            if not len(likely):
                continue
            likely = likely[np.argsort(-scores[likely], kind="stable")]
            offsets = outputs[likely].take(self._eyes, axis=1).view(np.complex64)
            eyes = cells.centres()[likely, None] + offsets * self.patch.eye_distance_px
            rows = cells.row[likely, None]
            eyes = sheet.origins[rows] + eyes * sheet.pixels_px[rows]
            room = len(proposals) + most
            for score, (right, left) in zip(scores[likely].tolist(), eyes.tolist(), strict=True):
                axes = Axes((right + left) / 2, left - right)
                if abs(axes.axis) > group[-1].pixel_px and all(
                    kept.axes.error(axes) > _SAME_PROPOSAL for kept in proposals
                ):
                    proposals.append(Proposal(score, axes))
                    if len(proposals) == room:
                        break
        return sorted(proposals, key=lambda proposal: -proposal.score)
