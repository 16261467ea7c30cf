"""The networks that read a face, its eyes, its mouth and its signature from cell moments.

Each model file states its patch and names its outputs. Logits are log odds, and lengths are in eye
distances.
"""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from livetrack.detection.moments import MOMENTS_PER_CELL, cell_moments, survey_cells
from livetrack.detection.patches import Axes, Location, Patch
from livetrack.errors import ModelError
from livetrack.images import Array
from livetrack.network import Network

# In eye distances: an average mouth lies this far under the eyes, and this far before them.
_MOUTH_BELOW, _MOUTH_FORWARD = 1.15, 0.25
# A closer look, since the eye is known to lie in the middle.
_REFINING_SCALE = 0.94
# About a pixel of the eye's patch, so that each reading meets another grid.
_REFINING_SHIFTS = (0.019 + 0.012j, -0.019 - 0.012j)


class FaceReading(NamedTuple):
    """Whether there is a face, where it is, and which way it points."""

    logit: float
    location: Location
    forward: complex  # The image-plane part of the unit vector along which the face points.


class EyeReading(NamedTuple):
    """One eye. Points are in the image."""

    visible_logit: float
    shut_logit: float
    gap: float  # Between the lids, in eye distances as seen from the front.
    iris: complex
    inner: complex
    outer: complex


class MouthReading(NamedTuple):
    """The mouth. `middle` is in the image."""

    visible_logit: float
    middle: complex
    openness: float
    smile: float


def coordinates(*points: str) -> list[str]:
    """The names of the outputs that give these points."""
    return [f"{point}_{xy}" for point in points for xy in "xy"]


def patch_moments(
    image: Array, patch: Patch, places: Sequence[Axes], oversampling: int = 2
) -> Array:
    """The cell moments of a patch cut in each of the axes, a row each."""
    layers = survey_cells(patch.cut(image, places, oversampling))
    moments = cell_moments(layers, (patch.cell_rows,) * len(places))
    starts = range(0, moments.shape[1], patch.cell_rows + 1)
    blocks = np.array([moments[:, start : start + patch.cell_rows] for start in starts])
    return blocks.reshape(len(starts), -1)


def mouth_axes(location: Location, forward: complex) -> Axes:
    """Centred where an average mouth would be."""
    down, ahead = _MOUTH_BELOW * 1j * location.axis, _MOUTH_FORWARD * forward * location.size_px
    return Axes(location.middle + down + ahead, location.axis)


class PatchNetwork:
    """A network, the patch that it reads, and the names of its outputs."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        width, height, eye_distance, anchor_x, anchor_y = arrays["patch"].tolist()
        self.patch = Patch(int(width), int(height), eye_distance, complex(anchor_x, anchor_y))
        self.outputs: list[str] = arrays["outputs"].tolist()
        self.network = Network(arrays)
        self._rows, self._columns = self.patch.cell_rows, self.patch.cell_columns
        shape = (MOMENTS_PER_CELL, self._rows, self._columns)
        _, row, column = np.unravel_index(self.network.blocks, shape)
        self._block_row, self._block_column = row[:, 0], column[:, 0]
        self._block_shape = int(np.ptp(row[0])) + 1, int(np.ptp(column[0])) + 1
        self._block_cells: dict[int, Array] = {}

    def _getter(self, *names: str) -> "itemgetter[tuple[int, ...]]":
        if missing := [name for name in names if name not in self.outputs]:
            raise ModelError(f"a model lacks the output {missing[0]}; run `livetrack train` again")
        return itemgetter(*map(self.outputs.index, names))

    def _run(self, image: Array, places: Sequence[Axes]) -> Array:
        return self._run_on(survey_cells(self.patch.cut(image, places)), len(places))

    def _run_on(self, layers: Array, count: int) -> Array:
        """The outputs for each of `count` patches that were surveyed as one stack."""
        moments = cell_moments(layers, (self._rows,) * count)
        if count not in self._block_cells:
            starts = np.arange(count)[:, None] * (self._rows + 1) * self._columns
            self._block_cells[count] = (starts + self._block_offsets(self._columns)).ravel()
        return self._run_at(moments, self._block_cells[count])

    def _block_offsets(self, columns: int) -> Array:
        """How many cells after a patch's first each of its blocks starts, in a grid this wide."""
        return np.asarray(self._block_row * columns + self._block_column)

    def _run_at(self, moments: Array, cells: Array) -> Array:
        """The outputs for the blocks that start in these cells.

        A block is encoded at every cell: plain copies are quicker than picking the values out.
        """
        _, height, width = moments.shape
        layer, down, right = moments.strides
        rows, columns = self._block_shape
        count = (height - rows + 1) * width - columns + 1
        shape, strides = (MOMENTS_PER_CELL, rows, columns, count), (layer, down, right, right)
        blocks: Array = np.ndarray(shape, np.float32, moments, 0, strides)
        codes = self.network.encode(blocks.reshape(-1, count).T)
        return self.network.decide(codes.take(cells, axis=0))


class FaceNetwork(PatchNetwork):
    """Judges a guessed face, and corrects the guess."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays)
        points = coordinates("middle", "axis", "eye_line", "forward")
        self._values = self._getter("face_logit", *points)

    def read(self, image: Array, guesses: Sequence[Axes]) -> list[FaceReading]:
        """A reading for each guess."""
        return list(map(self._reading, guesses, self._run(image, guesses).tolist()))

    def read_surveyed(self, layers: Array, guess: Axes) -> FaceReading:
        """The reading of a patch that has been surveyed already."""
        return self._reading(guess, self._run_on(layers, 1).tolist()[0])

    def refine(self, image: Array, at: Location) -> FaceReading:
        """The mean of a reading and one in the mirror, whose errors partly cancel."""
        axes = at.axes()
        plain, mirrored = self.read(image, [axes, axes._replace(mirrored=True)])
        points = zip(plain.location, mirrored.location, strict=True)
        location = Location._make((first + second) / 2 for first, second in points)
        logit, forward = (plain.logit + mirrored.logit) / 2, (plain.forward + mirrored.forward) / 2
        return FaceReading(logit, location, forward)

    def _reading(self, guess: Axes, outputs: list[float]) -> FaceReading:
        logit, x, y, axis_x, axis_y, line_x, line_y, forward_x, forward_y = self._values(outputs)
        origin, axis, mirrored = guess
        if mirrored:
            x, axis_y, line_y, forward_x = -x, -axis_y, -line_y, -forward_x
        middle, half = origin + axis * complex(x, y), axis * complex(line_x, line_y) / 2
        location = Location(middle - half, middle + half, axis * complex(axis_x, axis_y))
        return FaceReading(logit, location, complex(forward_x, forward_y) * axis / abs(axis))


class EyeNetwork(PatchNetwork):
    """Measures both eyes. Each is read with the other in mind, which helps one in shadow."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays)
        points = coordinates("iris", "inner", "outer")
        self._values = self._getter("visible_logit", "shut_logit", "gap", *points)

    def read(self, image: Array, guess: Location) -> tuple[EyeReading, EyeReading]:
        """The right eye and the left."""
        right, left = places = guess.eye_axes()
        right_outputs, left_outputs = self._run(image, places).tolist()
        return self._reading(right, right_outputs), self._reading(left, left_outputs)

    def refine(
        self, image: Array, at: Location, first: tuple[EyeReading, EyeReading]
    ) -> tuple[EyeReading, EyeReading]:
        """Averages over slightly shifted readings, where there is no next frame to do it."""
        places = [
            Axes(axes.to_image(shift), axes.axis * _REFINING_SCALE, axes.mirrored)
            for shift in _REFINING_SHIFTS
            for axes in at.eye_axes()
        ]
        readings = [*first, *map(self._reading, places, self._run(image, places).tolist())]
        return _mean(readings[0::2]), _mean(readings[1::2])

    def _reading(self, place: Axes, outputs: list[float]) -> EyeReading:
        visible, shut, gap, x, y, inner_x, inner_y, outer_x, outer_y = self._values(outputs)
        origin, axis, mirrored = place
        across, down = -axis if mirrored else axis, axis * 1j
        iris, inner = origin + across * x + down * y, origin + across * inner_x + down * inner_y
        return EyeReading(
            visible, shut, gap, iris, inner, origin + across * outer_x + down * outer_y
        )


def _mean(readings: list[EyeReading]) -> EyeReading:
    """The width stays the first's, since a closer look crops the corners."""
    mean = EyeReading._make(sum(values) / len(values) for values in zip(*readings, strict=True))
    middle, half = (mean.inner + mean.outer) / 2, (readings[0].outer - readings[0].inner) / 2
    return mean._replace(inner=middle - half, outer=middle + half)


class MouthNetwork(PatchNetwork):
    """Measures the mouth of a face that has been found."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays)
        self._values = self._getter("visible_logit", "middle_x", "middle_y", "openness", "smile")

    def read(self, image: Array, location: Location, forward: complex) -> MouthReading:
        """`forward` is the face network's."""
        place = mouth_axes(location, forward)
        visible, x, y, openness, smile = self._values(self._run(image, (place,)).tolist()[0])
        return MouthReading(visible, place.to_image(complex(x, y)), openness, smile)


class SignatureNetwork(PatchNetwork):
    """Sums a face up in a few numbers, enough to tell the people of one run apart."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        super().__init__(arrays)
        # Views of one person are at least this alike, by the cosine of their signatures.
        self.same_above = float(arrays["same_above"])

    def read(self, image: Array, location: Location) -> Array:
        """A vector of length one."""
        signature: Array = self._run(image, (location.axes(),))[0]
        return signature / np.float32(np.sqrt(signature.dot(signature)) + 1e-9)
