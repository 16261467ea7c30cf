"""Eyes as webcams show them: small, soft, noisy and compressed, and cut a little askew."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.detection.patches import Patch
from livetrack.figure.classes import EYELIDS
from livetrack.figure.slits import eye_axes
from livetrack.images import Array
from livetrack.results import Eyelid
from livetrack.training.creases import redraw_crease, stretch_lid
from livetrack.training.figure_eyes import MOST_WIDTH_PX, UNLABELLED, Eye, shrunk
from livetrack.training.scenery import log_uniform
from livetrack.training.workers import chunks, run_jobs

# Tall enough for the highest crease, and with room beyond the inner corner.
PATCH = Patch(64, 40, 48.0, 30 + 27j)
# Views of an eye at full effort: with a label, without, and for each crease that is drawn on it.
_LABELLED_VIEWS, _UNLABELLED_VIEWS, _CREASED_VIEWS, _REDRAWN_VIEWS = 50, 14, 12, 2
# Views with the lid stretched. Single eyelids get some, or the stretch itself would mean `clear`.
_STRETCHED_VIEWS = {Eyelid.CLEAR: 16, Eyelid.SINGLE: 6}
# A narrow crease cannot be drawn on a smaller eye.
_LEAST_REDRAWN_WIDTH_PX = 36
_POOR_SHARE = 0.4
# In eye widths, each way: the error of both corners together, and of each alone. The sum is
# half as large again as the tracker's own error.
_SHARED_JITTER, _OWN_JITTER = 0.022, 0.025
# As a Gaussian's sigma in pixels: the blur of sampling itself, and of JPEG at quality 0.
_PIXEL_BLUR_PX, _JPEG_BLUR_PX = 0.5, 0.88


class Kind(IntEnum):
    """What was done to the lid."""

    AS_FOUND = 0
    CREASED = 1  # A crease is drawn on a single eyelid.
    REDRAWN = 2  # Whatever was there is erased first.
    STRETCHED = 3  # The lid is made taller, and keeps its class.


class Views(NamedTuple):
    """A row for each view. `measures` are the network's outputs after the classes."""

    patches: Array
    measures: Array
    eyes: Array
    kinds: Array
    drawn_eyelids: Array


def _lit(image: Array, random: Generator) -> Array:
    gain = log_uniform(random, 0.45, 1.2)
    tones = 255 * np.linspace(0, 1, 256) ** log_uniform(random, 0.6, 1.7) + random.uniform(0, 25)
    ramp = np.linspace(-1, 1, len(image), dtype=np.float32)
    shading = np.exp(random.normal(0, 0.25) * ramp[:, None] + random.normal(0, 0.2) * ramp)
    return np.asarray(cv2.LUT(image, (gain * tones).astype(np.float32)) * shading)


def _view(eye: Eye, random: Generator) -> tuple[Array, Array]:
    """One patch, with the blur that was added to it and the outline in it."""
    is_poor = random.random() < _POOR_SHARE
    widths_px = (24, 48) if is_poor else (42, MOST_WIDTH_PX)
    points = np.concatenate((eye.upper[::2], eye.lower[2:-1:2]))
    image, points = shrunk(eye.image, points, log_uniform(random, *widths_px) / eye.width_px)
    width_px = abs(points[4] - points[0])
    scene, blurs_px = _lit(image, random), [_PIXEL_BLUR_PX]
    if random.random() < (0.45 if is_poor else 0.3):
        blurs_px.append(log_uniform(random, 0.008, 0.075 if is_poor else 0.02) * width_px)
        scene = cv2.GaussianBlur(scene, (0, 0), blurs_px[-1])
    if is_poor and random.random() < 0.25:
        # A nod smears the crease away and leaves upright edges sharp.
        streak_px = 2 * round(random.uniform(0.025, 0.11) * width_px) + 1
        blurs_px.append(math.sqrt((streak_px**2 - 1) / 12))
        scene = cv2.blur(scene, (1, streak_px))
    if random.random() < 0.2:
        scene += (scene - cv2.blur(scene, (3, 3))) * random.uniform(0.3, 1.2)
    if random.random() < 0.6:
        noise = log_uniform(random, 0.7, 7 if is_poor else 3)
        scene += random.standard_normal(scene.shape, np.float32) * noise
    image = np.clip(scene, 0, 255).astype(np.uint8)
    if random.random() < 0.6:
        quality = int(log_uniform(random, *((25, 80) if is_poor else (60, 95))))
        x, y = random.integers(8, size=2)  # Moves the grid of the JPEG's blocks.
        image, points = compressed(image[y:, x:], quality), points - complex(x, y)
        blurs_px.append(_JPEG_BLUR_PX * (1 - quality / 100))
    shared, *own = random.standard_normal(6).view(complex) * width_px
    inner, outer = points[[4, 0]] + _SHARED_JITTER * shared + _OWN_JITTER * np.array(own)
    axes = eye_axes(inner, outer, False)
    outline = ((points - axes.origin) / axes.axis).view(float)
    measures = np.array([math.log(math.hypot(*blurs_px) / width_px), *outline], np.float32)
    return PATCH.cut(image, [axes], 3), measures


def compressed(image: Array, quality: int) -> Array:
    """The picture after it is saved as a JPEG."""
    content = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_UNCHANGED))


def _plan(eye: Eye) -> Iterator[tuple[Kind, Eyelid | None, int]]:
    is_labelled = max(eye.classes) != UNLABELLED
    yield Kind.AS_FOUND, None, _LABELLED_VIEWS if is_labelled else _UNLABELLED_VIEWS
    for eyelid in EYELIDS:
        if eye.classes[0] == EYELIDS.index(eyelid) and eyelid in _STRETCHED_VIEWS:
            yield Kind.STRETCHED, eyelid, _STRETCHED_VIEWS[eyelid]
        if eye.classes[0] == EYELIDS.index(Eyelid.SINGLE) and eyelid is not Eyelid.SINGLE:
            yield Kind.CREASED, eyelid, _CREASED_VIEWS
        if eye.width_px > _LEAST_REDRAWN_WIDTH_PX:
            yield Kind.REDRAWN, eyelid, _REDRAWN_VIEWS


def _changed(eye: Eye, kind: Kind, eyelid: Eyelid, random: Generator) -> Eye:
    if kind is Kind.STRETCHED:
        image, upper = stretch_lid(eye.image, eye.upper, eye.lower, random)
        return replace(eye, image=image, upper=upper)
    erase = kind is Kind.REDRAWN
    return replace(eye, image=redraw_crease(eye.image, eye.upper, eyelid, erase, random))


def _draw(effort: float, eyes: Sequence[tuple[int, Eye]], random: Generator) -> Views:
    rows = []
    for number, eye in eyes:
        for kind, eyelid, count in _plan(eye):
            for _ in range(max(round(count * effort), 1)):
                view = _view(_changed(eye, kind, eyelid, random) if eyelid else eye, random)
                rows.append((*view, number, kind, EYELIDS.index(eyelid) if eyelid else UNLABELLED))
    return Views(*map(np.array, zip(*rows, strict=True)))


def draw_views(eyes: Sequence[Eye], effort: float, random: Generator) -> Views:
    """Many views of every eye, some with a crease drawn or erased."""
    jobs = chunks(list(enumerate(eyes)), 100)
    drawn = run_jobs("drawing eyes", partial(_draw, effort), jobs, random)
    return Views(*map(np.concatenate, zip(*drawn, strict=True)))
