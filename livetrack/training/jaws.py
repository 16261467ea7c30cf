"""Dropping the jaw of a photographed face: yawns and laughs are made, not photographed."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array, resample
from livetrack.training.lids import lid_curve
from livetrack.training.painting import UNIT_PX
from livetrack.training.portraits import DEPTH_STEP_PX, MouthShape, Portrait, tone_at


def drop_jaw(face: Portrait, drop: float, narrowing: float, random: Generator) -> Portrait:
    """Opens the mouth `drop` eye distances further, and narrows it by the share `narrowing`."""
    mouth, (height, width) = face.mouth, face.image.shape
    centre, half_px = mouth.middle, np.ptp(mouth.upper.real) / 2 + 1
    top = (
        min(max(int(centre.imag - 0.55 * UNIT_PX), 0), height - 8) // DEPTH_STEP_PX * DEPTH_STEP_PX
    )
    x, y = np.arange(width, dtype=np.float32), np.arange(top, height, dtype=np.float32)[:, None]
    aside, drop_px = x - np.float32(centre.real), drop * UNIT_PX

    squeeze = narrowing / (1 - narrowing) * np.exp(-((aside / (2.4 * half_px)) ** 4))
    source_x = x + aside * squeeze * np.clip((y - top) / (0.4 * UNIT_PX), 0, 1)
    lips_x = x + aside * squeeze
    upper = lid_curve(mouth.upper, lips_x)
    lower = np.maximum(lid_curve(mouth.lower, lips_x), upper)
    squareness = random.uniform(1.7, 3)
    along = np.minimum(abs(lips_x - centre.real) / half_px, 1)
    arch = ((1 - along**squareness) ** (1 / squareness)).astype(np.float32)
    # The corners follow the jaw part of the way; the upper lip lifts a little.
    corner_px = drop_px * random.uniform(0.2, 0.45) * np.exp(-((aside / (2.2 * half_px)) ** 4))
    lift_px = drop_px * random.uniform(0, 0.18)
    upper_shift = corner_px * (1 - arch) - lift_px * arch
    lower_shift = corner_px * (1 - arch) + (drop_px - lift_px) * arch
    new_upper, new_lower = upper + upper_shift, lower + lower_shift
    jaw_px = (drop_px - lift_px) * np.exp(-((aside / (1.05 * UNIT_PX)) ** 4))
    # The old opening is parted in its middle, so that each lip keeps its own teeth.
    parting = (upper + lower) / 2
    above = upper_shift * np.clip((y - top) / np.maximum(new_upper - top, 1), 0, 1) ** 2
    below = lower_shift + (jaw_px - lower_shift) * np.clip((y - new_lower) / (0.5 * UNIT_PX), 0, 1)
    source_y = y - np.where(y < parting + (upper_shift + lower_shift) / 2, above, below)

    image = face.image.copy()
    drawn = resample(face.image, source_x, source_y)
    start, end = parting + upper_shift, parting + lower_shift
    within = np.clip(np.minimum(y - start, end - y) / random.uniform(1, 3), 0, 1)
    skin = tone_at(face.image, centre - 0.3j * UNIT_PX, 21)
    inside = _inside(aside / (half_px * (1 - narrowing)), y - start, end - y, drop_px, random)
    image[top:] = drawn + (skin * inside - drawn) * within

    def follow(grid: Array) -> Array:
        moved, step = grid.copy(), DEPTH_STEP_PX
        rows = (y - jaw_px * np.clip((y - centre.imag) / drop_px, 0, 1))[::step, ::step] / step
        moved[top // step :] = resample(grid, np.arange(grid.shape[1]), rows)
        return moved

    def lip(points: Array, shift: Array) -> Array:
        new_x = centre.real + (points.real - centre.real) * (1 - narrowing)
        return np.asarray(new_x + 1j * (points.imag + np.interp(new_x, x, shift)))

    opened = MouthShape(
        lip(mouth.upper, upper_shift),
        lip(mouth.lower, lower_shift),
        mouth.gap + drop,
        mouth.width * (1 - narrowing),
        max(mouth.smile - 3.5 * narrowing * mouth.width, 0.0),
    )
    depth_px, outside_px = follow(face.depth_px), follow(face.outside_px)
    return replace(face, image=image, mouth=opened, depth_px=depth_px, outside_px=outside_px)


def _inside(
    across: Array, from_top_px: Array, from_bottom_px: Array, drop_px: float, random: Generator
) -> Array:
    """The throat, the tongue and the teeth, as shares of the skin's tone."""
    tones = np.full(from_top_px.shape, random.uniform(0.1, 0.65) ** 2, np.float32)
    reach_px = drop_px * random.uniform(0.25, 1.05)
    dome = (across - random.normal(0, 0.15)) ** 2 / random.uniform(0.4, 1.1)
    dome = 1 - dome - (from_bottom_px / reach_px) ** 2
    tongue = np.clip(dome * random.uniform(1, 6), 0, 1) * (0.75 + 0.25 * dome)
    tones += (random.uniform(0.15, 1.15) - tones) * tongue
    gaps = 1 - 0.25 * np.cos(across * random.uniform(8, 12)) ** 8
    for from_lip_px, chance in ((from_top_px, 0.5), (from_bottom_px, 0.4)):
        if random.random() < chance:
            long_px = (
                random.uniform(0.03, 0.12) * UNIT_PX * (1 - across**2 * random.uniform(0.5, 2))
            )
            teeth = np.clip(long_px - from_lip_px, 0, 1)
            tones += (random.uniform(0.6, 1.4) * gaps - tones) * teeth
    blotches = cv2.resize(random.uniform(0.7, 1.3, (12, 24)), tones.shape[::-1])
    return np.asarray(cv2.blur(tones * blotches, (3, 3)))
