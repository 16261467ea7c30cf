"""Inputs and targets for the three networks, cut from scenes. A NaN target teaches nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from livetrack.detection import search
from livetrack.detection.patches import EYE, FACE, Axes, Pair
from livetrack.detection.reader import EYE_OUTPUTS, FACE_OUTPUTS, describe
from livetrack.images import Array
from livetrack.training.portraits import EyeShape
from livetrack.training.scenery import log_uniform
from livetrack.training.scenes import Scene

SEARCH_OUTPUTS = FACE_OUTPUTS[:5]
# Inputs are kept as int8, a quarter of the memory.
INPUT_STEP = 1 / 36
_SHUT_GAP, _OPEN_GAP = 0.025, 0.05


@dataclass
class Samples:
    inputs: list[Array] = field(default_factory=list)
    targets: list[Array] = field(default_factory=list)

    def add(self, inputs: Array, targets: Sequence[Sequence[float]] | Array) -> None:
        if len(inputs):
            self.inputs.append(np.clip(np.rint(inputs / INPUT_STEP), -127, 127).astype(np.int8))
            self.targets.append(np.array(targets, np.float32))

    def extend(self, other: "Samples") -> None:
        if other.inputs:
            self.inputs.append(np.concatenate(other.inputs))
            self.targets.append(np.concatenate(other.targets))


def _row(names: Sequence[str], values: dict[str, float], points: dict[str, complex]) -> list[float]:
    for name, point in points.items():
        values[f"{name}_x"], values[f"{name}_y"] = point.real, point.imag
    return [values.get(name, math.nan) for name in names]


def jitter(pair: Pair, spread: float, random: Generator) -> Pair:
    """The pair with its place, size and roll disturbed by about `spread` eye distances."""
    shift, stretch = random.normal(0, spread, 4).view(complex) * (pair.left - pair.right)
    return Pair(pair.right + shift - 0.55 * stretch, pair.left + shift + 0.55 * stretch)


def stray(pair: Pair, random: Generator) -> Pair:
    """Somewhere else on the same face."""
    axis = pair.left - pair.right
    middle = pair.middle + axis * complex(random.normal(0, 0.6), random.normal(0.3, 0.7))
    half = axis / 2 * log_uniform(random, 0.25, 1.8) * np.exp(1j * random.normal(0, 0.6))
    return Pair(middle - half, middle + half)


def face_target(scene: Scene | None, guess: Pair) -> list[float]:
    error = scene.pair.error(guess) if scene else math.inf
    if scene is None or error > 0.5:
        return _row(FACE_OUTPUTS, {"face_logit": 0}, {})
    if not scene.legible:
        return _row(FACE_OUTPUTS, {}, {})
    frame = guess.axes()
    points = {
        "right": frame.from_image(scene.pair.right),
        "left": frame.from_image(scene.pair.left),
    }
    if error < 0.25:
        points["forward"] = scene.forward * abs(frame.axis) / frame.axis
    return _row(FACE_OUTPUTS, {"face_logit": 1} if error < 0.3 else {}, points)


def eye_target(eye: EyeShape | None, frame: Axes) -> list[float]:
    if eye is None or eye.visible is False:
        return _row(EYE_OUTPUTS, {"visible_logit": 0}, {})
    if eye.visible is None:
        return _row(EYE_OUTPUTS, {}, {})
    values = {"visible_logit": 1, "gap": eye.gap}
    if not _SHUT_GAP < eye.gap < _OPEN_GAP:
        values["shut_logit"] = eye.gap <= _SHUT_GAP
    points = {"iris": eye.iris, "outer": eye.upper[0], "inner": eye.upper[-1]}
    return _row(EYE_OUTPUTS, values, {name: frame.from_image(at) for name, at in points.items()})


def _oversampling(random: Generator) -> int:
    # A face far larger than these scenes is sampled sparsely, so sparse sampling is taught too.
    return 1 if random.random() < 0.2 else 2


def add_faces(
    samples: Samples, image: Array, scene: Scene | None, guesses: Sequence[Pair], random: Generator
) -> None:
    if guesses:
        moments = describe(image, FACE, [guess.axes() for guess in guesses], _oversampling(random))
        samples.add(moments, [face_target(scene, guess) for guess in guesses])


def add_eyes(samples: Samples, image: Array, scene: Scene | None, guesses: Sequence[Pair]) -> None:
    frames = [frame for guess in guesses for frame in guess.eye_axes()]
    if frames:
        eyes = [scene.eyes[index % 2] if scene else None for index in range(len(frames))]
        samples.add(describe(image, EYE, frames), list(map(eye_target, eyes, frames)))


def add_search(samples: Samples, scene: Scene, random: Generator) -> None:
    """Pits on the right eye, and a few elsewhere on the face."""
    pixel_px = scene.pair.distance_px / log_uniform(random, 7.3, 13.3)
    level = search.shrink([scene.image], pixel_px)
    cells = search.pit_cells(level.image)
    centres, windows = cells.centres(), cells.windows()
    eyes = (np.array(scene.pair) - level.origin) / pixel_px
    offsets = (eyes - centres[:, None]) / search.EYE_DISTANCE_PX
    apart = abs(offsets[:, 0])
    near = ((apart < 0.33) & scene.legible).nonzero()[0]
    samples.add(windows[near], np.column_stack((np.ones(len(near)), offsets[near].view(float))))
    add_search_misses(samples, windows[random.permutation((apart > 0.6).nonzero()[0])[:2]])


def add_search_misses(samples: Samples, windows: Array) -> None:
    samples.add(windows, [_row(SEARCH_OUTPUTS, {"face_logit": 0}, {})] * len(windows))


def empty_windows(image: Array, random: Generator) -> Array:
    level = search.shrink([image], log_uniform(random, 2, 6))
    return search.pit_cells(level.image).windows()
