"""Skin, lamps and shadows, and what infrared does to a face."""

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array
from livetrack.training.lids import eye_box, opening_mask
from livetrack.training.painting import UNIT_PX, outline, paint
from livetrack.training.portraits import CANVAS, DEPTH_STEP_PX, Portrait, tone_at
from livetrack.training.scenery import log_uniform

_IRIS_RADIUS_PX = 0.092 * UNIT_PX


def _skin(face: Portrait) -> float:
    return max(tone_at(face.image, eye.middle + 0.45j * UNIT_PX) for eye in face.eyes) + 1


def darken_skin(face: Portrait, random: Generator) -> None:
    """In place. Dark skin keeps its highlights, and the whites of the eyes stay white."""
    skin, before = _skin(face), face.image.copy()
    shine = np.maximum(before - skin, 0) * random.uniform(0, 1)
    face.image[:] = before * random.uniform(0.3, 0.65) + shine + random.uniform(0, 12)
    kept = random.uniform(0.3, 0.9)
    for eye in face.eyes:
        box, x, y = eye_box(eye, UNIT_PX)
        face.image[box] += (before[box] - face.image[box]) * opening_mask(eye, x, y) * kept


def infrared(face: Portrait, random: Generator) -> None:
    """In place: flat skin, pale irises, pupils dark or lit from within, and hard glints."""
    image, skin = face.image, _skin(face)
    image += (np.float32(skin) - image) * random.uniform(0.1, 0.45)
    image += (cv2.blur(image, (3, 3)) - image) * random.uniform(0, 1)
    iris, radius_px = skin * random.uniform(0.45, 0.9), _IRIS_RADIUS_PX * random.uniform(0.3, 0.65)
    pupil = skin * (random.uniform(1, 1.7) if random.random() < 0.4 else random.uniform(0.05, 0.3))
    glint = complex(*random.normal(0, 1.5, 2))
    for eye in face.eyes:
        box, x, y = eye_box(eye, UNIT_PX)
        opening, apart_px = opening_mask(eye, x, y), abs(x + 1j * y - eye.iris)
        for tone, reach_px in ((iris, _IRIS_RADIUS_PX), (pupil, radius_px)):
            image[box] += (tone - image[box]) * opening * np.clip(reach_px - apart_px, 0, 1)
        paint(image, outline(eye.iris + glint, 0.025, 0.025, 2), 255.0)


def light(face: Portrait, scenery: Array, trouble: float, random: Generator) -> Array:
    """Shades the head by its depth map, throws shadows on it, and sets it before the scenery."""
    size = face.image.shape[::-1]
    shade = np.ones_like(face.depth_px)
    if random.random() < 0.5:
        down, right = np.gradient(face.depth_px / DEPTH_STEP_PX)
        lamp = random.normal(0, [1.3, 0.6])
        lit = (right * lamp[0] + down * lamp[1] + 1) / np.sqrt(1 + right**2 + down**2)
        ambient = random.uniform(0.15, 0.9)
        shade *= ambient + (1 - ambient) * np.maximum(lit, 0) / np.hypot(1, np.hypot(*lamp) / 2)
    if random.random() < 0.6 * trouble:
        y, x = np.indices(shade.shape)
        place = x + 1j * y - CANVAS.anchor / DEPTH_STEP_PX
        angle = random.normal(0, 0.6) + np.pi * random.integers(2)
        across = (place * np.exp(1j * angle)).real + random.normal(0, 5)
        shadow = 0.5 + 0.5 * np.tanh(across / log_uniform(random, 1.5, 20))
        shade *= random.uniform(1, 1.4) * (1 - random.uniform(0.1, 0.85) ** 0.6 * shadow)
    reach_px = random.uniform(-0.03, 0.5) if random.random() < 0.5 else random.uniform(0.7, 1.2)
    beyond = np.clip((face.outside_px - reach_px * UNIT_PX) / random.uniform(3, 10), 0, 1)
    beyond[face.outside_px < 1] = 0
    if random.random() < 0.4:
        scenery = scenery * np.float32(0.1) + np.float32(random.uniform(0, 16) ** 2)
    lit_face = face.image * cv2.resize(shade * (1 - beyond), size)
    return np.asarray(lit_face + scenery * cv2.resize(beyond, size), np.float32)
