"""Erasing and drawing the crease of an upper lid, so that any face can show each eyelid class."""

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array, resample
from livetrack.results import Eyelid
from livetrack.training.lids import eye_box, lid_curve
from livetrack.training.portraits import EyeShape
from livetrack.training.scenery import log_uniform

# From the lid's margin to the crease, in eye widths.
_HEIGHTS = {Eyelid.NARROW: (0.05, 0.095), Eyelid.CLEAR: (0.11, 0.19)}


def redraw_crease(
    image: Array, eye: EyeShape, unit_px: float, eyelid: Eyelid, random: Generator
) -> None:
    box, x, y = eye_box(eye, unit_px)
    width_px = abs(eye.upper[-1] - eye.upper[0])
    outward = np.sign((eye.upper[0] - eye.upper[-1]).real)
    along = outward * (x - eye.middle.real) / width_px  # -0.5 at the inner corner.
    margin = cv2.GaussianBlur(lid_curve(eye.upper, x)[None], (0, 0), 0.05 * width_px)
    height = (margin - y) / width_px
    within = np.clip((0.72 - abs(along)) / 0.15, 0, 1)

    # Dark lines are closed over, and the skin above is carried down to the lashes.
    lashes = random.uniform(0.015, 0.045)
    lifted = resample(image, x, np.minimum(y, margin - random.uniform(0.12, 0.26) * width_px))
    side_px = 2 * round(0.06 * width_px) + 1
    skin: Array = cv2.morphologyEx(lifted, cv2.MORPH_CLOSE, np.ones((side_px, 3), np.uint8))
    skin = cv2.GaussianBlur(skin, (0, 0), 0.04 * width_px)
    skin *= 1 - random.uniform(0, 0.3) * np.exp(-np.maximum(height, 0) / random.uniform(0.04, 0.15))
    skin = skin + cv2.GaussianBlur(random.normal(0, 3, (len(y), len(x))), (0, 0), 0.8)
    band = np.clip((height - lashes) / 0.025 + 0.5, 0, 1) * np.clip((0.38 - height) / 0.1, 0, 1)
    drawn = image[box] + (skin - image[box]) * band * within

    if eyelid in _HEIGHTS:
        taper = random.uniform(0, 1.3 if eyelid is Eyelid.NARROW else 0.6)
        crease = (
            random.uniform(*_HEIGHTS[eyelid]) * (1 + taper * along)
            + random.uniform(-0.1, 0.1) * along**2
        )
        above = height - crease
        line = np.exp(-((above / random.uniform(0.012, 0.03)) ** 2))
        fade = np.where(above > 0, random.uniform(0.01, 0.08), random.uniform(0.01, 0.05))
        shade = log_uniform(random, 0.08, 0.4) * line + random.uniform(0, 0.15) * np.exp(
            -abs(above) / fade
        )
        lid_tone = random.uniform(-0.08, 0.16) * (above < 0) * band
        drawn *= 1 - (shade + lid_tone) * np.clip((0.62 - abs(along - 0.04)) / 0.2, 0, 1)
    image[box] = drawn
