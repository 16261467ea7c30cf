"""Erasing and drawing the crease of an upper lid, so that any eye can show each eyelid class.

Without them a network learns the class from the shape of the eye, and guesses when it is blurred.
"""

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array, resample
from livetrack.results import Eyelid
from livetrack.training.lids import lid_curve
from livetrack.training.scenery import log_uniform

# From the lid's margin to the crease, in eye widths. Deep-set and half-shut eyes have tall ones.
_NARROW_HEIGHTS, _CLEAR_HEIGHTS, _TALL_HEIGHTS = (0.055, 0.1), (0.125, 0.19), (0.17, 0.35)
_TALL_SHARE = 0.45


def redraw_crease(
    image: Array, upper: Array, eyelid: Eyelid, erase: bool, random: Generator
) -> Array:
    """A right eye with a crease of this class. `upper` is its lid, from the outer corner in."""
    drawn = image.astype(np.float32)
    y, x = np.indices((len(image), image.shape[1]), np.float32, sparse=True)
    width_px = abs(upper[-1] - upper[0])
    along = ((upper[0] + upper[-1]).real / 2 - x) / width_px  # -0.5 at the inner corner.
    margin = cv2.GaussianBlur(lid_curve(upper, x), (0, 0), 0.05 * width_px)
    height = (margin - y) / width_px
    lashes = random.uniform(0.015, 0.045)
    band = np.clip((height - lashes) / 0.025 + 0.5, 0, 1) * np.clip((0.42 - height) / 0.1, 0, 1)

    if erase:
        # Dark lines are closed over, and the skin above is carried down to the lashes.
        lifted = resample(drawn, x, np.minimum(y, margin - random.uniform(0.12, 0.26) * width_px))
        side_px = 2 * round(0.06 * width_px) + 1
        skin: Array = cv2.morphologyEx(lifted, cv2.MORPH_CLOSE, np.ones((side_px, 3), np.uint8))
        skin = np.asarray(cv2.GaussianBlur(skin, (0, 0), 0.04 * width_px), np.float32)
        shadow = np.exp(-np.maximum(height, 0) / random.uniform(0.04, 0.15))
        skin *= 1 - random.uniform(0, 0.3) * shadow
        skin += cv2.GaussianBlur(3 * random.standard_normal(image.shape, np.float32), (0, 0), 0.8)
        drawn += (skin - drawn) * band * np.clip((0.72 - abs(along)) / 0.15, 0, 1)

    if eyelid is not Eyelid.SINGLE:
        heights, most_taper = _NARROW_HEIGHTS, 1.3
        if eyelid is Eyelid.CLEAR:
            heights = _TALL_HEIGHTS if random.random() < _TALL_SHARE else _CLEAR_HEIGHTS
            most_taper = 0.6
        crease = random.uniform(*heights) * (1 + random.uniform(0, most_taper) * along)
        above = height - crease - random.uniform(-0.1, 0.1) * along**2
        line = np.exp(-((above / random.uniform(0.01, 0.03)) ** 2))
        fade = np.where(above > 0, random.uniform(0.01, 0.08), random.uniform(0.01, 0.05))
        shade = log_uniform(random, 0.08, 0.4) * line
        shade += max(random.uniform(-0.04, 0.15), 0) * np.exp(-abs(above) / fade)
        lid_tone = random.uniform(-0.08, 0.16) * (above < 0) * band
        drawn *= 1 - (shade + lid_tone) * np.clip((0.62 - abs(along - 0.04)) / 0.2, 0, 1)
    return np.asarray(np.clip(drawn, 0, 255), np.uint8)


def stretch_lid(image: Array, upper: Array, lower: Array, random: Generator) -> tuple[Array, Array]:
    """The eye with a taller lid, whose margin sinks and whose crease rises; and that margin."""
    y, x = np.indices((len(image), image.shape[1]), np.float32, sparse=True)
    width_px = abs(upper[-1] - upper[0])
    margin = cv2.GaussianBlur(lid_curve(upper, x), (0, 0), 0.05 * width_px)
    opening = np.maximum(lid_curve(lower, x) - margin, 0)
    closing = max(random.uniform(-0.3, 0.5), 0)
    along = (x - (upper[0] + upper[-1]).real / 2) / width_px
    rise = random.uniform(0, 0.12) * width_px * np.exp(-((along / 0.55) ** 2))
    sunk = margin + closing * opening
    # The lashes move whole, and the lid covers the eyeball, which stays as it is.
    lashes, top = sunk - 0.04 * width_px, margin - 0.13 * width_px - rise
    lifted = np.clip((lashes - y) / (lashes - top), 0, 1)
    lid = resample(image, x, y - (sunk - margin) * (1 - lifted) + rise * lifted)
    drawn = image + (lid.astype(np.float32) - image) * np.clip(sunk + 1 - y, 0, 1)
    return drawn.astype(np.uint8), upper + 1j * closing * (lower - upper).imag
