"""Things drawn over a face: spectacles, glints, sunglasses, hands, masks and hair."""

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.images import Array
from livetrack.training.portraits import CANVAS, tone_at

_UNIT_PX = CANVAS.eye_distance_px
_RING = np.exp(2j * np.pi * np.arange(32) / 32)


def _outline(centre: complex, width: float, height: float, squareness: float) -> Array:
    """A shape between an ellipse (squareness 2) and a box, sized in eye distances."""
    radius = (abs(_RING.real) ** squareness + abs(_RING.imag) ** squareness) ** (-1 / squareness)
    return np.asarray(
        centre + radius * (_RING.real * width + 1j * _RING.imag * height) * _UNIT_PX / 2
    )


def _paint(
    image: Array,
    points: Array,
    paint: Array | float,
    opacity: float = 1.0,
    line_px: int = 0,
    softness_px: float = 0.0,
) -> None:
    """Fills a polygon, or draws along it if `line_px` is given."""
    mask = np.zeros(image.shape, np.uint8)
    corners = [np.column_stack((points.real, points.imag)).round().astype(np.int32)]
    if line_px:
        cv2.polylines(mask, corners, False, 255, line_px, cv2.LINE_AA)
    else:
        cv2.fillPoly(mask, corners, 255, cv2.LINE_AA)
    if softness_px > 0.5:
        mask = np.asarray(cv2.blur(mask, (int(softness_px) * 2 + 1,) * 2), np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    box = np.s_[y : y + height, x : x + width]
    tones = paint[box] if isinstance(paint, np.ndarray) else paint
    image[box] += (tones - image[box]) * (mask[box] * np.float32(opacity / 255))


def _material(image: Array, scenery: Array, random: Generator) -> Array | float:
    """Flat paint, skin, cloth or a piece of a scene."""
    skin = tone_at(image, CANVAS.anchor + complex(random.choice([-0.5, 0.5]), 0.45) * _UNIT_PX)
    tone = random.choice([skin, skin * random.uniform(0.7, 1.2), random.uniform(0, 255), 0, 128])
    if random.random() < 0.45:
        return float(tone)
    texture = (scenery - scenery.mean()) * random.choice([0.1, 0.3, 1.0])
    return np.asarray(np.clip(texture + tone, 0, 255), np.float32)


def spectacles(
    image: Array, eyes: list[complex], scenery: Array, random: Generator, dark: bool
) -> None:
    width, height = random.uniform(0.68, 0.9), random.uniform(0.5 if dark else 0.36, 0.75)
    offset = complex(random.normal(0, 0.03), random.uniform(-0.03, 0.06 if dark else 0.14))
    squareness, line_px = random.uniform(2, 5), int(random.choice([1, 1, 2, 2, 3, 4, 6]))
    rim = random.uniform(0, 70) if random.random() < 0.75 else random.uniform(120, 255)
    lens, tint = random.uniform(40, 230), random.uniform(0, 0.3) ** 1.3
    if dark:
        lens = random.uniform(0, 50) if random.random() < 0.8 else random.uniform(50, 160)
        tint = random.uniform(0.95, 1.0)
    opacity = random.uniform(0.5, 1)
    reflection = None
    if random.random() < 0.4:
        # A lens mirrors the room's bright parts, small.
        room = np.tile(scenery[::4, ::4], (4, 4))
        brightest = np.maximum(room - np.percentile(room[:76, :72], random.uniform(40, 92)), 0)
        reflection = brightest * np.float32(random.uniform(30, 170) / max(brightest.max(), 10))
    for eye, outward in zip(eyes, (-1, 1), strict=True):
        centre = eye + (offset + 0.03 * outward) * _UNIT_PX
        outline = _outline(centre, width, height, squareness)
        _paint(image, outline, lens, tint)
        if reflection is not None:
            _paint(image, outline, image + reflection)
        _paint(image, np.append(outline, outline[0]), rim, opacity, line_px)
        if random.random() < 0.3:
            shine = np.roll(outline, random.integers(32))[: random.integers(3, 14)]
            _paint(image, centre + (shine - centre) * random.uniform(0.8, 1), 255, opacity, 1)
        arm = centre + np.array([width / 2 * outward - 0.1j, 0.65 * outward - 0.1j]) * _UNIT_PX
        _paint(image, arm, rim, opacity, line_px)
    bridge = np.array([eyes[0] + width / 2 * _UNIT_PX, eyes[1] - width / 2 * _UNIT_PX])
    _paint(image, bridge + (offset - 0.08j) * _UNIT_PX, rim, opacity, line_px)
    for _ in range(random.choice([0, 0, 1, 2, 5])):
        place = complex(*random.normal(0, 0.15, 2)) * _UNIT_PX
        width, height = random.uniform(0.14, 0.42, 2) ** 2
        for eye in eyes:
            centre = eye + place + complex(*random.normal(0, 3, 2))
            glint = _outline(centre, width, height, squareness)
            _paint(image, glint, 255, random.uniform(0.2, 1), softness_px=random.uniform(0, 3))


def hide_eyes(image: Array, eyes: list[complex], scenery: Array, random: Generator) -> None:
    """Covers the given eyes whole: with a patch each, one bar, glare, a hand or a smear."""
    paint = _material(image, scenery, random)
    kind = random.choice(["patch", "bar", "glare", "hand", "smear"], p=[0.4, 0.2, 0.12, 0.2, 0.08])
    width, height = random.uniform(0.52, 0.95), random.uniform(0.28, 0.7)
    squareness = random.choice([2, 3, 30])
    softness_px = random.choice([0, 0, 1, 3])
    if kind == "bar":
        span = abs(eyes[-1] - eyes[0]) / _UNIT_PX + random.uniform(0.6, 1.6)
        _paint(image, _outline(sum(eyes) / len(eyes), span, height, 30), paint)
        return
    for eye in eyes:
        centre = eye + complex(*random.normal(0, 1.2, 2)) - 1.5j
        outline = _outline(centre, width, height, squareness)
        if kind == "glare":
            _paint(image, outline, random.uniform(225, 255), softness_px=random.uniform(1, 5))
        elif kind == "smear":
            _paint(image, outline, cv2.blur(image, (45, 45)), softness_px=2)
        else:
            _paint(image, outline, paint, softness_px=softness_px)
        if kind == "hand":
            outward = np.sign(eye.real - CANVAS.anchor.real)
            _hand(image, eye + 0.1 * outward * _UNIT_PX, np.pi / 2 - outward * 0.5, random)


def _hand(image: Array, centre: complex, angle: float, random: Generator) -> None:
    along = np.exp(1j * (angle + random.normal(0, 0.5))) * _UNIT_PX
    skin = tone_at(image, CANVAS.anchor + 0.3j * _UNIT_PX) * random.uniform(0.65, 1.2)
    shadow = random.uniform(0.4, 0.9)
    for finger in (-0.33, -0.11, 0.11, 0.33):
        line = centre + along * (np.array([random.uniform(-0.6, -0.3), 1.8]) + 1j * finger)
        _paint(image, line, skin * shadow, line_px=21, softness_px=1)
        _paint(image, line, skin * random.uniform(0.9, 1.1), line_px=14, softness_px=2)


def cover_mouth(image: Array, scenery: Array, random: Generator) -> None:
    if random.random() < 0.25:
        centre = CANVAS.anchor + complex(random.normal(0, 0.2), 1.15) * _UNIT_PX
        _hand(image, centre, random.choice([0.3, np.pi - 0.3]), random)
        return
    top, height = random.uniform(0.2, 0.75), random.uniform(1.0, 2.2)
    centre = CANVAS.anchor + complex(random.normal(0, 0.1), top + height / 2) * _UNIT_PX
    outline = _outline(centre, random.uniform(1.1, 2.8), height, random.choice([2, 3, 30]))
    _paint(image, outline, _material(image, scenery, random))


def cover_forehead(image: Array, scenery: Array, random: Generator) -> None:
    """A cap, or a fringe of hair."""
    edge = random.uniform(0.15, 0.55)
    if random.random() < 0.5:
        cap = _outline(CANVAS.anchor - (edge + 0.7) * 1j * _UNIT_PX, 2.6, 1.4, 4)
        _paint(image, cap, _material(image, scenery, random), softness_px=random.uniform(0, 4))
        return
    x = np.linspace(-1.2, 1.2, 40)
    tips = x * (1 + 1j * random.normal(0, 0.1)) - 1j * (edge + random.uniform(-0.1, 0.2, len(x)))
    fringe = CANVAS.anchor + np.append(tips, [1.1 - 1.5j, -1.1 - 1.5j]) * _UNIT_PX
    _paint(image, fringe, random.uniform(5, 90), random.uniform(0.7, 1), softness_px=1)
