"""Spectacles and sunglasses, worn a little before the face.

That distance is what puts the upper rim across the eye when the camera is above.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from livetrack.images import Array
from livetrack.training.painting import UNIT_PX, outline, paint
from livetrack.training.portraits import Portrait, tone_at
from livetrack.training.scenery import log_uniform


def wear(face: Portrait, scenery: Array, random: Generator, dark: bool) -> Portrait:
    """Draws on the turned face in place. Gives it back with what is left to see of its eyes."""
    image = face.image
    if random.random() < 0.5:
        # A mirrored lamp is several times as bright as skin, which needs room under white.
        image *= random.uniform(0.3, 0.75)
    width, height = random.uniform(0.68, 0.88), random.uniform(0.56 if dark else 0.36, 0.8)
    # Large lenses hang lower, and any pair may slip down the nose.
    sag = random.uniform(-0.02, 0.05) if dark else height / 2 - random.uniform(0.1, 0.3)
    before = random.uniform(0.08, 0.14) if dark else random.uniform(0.12, 0.32)
    across, down = complex(*np.cross(face.forward, face.down)[:2]), complex(*face.down[:2])
    ahead = complex(*face.forward[:2]) * UNIT_PX
    lens = outline(0, width, height, random.uniform(2, 5 if height < 0.6 else 3))
    line_px = int(random.choice([1, 1, 1, 1, 1, 1, 2, 2, 3, 5]))
    skin = tone_at(image, face.eyes[0].middle + 0.35j * UNIT_PX)
    rim = random.uniform(0, 0.5) * skin if random.random() < 0.72 else random.uniform(120, 255)
    opacity, gleams = random.uniform(0.35 if line_px < 3 else 0.8, 1), random.random() < 0.4
    tone, tint = skin * random.uniform(0.6, 1.25), random.uniform(0, 0.7) ** 2
    if dark:
        tone = random.uniform(0, 50) if random.random() < 0.8 else random.uniform(50, 160)
        tint = random.uniform(0.95, 1.0)
    reflection = (
        image + _reflection(scenery, random) if random.random() < 0.3 and not dark else None
    )
    shadow = complex(random.normal(0, 3), random.uniform(0, 14)) if random.random() < 0.25 else None

    hinges = []
    for eye, outward in zip(face.eyes, (-1, 1), strict=True):
        centre = eye.middle + before * ahead + (sag * down + 0.03 * outward * across) * UNIT_PX
        shape = centre + lens.real * across + lens.imag * down
        ring = np.append(shape, shape[0])
        if shadow is not None:
            paint(image, ring + shadow, 0.0, 0.2, line_px + 1, 1)
        if reflection is not None:
            paint(image, shape, reflection)
        paint(image, shape, tone, tint)
        if dark and random.random() < 0.5:
            paint(image, shape, image + _reflection(scenery, random))
        paint(image, ring, rim, opacity, line_px)
        if gleams:
            shine = np.roll(shape, random.integers(32))[: random.integers(3, 18)]
            paint(image, shine + complex(*random.normal(0, 0.8, 2)), 255.0, opacity, 1)
        side = width / 2 * outward * across * UNIT_PX
        hinge = centre - 0.15 * height * down * UNIT_PX
        hinges.append(hinge - side)
        pad = hinge - 0.9 * side + np.array([0.12, 0.24]) * down * UNIT_PX
        paint(image, pad, rim, 0.6 * opacity, 2)
        if outward * ahead.real < 0.25 * UNIT_PX:
            arm = np.array([0, 0.15 * side - 1.3 * ahead]) + hinge + side
            paint(image, arm, rim, opacity, line_px)
    paint(image, np.array(hinges), rim, opacity, line_px)
    face = _glints(face, random)
    return (
        replace(face, eyes=tuple(replace(eye, visible=False) for eye in face.eyes))
        if dark
        else face
    )


def _reflection(scenery: Array, random: Generator) -> Array:
    """A lens mirrors the bright parts of the room, small."""
    room = scenery[::4, ::4]
    brightest = np.maximum(room - np.percentile(room[::4, ::4], random.uniform(40, 92)), 0)
    return np.tile(
        brightest * np.float32(random.uniform(15, 150) / max(brightest.max(), 10)), (4, 4)
    )


def _glare(width: float, random: Generator) -> list[tuple[Array, int]]:
    """What one lamp leaves on a lens, as outlines and their line widths: spots, arcs or panes."""
    height = min(width * random.uniform(0.25, 1.2), 0.16)
    kind = random.choice(["spot", "spots", "arc", "panes"], p=[0.4, 0.25, 0.2, 0.15])
    if kind == "arc":
        arc = np.roll(outline(0, 2.5 * width, 1.8 * width, 2), random.integers(32))[:9]
        return [(arc - arc.mean(), int(random.integers(1, 4)))]
    if kind == "panes":
        return [(outline(0.4 * width * at * UNIT_PX, width / 4, width, 6), 0) for at in (-1, 0, 1)]
    if kind == "spots":
        places = random.normal(0, 0.4 * width * UNIT_PX, 6).view(complex)
        return [(outline(place, width / 2, height / 2, 2), 0) for place in places]
    return [(outline(0, width, height, 2.5), 0)]


def _glints(face: Portrait, random: Generator) -> Portrait:
    for _ in range(random.choice([0, 0, 1, 1, 2, 3, 4])):
        # Lamps and windows are mostly overhead.
        place = complex(random.normal(0, 0.14), random.normal(-0.04, 0.09)) * UNIT_PX
        width = log_uniform(random, 0.035, 0.3)
        shapes, slant = _glare(width, random), np.exp(1j * random.normal(0, 0.3))
        for side, eye in enumerate(face.eyes):
            offset, opacity = place + complex(*random.normal(0, 4, 2)), random.uniform(0.1, 1.3)
            softness_px = random.uniform(0, 2.5)
            for shape, line_px in shapes:
                ragged = random.normal(0, 0.04 * width * UNIT_PX, 2 * len(shape)).view(complex)
                glint = eye.middle + offset + shape * slant + ragged
                paint(face.image, glint, 255.0, min(opacity, 1), line_px, softness_px)
            is_whole = len(shapes) == 1 and not shapes[0][1] and opacity > 0.7
            if eye.visible and is_whole and width > 0.2 and abs(offset) < 0.06 * UNIT_PX:
                face = face.with_eye(side, replace(eye, visible=None))
    return face
