"""Moving the lids and the iris of a photographed eye: shut eyes are made, not photographed."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array, resample
from livetrack.training.portraits import EyeShape, tone_at


def lid_curve(lid: Array, x: Array) -> Array:
    """The height of a lid at each x."""
    ordered = lid[np.argsort(lid.real)]
    return np.asarray(np.interp(x, ordered.real, ordered.imag), np.float32)


def eye_box(eye: EyeShape, eye_distance_px: float) -> tuple[tuple[slice, slice], Array, Array]:
    """The part of the picture around an eye, its x as a row and its y as a column."""
    left, top = (round(v) for v in (eye.middle.real, eye.middle.imag))
    reach = round(0.4 * eye_distance_px)
    x = np.arange(left - reach, left + reach, dtype=np.float32)
    y = np.arange(top - reach, top + reach, dtype=np.float32)[:, None]
    return np.s_[top - reach : top + reach, left - reach : left + reach], x, y


def move_lids(
    image: Array, eye: EyeShape, unit_px: float, closing: float, glance: complex, random: Generator
) -> EyeShape:
    """Redraws one eye in place. `closing` 1 shuts it; `glance` moves the iris, in eye distances."""
    box, x, y = eye_box(eye, unit_px)
    upper = lid_curve(eye.upper, x)
    lower = np.maximum(lid_curve(eye.lower, x), upper)
    opening = lower - upper
    arch = opening / max(float(opening.max()), 1e-3)
    # The lower lid rises in a squint or a smile, and sinks with a look down.
    rise = max(closing, 0) * (random.uniform(0.3, 0.7) if random.random() < 0.3 else 0)
    rise = 0 if glance.imag > 0 else rise + max(closing, 0) * random.uniform(-0.1, 0.25)
    new_lower = lower - rise * opening + 0.5 * glance.imag * unit_px * arch
    new_upper = new_lower - (1 - closing) * opening

    lashes_px = random.uniform(0.012, 0.035) * unit_px
    top = upper - lashes_px - random.uniform(0.04, 0.17) * unit_px
    stretched = np.clip((y - top) / np.maximum(new_upper - lashes_px - top, 1), 0, 1)
    upper_lid = resample(image, x, y - (new_upper - upper) * stretched)
    skin = tone_at(image, eye.middle + 0.3j * unit_px) * random.uniform(0.7, 1.15)
    fresh = np.clip((y - upper + random.uniform(0.02, 0.09) * unit_px) / (0.05 * unit_px), 0, 1)
    fresh = fresh * np.clip((new_upper - lashes_px - y) / (0.02 * unit_px) + 0.5, 0, 1)
    fresh *= np.sqrt(arch) * np.clip(closing, 0, 1) * random.uniform(0.1, 1)
    upper_lid += (skin - upper_lid) * fresh

    pulled = np.clip(1 - (y - new_lower) / (0.15 * unit_px), 0, 1)
    lower_lid = resample(image, x, np.maximum(y - (new_lower - lower) * pulled, lower))
    eyeball = _eyeball(image, eye, x, y, glance * unit_px, unit_px) if glance else image[box]
    drawn = eyeball + (lower_lid - eyeball) * np.clip(y - new_lower + 0.5 + closing**4, 0, 1)
    drawn += (upper_lid - drawn) * np.clip(new_upper - y + 1, 0, 1)

    # Lashes point down over the lower lid once the eye is shut.
    length_px = random.uniform(0.008, 0.04) * unit_px * (0.3 + 0.7 * np.sqrt(arch))
    length_px = length_px * random.uniform(0.7, 1.3, len(x))
    lashes = np.exp(-(((y - new_upper - 0.3 * length_px) / length_px) ** 2))
    drawn *= 1 - lashes * arch**0.3 * max(closing, 0) ** 1.5 * random.uniform(0, 0.7)
    image[box] += (drawn - image[box]) * np.clip(opening, 0, 1)

    gap = 0.0 if closing == 1 else (1 - closing) * eye.gap
    shown = np.clip(gap / 0.06, 0, 1)
    iris = eye.iris + glance * unit_px
    iris_x = eye.middle.real + (iris.real - eye.middle.real) * shown
    lid_line = np.interp(iris_x, x, (new_upper + new_lower) / 2)
    iris_y = lid_line + (iris.imag - lid_line) * shown
    return replace(eye, iris=complex(iris_x, iris_y), gap=gap)


def fade(image: Array, eye: EyeShape, unit_px: float, share: float) -> None:
    """Takes a share of the darkness out of an eye's lines, in place."""
    box, x, y = eye_box(eye, unit_px)
    side_px = 2 * round(0.09 * unit_px) + 1
    skin = cv2.morphologyEx(image[box], cv2.MORPH_CLOSE, np.ones((side_px, 1), np.uint8))
    apart = ((x - eye.middle.real) / 0.33) ** 2 + ((y - eye.middle.imag) / 0.22) ** 2
    within = np.clip(2.5 * (1 - apart / unit_px**2), 0, 1)
    soft = cv2.GaussianBlur(image[box], (0, 0), 0.025 * unit_px * share)
    image[box] += (soft + (cv2.blur(skin, (5, 5)) - soft) * share - image[box]) * within


def opening_mask(eye: EyeShape, x: Array, y: Array) -> Array:
    """1 between the lids and 0 outside, over an `eye_box`."""
    upper, lower = lid_curve(eye.upper, x), lid_curve(eye.lower, x)
    return np.asarray(np.clip(np.minimum(y - upper, lower - y), 0, 1))


def _eyeball(
    image: Array, eye: EyeShape, x: Array, y: Array, shift_px: complex, unit_px: float
) -> Array:
    """The eyeball with its iris moved, the white stretched to fill in behind it."""
    start, end = sorted((eye.upper[0].real, eye.upper[-1].real))
    edges = eye.iris.real + np.array([-0.1, 0.1]) * unit_px
    moved = edges + shift_px.real
    knots = [min(start, moved[0] - 1), *moved, max(end, moved[1] + 1)]
    source_x = x - np.interp(x, knots, [0, shift_px.real, shift_px.real, 0])
    upper, lower = lid_curve(eye.upper, source_x), lid_curve(eye.lower, source_x)
    # Each row keeps its share of the opening's height, so no skin is dragged into the eye.
    here_upper, here_lower = lid_curve(eye.upper, x), lid_curve(eye.lower, x)
    share = (y - shift_px.imag - here_upper) / np.maximum(here_lower - here_upper, 1)
    return resample(image, source_x, upper + np.clip(share, 0.08, 0.92) * (lower - upper))
