"""From one portrait, endless webcam scenes whose truth is known."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.detection.patches import Axes, Pair, Patch
from livetrack.images import Array
from livetrack.training import covers
from livetrack.training.lids import move_lids
from livetrack.training.portraits import CANVAS, EyeShape, Portrait
from livetrack.training.scenery import add_clutter, background, log_uniform, photograph
from livetrack.training.turning import turn

_UNIT_PX = CANVAS.eye_distance_px
_EMPTY_SCENE_SHAPE = (240, 320)


@dataclass(frozen=True)
class Scene:
    image: Array
    eyes: tuple[EyeShape, ...]
    forward: complex
    legible: bool  # False if the face has drowned in darkness or noise.

    @property
    def pair(self) -> Pair:
        return Pair(self.eyes[0].middle, self.eyes[1].middle)


def empty_scene(backgrounds: Sequence[Path], random: Generator) -> Array:
    image = background(backgrounds, _EMPTY_SCENE_SHAPE, random)
    if random.random() < 0.3:
        image = add_clutter(image, random)
    if random.random() < 0.3:
        shadows = random.uniform(0, 1, random.integers(2, 8, 2)).astype(np.float32) ** 2
        image *= cv2.resize(shadows, image.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return photograph(image, 40, 0.9, random)[0]


def face_scene(
    face: Portrait, backgrounds: Sequence[Path], random: Generator, plain: bool = False
) -> Scene:
    """A `plain` scene keeps the person's looks: nothing is drawn on them, nor are they mirrored."""
    scenery = background(backgrounds, face.image.shape, random)
    face = _act(replace(face, image=face.image.copy()), random)
    # Troubles pile up in only some scenes, or a small network would see too few ordinary ones.
    trouble = random.choice([0.3, 0.6, 1.0])
    face = _pose(face if plain else _dress(face, scenery, random), trouble, random)
    return _shoot(face, _light(face, scenery, trouble, random), trouble, not plain, random)


def _act(face: Portrait, random: Generator) -> Portrait:
    """Blinks, winks, squints and glances."""
    action = random.choice(
        ["none", "shut", "part", "glance", "up", "down"], p=[0.43, 0.18, 0.14, 0.13, 0.03, 0.09]
    )
    if action == "none":
        return face
    closing, glance = {
        "shut": (1.0, 0j),
        "part": (random.uniform(-0.2, 0.95), 0j),
        "glance": (random.uniform(-0.1, 0.25), complex(random.uniform(-0.11, 0.11), -0.005)),
        "up": (
            random.uniform(-0.25, 0),
            complex(random.normal(0, 0.04), random.uniform(-0.045, -0.015)),
        ),
        "down": (
            random.uniform(0.3, 0.72),
            complex(random.normal(0, 0.03), random.uniform(0.02, 0.05)),
        ),
    }[action]
    winking = action == "shut" and random.random() < 0.15
    for side in [int(random.integers(2))] if winking else [0, 1]:
        # Both lids draw the same random numbers, so they look alike.
        twin = copy.deepcopy(random) if side == 0 and not winking else random
        eye = move_lids(face.image, face.eyes[side], _UNIT_PX, closing, glance, twin)
        face = face.with_eye(side, eye)
    return face


def _dress(face: Portrait, scenery: Array, random: Generator) -> Portrait:
    middles = [eye.middle for eye in face.eyes]
    hidden: list[int] = []
    chance = random.random()
    if chance < 0.3:
        covers.spectacles(face.image, middles, scenery, random, dark=False)
    elif chance < 0.33:
        covers.spectacles(face.image, middles, scenery, random, dark=True)
        hidden = [0, 1]
    if random.random() < 0.1:
        covers.cover_forehead(face.image, scenery, random)
    if not hidden and random.random() < 0.1:
        hidden = [[0], [1], [0, 1]][random.integers(3)]
        covers.hide_eyes(face.image, [middles[side] for side in hidden], scenery, random)
    elif not hidden and random.random() < 0.17:
        covers.cover_mouth(face.image, scenery, random)
    for side in hidden:
        face = face.with_eye(side, replace(face.eyes[side], visible=False))
    return face


def _pose(face: Portrait, trouble: float, random: Generator) -> Portrait:
    yaw_deg, down_deg = np.degrees(np.arcsin(face.forward[:2]))
    if random.random() < (0.6 if abs(yaw_deg) > 18 else 0.3):
        return face
    wide = random.random() < 0.7 * trouble
    new_yaw_deg = random.uniform(-60, 60) if wide else yaw_deg + random.normal(0, 10)
    if abs(yaw_deg) > 18:
        # The far side of a turned head was never photographed, so it can only turn further.
        new_yaw_deg = np.clip(yaw_deg + np.sign(yaw_deg) * random.uniform(-5, 22), -66, 66)
    new_down_deg = (
        random.uniform(-36, 38) if random.random() < 0.6 * trouble else random.normal(down_deg, 8)
    )
    return turn(face, new_yaw_deg - yaw_deg, down_deg - new_down_deg)


def _light(face: Portrait, scenery: Array, trouble: float, random: Generator) -> Array:
    """Shades the head by its depth map, throws shadows on it, and sets it before the scenery."""
    size = face.image.shape[::-1]
    shade = np.ones_like(face.depth_px)
    if random.random() < 0.5:
        down, right = np.gradient(face.depth_px / 4)
        lamp = random.normal(0, [1.0, 0.6])
        lit = (right * lamp[0] + down * lamp[1] + 1) / np.sqrt(1 + right**2 + down**2)
        ambient = random.uniform(0.15, 0.9)
        shade *= ambient + (1 - ambient) * np.maximum(lit, 0) / np.hypot(1, np.hypot(*lamp) / 2)
    if random.random() < 0.4 * trouble:
        y, x = np.indices(shade.shape) - np.array([31, 36])[:, None, None]
        angle = random.normal(0, 0.7) + np.pi * random.integers(2)
        across = x * np.cos(angle) + y * np.sin(angle) + random.normal(0, 6)
        shadow = 0.5 + 0.5 * np.tanh(across / log_uniform(random, 1.5, 25))
        shade *= 1 - random.uniform(0.2, 0.88) * shadow
    image = face.image * cv2.resize(shade, size)
    reach_px = random.uniform(0.05, 0.6) if random.random() < 0.45 else random.uniform(0.7, 1.2)
    beyond = np.clip((face.outside_px - reach_px * _UNIT_PX) / random.uniform(3, 12), 0, 1)
    if random.random() < 0.3:
        scenery = scenery * 0.1 + random.uniform(0, 260)
    return np.asarray(image + (scenery - image) * cv2.resize(beyond, size), np.float32)


def _shoot(
    face: Portrait, image: Array, trouble: float, may_mirror: bool, random: Generator
) -> Scene:
    """Rolls, scales, mirrors and crops the scene, and photographs it."""
    unit_px = log_uniform(random, 24, 50) if random.random() < 0.35 else random.uniform(45, 88)
    roll = np.radians(random.uniform(-42, 42) if random.random() < 0.3 else random.normal(0, 8))
    frame = Axes(
        CANVAS.anchor, _UNIT_PX * np.exp(1j * roll), bool(random.integers(2)) and may_mirror
    )
    margins = np.array([1.7, 1.7, 1.4, 2.1])  # Left, right, top and bottom, in eye distances.
    if random.random() < 0.25 * trouble:
        edge = random.integers(4)
        margins[edge] = random.uniform(*[(0.5, 1.0), (0.5, 1.0), (0.15, 0.6), (0.2, 1.0)][edge])
    left, right, top, bottom = margins * unit_px
    view = Patch(int(left + right), int(top + bottom), unit_px, complex(left, top))
    sharp = view.cut(cv2.convertScaleAbs(image), [frame]).astype(np.float32)
    shot, noise = photograph(sharp, unit_px, trouble, random)

    def seen(point: complex) -> complex:
        return complex(view.anchor + frame.from_image(point) * unit_px)

    eyes = []
    for eye in face.eyes[::-1] if frame.mirrored else face.eyes:
        corners = np.array([seen(eye.upper[0]), seen(eye.upper[-1])])
        moved = replace(eye, upper=corners, iris=seen(eye.iris))
        eyes.append(replace(moved, visible=_visibility(moved, shot, noise, unit_px)))
    forward = Axes(0, frame.axis / _UNIT_PX, frame.mirrored).from_image(complex(*face.forward[:2]))
    face_box = (1.4 * unit_px, 1.2 * unit_px)
    legible = _clarity(shot, view.anchor + 0.2j * unit_px, face_box, noise / unit_px) > 2.5
    return Scene(shot, tuple(eyes), complex(forward), legible)


def _clarity(image: Array, centre: complex, size_px: tuple[float, float], grain: float) -> float:
    """Coarse contrast over what noise alone would give."""
    box = cv2.getRectSubPix(image, (int(size_px[0]), int(size_px[1])), (centre.real, centre.imag))
    return float(cv2.resize(box, (6, 4), interpolation=cv2.INTER_AREA).std()) / (0.5 + 14 * grain)


def _visibility(eye: EyeShape, image: Array, noise: float, unit_px: float) -> bool | None:
    """False for an eye outside the picture or drowned in the dark; None where it is arguable."""
    height, width = image.shape
    x, y = eye.middle.real, eye.middle.imag
    inside = min(x, y, width - 1 - x, height - 1 - y) / unit_px
    clarity = _clarity(image, eye.middle, (0.45 * unit_px, 0.3 * unit_px), noise / unit_px)
    if inside < -0.03 or clarity < 1.3:
        return False
    return None if eye.visible and (inside < 0.08 or clarity < 2.2) else eye.visible
