"""Eyes at webcam size and blur, cut at the corners that the tracker itself finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from livetrack import models
from livetrack.detection.patches import Axes, Pair, Patch
from livetrack.detection.reader import Reader
from livetrack.figure.slits import eye_patch
from livetrack.images import Array
from livetrack.network import Network
from livetrack.results import Eyelid
from livetrack.training.creases import redraw_crease
from livetrack.training.portraits import Labelled, Portrait, portrait
from livetrack.training.samples import jitter
from livetrack.training.scenery import log_uniform, photograph

_CANVAS = Patch(384, 352, 160.0, 191.5 + 120j)


@dataclass(frozen=True)
class Example:
    """A face and its classes. With `redrawn`, a class is painted on, not found there."""

    face: Labelled
    eyelid: str
    corner: str
    redrawn: bool = False


def _view(face: Portrait, image: Array, random: Generator | None) -> tuple[Array, Pair]:
    """Through a webcam or, without `random`, as it is."""
    pair = Pair(*(eye.middle for eye in face.eyes))
    if random is None:
        return cv2.convertScaleAbs(image), pair
    unit_px = log_uniform(random, 62, 150)
    scale = unit_px / _CANVAS.eye_distance_px
    view = Patch(
        int(_CANVAS.width_px * scale),
        int(_CANVAS.height_px * scale),
        unit_px,
        _CANVAS.anchor * scale,
    )
    frame = Axes(_CANVAS.anchor, _CANVAS.eye_distance_px * np.exp(1j * random.normal(0, 0.06)))
    sharp = view.cut(cv2.convertScaleAbs(image), [frame], 3).astype(np.float32)
    seen = Pair(*(view.anchor + frame.from_image(eye) * unit_px for eye in pair))
    return photograph(sharp, 35, 0.0, random)[0], jitter(seen, 0.015, random)


def _patches(
    reader: Reader, example: Example, count: int, random: Generator
) -> Iterator[list[Array]]:
    face = portrait(example.face, _CANVAS)
    for index in range(count):
        image = face.image.copy()
        seed = random.integers(2**32)
        for eye in face.eyes if example.redrawn else ():
            redraw_crease(
                image,
                eye,
                _CANVAS.eye_distance_px,
                Eyelid(example.eyelid),
                np.random.default_rng(seed),
            )
        image, pair = _view(face, image, random if index or example.redrawn else None)
        look = reader.look(image, pair)
        look = look if index else reader.refine(image, look)
        yield [
            eye_patch(image, eye.inner, eye.outer, eye is look.left)
            for eye in (look.right, look.left)
        ]


def draw_eyes(
    model_folder: Path, count: int, examples: Sequence[Example], random: Generator
) -> Array:
    """Patches shaped (example, view, eye, row, column). A real example's first view is unspoilt."""
    reader = Reader(*(Network(models.load(model_folder, name)) for name in ("face", "eye")))
    return np.array(
        [list(_patches(reader, example, count, random)) for example in examples], np.float16
    )
