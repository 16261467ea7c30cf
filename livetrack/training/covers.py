"""Things that hide part of a face: patches, glare, hands, masks, caps and hair."""

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array
from livetrack.training.painting import UNIT_PX, outline, paint
from livetrack.training.portraits import CANVAS, tone_at


def _material(image: Array, scenery: Array, random: Generator) -> Array | float:
    """Flat paint, skin, cloth or a piece of a scene."""
    skin = tone_at(image, CANVAS.anchor + complex(random.choice([-0.5, 0.5]), 0.45) * UNIT_PX)
    tone = random.choice([skin, skin * random.uniform(0.7, 1.2), random.uniform(0, 255), 0, 128])
    if random.random() < 0.45:
        return float(tone)
    texture = (scenery - scenery.mean()) * random.choice([0.1, 0.3, 1.0])
    return np.asarray(np.clip(texture + tone, 0, 255), np.float32)


def hide_eyes(image: Array, eyes: list[complex], scenery: Array, random: Generator) -> None:
    """Covers the given eyes whole: with a patch each, one bar, glare, a hand or a smear."""
    tones = _material(image, scenery, random)
    kind = random.choice(["patch", "bar", "glare", "hand", "smear"], p=[0.46, 0.2, 0.1, 0.2, 0.04])
    width, height = random.uniform(0.52, 0.95), random.uniform(0.28, 0.7)
    squareness = random.choice([2, 3, 30])
    softness_px = random.choice([0, 0, 1, 3])
    if kind == "bar":
        span = abs(eyes[-1] - eyes[0]) / UNIT_PX + random.uniform(0.6, 1.6)
        paint(image, outline(sum(eyes) / len(eyes), span, height, 30), tones)
        return
    for eye in eyes:
        centre = eye + complex(*random.normal(0, 1.2, 2)) - 1.5j
        shape = outline(centre, width, height, squareness)
        if kind == "glare":
            paint(image, shape, random.uniform(225, 255), softness_px=random.uniform(1, 5))
        elif kind == "smear":
            paint(image, shape, cv2.blur(image, (45, 45)), softness_px=2)
        else:
            paint(image, shape, tones, softness_px=softness_px)
        if kind == "hand":
            outward = np.sign(eye.real - CANVAS.anchor.real)
            _hand(image, eye + 0.1 * outward * UNIT_PX, np.pi / 2 - outward * 0.5, random)


def _hand(image: Array, centre: complex, angle: float, random: Generator) -> None:
    along = np.exp(1j * (angle + random.normal(0, 0.5))) * UNIT_PX
    skin = tone_at(image, CANVAS.anchor + 0.3j * UNIT_PX) * random.uniform(0.65, 1.2)
    shadow = random.uniform(0.4, 0.9)
    for finger in (-0.33, -0.11, 0.11, 0.33):
        line = centre + along * (np.array([random.uniform(-0.6, -0.3), 1.8]) + 1j * finger)
        paint(image, line, skin * shadow, line_px=21, softness_px=1)
        paint(image, line, skin * random.uniform(0.9, 1.1), line_px=14, softness_px=2)


def cover_mouth(image: Array, mouth: complex, scenery: Array, random: Generator) -> None:
    """A hand, a mask or a scarf, over the whole mouth."""
    if random.random() < 0.35:
        angle = random.choice([0.3, np.pi - 0.3, np.pi / 2])
        _hand(image, mouth + complex(*random.normal(0, 4, 2)), angle, random)
        return
    top, height = random.uniform(0.2, 0.7), random.uniform(1.3, 2.2)
    centre = complex(
        mouth.real + random.normal(0, 6), CANVAS.anchor.imag + (top + height / 2) * UNIT_PX
    )
    shape = outline(centre, random.uniform(1.2, 2.8), height, random.choice([2, 3, 30]))
    paint(image, shape, _material(image, scenery, random))


def cover_forehead(image: Array, scenery: Array, random: Generator) -> None:
    """A cap, or a fringe of hair that may reach the lashes."""
    if random.random() < 0.35:
        cap = outline(CANVAS.anchor - random.uniform(0.85, 1.25) * 1j * UNIT_PX, 2.6, 1.4, 4)
        paint(image, cap, _material(image, scenery, random), softness_px=random.uniform(0, 4))
        return
    x = np.linspace(-1.2, 1.2, random.integers(20, 70))
    heights = random.uniform(0.1, 0.5) + random.uniform(0, 1, len(x)) ** 2 * random.uniform(
        0.1, 0.6
    )
    tips = x + random.normal(0, 0.3) * heights - 1j * (heights + abs(x) * random.normal(0, 0.04))
    fringe = CANVAS.anchor + np.append(tips, [1.1 - 1.5j, -1.1 - 1.5j]) * UNIT_PX
    paint(image, fringe, random.uniform(5, 90), random.uniform(0.7, 1), softness_px=1)
