"""Reading a face and its eyes from the cell moments around a guessed pair."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.detection.moments import CELL_PX, MOMENTS_PER_CELL, cell_moments, survey_cells
from livetrack.detection.patches import EYE, FACE, Axes, Pair, Patch
from livetrack.detection.terrain import LAYER_COUNT
from livetrack.images import Array
from livetrack.network import Network

# What the networks give, in order. A new output is a name here and a target in
# training/samples.py. Logits are log odds; lengths are in eye distances.
FACE_OUTPUTS = (
    *("face_logit", "right_x", "right_y", "left_x", "left_y"),
    *("forward_x", "forward_y"),
)
EYE_OUTPUTS = (
    *("visible_logit", "shut_logit", "gap"),
    *("iris_x", "iris_y", "inner_x", "inner_y", "outer_x", "outer_y"),
)
_STACK_ROWS = (FACE.cell_rows, EYE.cell_rows, EYE.cell_rows)
LOOK_SHAPE = (LAYER_COUNT, CELL_PX**2, sum(_STACK_ROWS) + 2, FACE.cell_columns)
_MOST_RELOOKS = 2
_LOST_LOGIT = -2.0
_REFINING_SHIFTS = (0.019 + 0.012j, -0.019 - 0.012j)
# In eye distances: how far from its guess an eye is measured at all, and measured at its best.
_EYE_REACH = 0.13
_SETTLED_WITHIN = 0.06
_LASH_LINE_SHIFT, _IRIS_SHOWS_FROM_GAP = 0.018, 0.06


class FaceReading(NamedTuple):
    logit: float
    pair: Pair
    forward: complex  # The image-plane part of the unit vector along which the face points.


class EyeReading(NamedTuple):
    visible_logit: float
    shut_logit: float
    gap: float  # Between the lids, in eye distances as seen from the front.
    iris: complex
    inner: complex
    outer: complex


class Look(NamedTuple):
    """Everything that one survey of the face and both eyes gives."""

    guess: Pair
    face: FaceReading
    right: EyeReading
    left: EyeReading
    pair: Pair  # Between the corners of each visible eye, which neither gaze nor blinks move.
    layers: Array
    moments: Array


def describe(image: Array, patch: Patch, frames: Sequence[Axes], oversampling: int = 2) -> Array:
    """The cell moments of a patch in each frame, a row each."""
    layers = survey_cells(patch.cut(image, frames, oversampling))
    return _rows(cell_moments(layers, (patch.cell_rows,) * len(frames)), patch)


def _rows(moments: Array, patch: Patch) -> Array:
    starts = range(0, moments.shape[1], patch.cell_rows + 1)
    blocks = np.array([moments[:, start : start + patch.cell_rows] for start in starts])
    return blocks.reshape(len(starts), -1)


def _face_reading(frame: Axes, outputs: list[float]) -> FaceReading:
    logit, right_x, right_y, left_x, left_y, forward_x, forward_y = outputs
    origin, axis, _ = frame
    pair = Pair(origin + axis * complex(right_x, right_y), origin + axis * complex(left_x, left_y))
    return FaceReading(logit, pair, complex(forward_x, forward_y) * axis / abs(axis))


def _eye_reading(frame: Axes, outputs: list[float]) -> EyeReading:
    visible, shut, gap, iris_x, iris_y, inner_x, inner_y, outer_x, outer_y = outputs
    origin, axis, mirrored = frame
    across, down = -axis if mirrored else axis, axis * 1j
    # A shut eye's lashes stop short of the inner corner, so their middle lies a little outwards.
    iris_x -= _LASH_LINE_SHIFT * min(max(1 - gap / _IRIS_SHOWS_FROM_GAP, 0.0), 1.0)
    iris = origin + across * iris_x + down * iris_y
    inner = origin + across * inner_x + down * inner_y
    return EyeReading(visible, shut, gap, iris, inner, origin + across * outer_x + down * outer_y)


def _middles(face: FaceReading, right: EyeReading, left: EyeReading) -> Pair:
    return Pair(
        (right.inner + right.outer) / 2 if right.visible_logit > 0 else face.pair.right,
        (left.inner + left.outer) / 2 if left.visible_logit > 0 else face.pair.left,
    )


def _mean(readings: list[EyeReading]) -> EyeReading:
    return EyeReading._make(sum(values) / len(values) for values in zip(*readings, strict=True))


def read_faces(network: Network, image: Array, guesses: Sequence[Pair]) -> list[FaceReading]:
    frames = [guess.axes() for guess in guesses]
    outputs = network(describe(image, FACE, frames)).tolist()
    return list(map(_face_reading, frames, outputs))


class Reader:
    def __init__(self, face_network: Network, eye_network: Network) -> None:
        self._face_network = face_network
        self._eye_network = eye_network
        # Where each network's blocks lie among the moments of the three stacked patches.
        shape = (MOMENTS_PER_CELL, *LOOK_SHAPE[2:])
        index = np.arange(math.prod(shape)).reshape(shape)
        self._face_blocks = _rows(index[:, : FACE.cell_rows], FACE)[:, face_network.blocks]
        self._eye_blocks = _rows(index[:, FACE.cell_rows + 1 :], EYE)[:, eye_network.blocks]

    def faces(self, image: Array, guesses: Sequence[Pair]) -> list[FaceReading]:
        return read_faces(self._face_network, image, guesses)

    def look(self, image: Array, guess: Pair) -> Look:
        frame, eye_axes = guess.axes(), guess.eye_axes()
        layers = survey_cells(np.concatenate((FACE.cut(image, (frame,)), EYE.cut(image, eye_axes))))
        moments = cell_moments(layers, _STACK_ROWS)
        (outputs,) = self._face_network.read_blocks(moments.take(self._face_blocks)).tolist()
        face = _face_reading(frame, outputs)
        eye_outputs = self._eye_network.read_blocks(moments.take(self._eye_blocks)).tolist()
        right, left = map(_eye_reading, eye_axes, eye_outputs)
        return Look(guess, face, right, left, _middles(face, right, left), layers, moments)

    def refine(self, image: Array, look: Look) -> Look:
        """Averages the eyes over slightly shifted looks, where there is no next frame to do it."""
        frames = [
            frame._replace(origin=frame.to_image(shift))
            for shift in _REFINING_SHIFTS
            for frame in look.pair.eye_axes()
        ]
        outputs = self._eye_network(describe(image, EYE, frames)).tolist()
        readings = list(map(_eye_reading, frames, outputs))
        right, left = _mean([look.right, *readings[0::2]]), _mean([look.left, *readings[1::2]])
        return look._replace(right=right, left=left, pair=_middles(look.face, right, left))

    def settle(self, image: Array, look: Look) -> Look:
        """Looks again from where the eyes were seen, until they lie where they were sought."""
        for _ in range(_MOST_RELOOKS):
            guess, rough = look.guess, look.face.pair
            seen = look.pair if guess.error(rough) < _EYE_REACH else rough
            if guess.error(seen) < _SETTLED_WITHIN or look.face.logit < _LOST_LOGIT:
                break
            look = self.look(image, seen)
        return look
