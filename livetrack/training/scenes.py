"""From one portrait, endless webcam and cabin scenes whose truth is known."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.detection.patches import Axes, Location, Patch
from livetrack.images import Array
from livetrack.training import covers, lighting, spectacles
from livetrack.training.jaws import drop_jaw
from livetrack.training.lids import fade, move_lids
from livetrack.training.painting import UNIT_PX
from livetrack.training.portraits import CANVAS, EyeShape, MouthShape, Portrait
from livetrack.training.scenery import add_clutter, background, log_uniform, night_video, photograph
from livetrack.training.turning import turn

EMPTY_SCENE_SHAPE = (240, 320)
# Acting and turning are half of the work, so each pose is lit and photographed twice.
SHOTS_PER_POSE = 2
_LID_ACTIONS = ("none", "shut", "part", "narrow", "glance", "up", "down")
# Sines of the turn at which the nose starts to hide the far eye, and has hidden it.
_FAR_EYE_DOUBTFUL, _FAR_EYE_HIDDEN = 0.76, 0.92


@dataclass(frozen=True)
class Mix:
    """How often each condition is drawn."""

    cabin: float = 0.35
    spectacles_in_cabin: float = 0.6
    lid_actions: tuple[float, ...] = (0.36, 0.22, 0.1, 0.1, 0.12, 0.03, 0.07)
    faint_shut: float = 0.5
    faint_open: float = 0.25  # Or faintness alone would mean shut.
    laugh: float = 0.5  # Of the smiles whose jaw drops; the others become yawns.
    widest_laugh: float = 0.28


ORDINARY = Mix()
# In real night video an open eye keeps a dark iris, and a shut one is a smudge under the rim.
CABIN = Mix(0.8, 0.8, (0.34, 0.38, 0.04, 0.1, 0.1, 0.01, 0.03), 0.8, 0.0, 1.0, 0.42)


@dataclass(frozen=True)
class Scene:
    """A picture of one face. Points are in its pixels."""

    image: Array
    eyes: tuple[EyeShape, ...]
    mouth: MouthShape
    axis: complex
    forward: complex
    legible: bool  # False if the face has drowned in darkness or noise.
    plain: bool  # Nothing is drawn over the person's own looks.

    @property
    def location(self) -> Location:
        """Where the face truly is."""
        return Location(self.eyes[0].middle, self.eyes[1].middle, self.axis)


def empty_scene(backgrounds: Sequence[Path], random: Generator) -> Array:
    """A picture without a face."""
    image = background(backgrounds, EMPTY_SCENE_SHAPE, random)
    if random.random() < 0.3:
        image = add_clutter(image, random)
    if random.random() < 0.3:
        shadows = random.uniform(0, 1, random.integers(2, 8, 2)).astype(np.float32) ** 2
        image *= cv2.resize(shadows, image.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if random.random() < 0.15:
        return night_video(image, 40, random)[0]
    return photograph(image, 40, 0.9, random)[0]


def face_scenes(
    face: Portrait, backgrounds: Sequence[Path], random: Generator, mix: Mix = ORDINARY
) -> Iterator[Scene]:
    """`SHOTS_PER_POSE` scenes of the face in one random pose."""
    scenery = background(backgrounds, face.image.shape, random)
    # Troubles pile up in only some scenes, or a small network would see too few ordinary ones.
    in_cabin, trouble = random.random() < mix.cabin, random.choice([0.3, 0.6, 1.0])
    face, plain = replace(face, image=face.image.copy()), True
    if all(eye.exact for eye in face.eyes):
        chance = random.random()
        if chance < 0.06:
            lighting.infrared(face, random)
        elif chance < 0.16:
            lighting.darken_skin(face, random)
        face = _move_mouth(_move_eyes(face, mix, random), mix, random)
    if random.random() < 0.39:
        face, plain = _cover(face, scenery, random), False
    face = _pose(face, in_cabin, trouble, random)
    for _ in range(SHOTS_PER_POSE):
        dressed, chance = face, random.random()
        if chance < (mix.spectacles_in_cabin if in_cabin else 0.28) and all(
            eye.visible is not False for eye in face.eyes
        ):
            dark = chance < 0.035 and abs(face.forward[0]) < 0.7
            dressed = spectacles.wear(replace(face, image=face.image.copy()), scenery, random, dark)
        image = lighting.light(dressed, scenery, trouble, random)
        yield _shoot(dressed, image, in_cabin, trouble, plain and dressed is face, random)


def _move_eyes(face: Portrait, mix: Mix, random: Generator) -> Portrait:
    """Blinks, winks, squints and glances."""
    action = random.choice(_LID_ACTIONS, p=mix.lid_actions)
    gap = float(np.mean([eye.gap for eye in face.eyes]))
    if action == "none" or gap == 0 or (math.isnan(gap) and action != "shut"):
        return face
    aside = random.normal(0, 0.04)
    closing, glance = {
        "shut": (1.0, 0j),
        "part": (random.uniform(-0.2, 0.95), 0j),
        "narrow": (max(1 - random.uniform(0.045, 0.085) / gap, 0), aside + 0j),
        "glance": (random.uniform(-0.1, 0.25), complex(random.uniform(-0.11, 0.11), -0.005)),
        "up": (random.uniform(-0.25, 0), complex(aside, random.uniform(-0.045, -0.015))),
        "down": (random.uniform(0.3, 0.72), complex(aside, random.uniform(0.02, 0.05))),
    }[action]
    winking = action == "shut" and random.random() < 0.12
    for side in [int(random.integers(2))] if winking else [0, 1]:
        # Both lids draw the same random numbers, so they look alike.
        twin = copy.deepcopy(random) if side == 0 and not winking else random
        eye = move_lids(face.image, face.eyes[side], UNIT_PX, closing, glance, twin)
        if action == "shut" and twin.random() < mix.faint_shut:
            # Short or pale lashes leave little more than a fold.
            fade(face.image, eye, UNIT_PX, twin.uniform(0.2, 0.75))
        face = face.with_eye(side, eye)
    if action != "shut" and random.random() < mix.faint_open:
        share = random.uniform(0.1, 0.55)
        for eye in face.eyes:
            fade(face.image, eye, UNIT_PX, share)
    return face


def _move_mouth(face: Portrait, mix: Mix, random: Generator) -> Portrait:
    """Speech, laughs and yawns."""
    mouth = face.mouth
    if random.random() > 0.26 or mouth.gap > 0.3:
        return face
    if mouth.smile > 0.5 and random.random() < mix.laugh:
        return drop_jaw(
            face, random.uniform(0.05, mix.widest_laugh), random.uniform(0, 0.04), random
        )
    drop = random.uniform(0.06, 0.8 - mouth.gap)
    width = mouth.width + (random.uniform(0.6, 0.9) - mouth.width) * min(drop / 0.3, 1)
    return drop_jaw(face, drop, max(1 - width / mouth.width, 0), random)


def _cover(face: Portrait, scenery: Array, random: Generator) -> Portrait:
    part = random.choice(["forehead", "eyes", "mouth"], p=[0.29, 0.25, 0.46])
    if part == "forehead":
        covers.cover_forehead(face.image, scenery, random)
    elif part == "mouth":
        covers.cover_mouth(face.image, face.mouth.middle, scenery, random)
        face = replace(face, mouth=replace(face.mouth, visible=False))
    else:
        hidden = [[0], [1], [0, 1], [0, 1]][random.integers(4)]
        covers.hide_eyes(face.image, [face.eyes[side].middle for side in hidden], scenery, random)
        for side in hidden:
            face = face.with_eye(side, replace(face.eyes[side], visible=False))
        face = replace(face, mouth=replace(face.mouth, visible=None))
    return face


def _pose(face: Portrait, in_cabin: bool, trouble: float, random: Generator) -> Portrait:
    yaw_deg, down_deg = np.degrees(np.arcsin(face.forward[:2]))
    turned = abs(yaw_deg) > 18
    if abs(yaw_deg) > 60 or random.random() < (0.5 if turned else 0.0 if in_cabin else 0.42):
        return face
    new_yaw_deg, new_down_deg = yaw_deg + random.normal(0, 10), random.normal(down_deg, 8)
    if turned:
        # The far side of a turned head was never photographed, so it can only turn further.
        further_deg = random.uniform(-5, 45 if random.random() < 0.4 else 15)
        new_yaw_deg = np.clip(yaw_deg + np.sign(yaw_deg) * further_deg, -86, 86)
    elif in_cabin:
        new_yaw_deg = random.uniform(-42, 42)
    elif random.random() < 0.6 * trouble:
        new_yaw_deg = random.uniform(-62, 62)
    if in_cabin and random.random() < 0.7:
        new_down_deg = random.uniform(5, 34)
    elif random.random() < 0.6 * trouble:
        new_down_deg = random.uniform(-38, 42)
    return turn(face, new_yaw_deg - yaw_deg, down_deg - new_down_deg)


def _shoot(
    face: Portrait, image: Array, in_cabin: bool, trouble: float, plain: bool, random: Generator
) -> Scene:
    """Rolls, scales, mirrors and crops the scene, and photographs it."""
    unit_px = log_uniform(random, 24, 50) if random.random() < 0.3 else random.uniform(45, 84)
    roll = np.radians(random.uniform(-46, 46) if random.random() < 0.25 else random.normal(0, 8))
    axes = Axes(CANVAS.anchor, UNIT_PX * np.exp(1j * roll), bool(random.integers(2)))
    margins = np.array([1.6, 1.6, 1.15, 2.2])  # Left, right, top and bottom, in eye distances.
    if random.random() < 0.3 * trouble:
        edges = [[0], [1], [2], [3], [2, 3]][random.integers(5)]
        margins[edges] = random.uniform([0.5, 0.5, 0.2, 0.25], [1.0, 1.0, 0.7, 1.3])[edges]
    left, right, top, bottom = margins * unit_px
    view = Patch(int(left + right), int(top + bottom), unit_px, complex(left, top))
    sharp = view.cut(cv2.convertScaleAbs(image), [axes]).astype(np.float32)
    if in_cabin and unit_px > 36 and random.random() < 0.6:
        shot, noise = night_video(sharp, unit_px, random)
    else:
        shot, noise = photograph(sharp, unit_px, trouble, random)
    grain = noise / unit_px

    def seen(*points: complex) -> Array:
        return np.array([view.anchor + axes.from_image(point) * unit_px for point in points])

    eyes = []
    for eye, outward in zip(face.eyes, (-1, 1), strict=True):
        outer, inner, iris = seen(eye.upper[0], eye.upper[-1], eye.iris)
        visible = _visibility(eye.visible, shot, (outer + inner) / 2, 0.08, grain, unit_px)
        if visible is not False and outward * face.forward[0] > _FAR_EYE_DOUBTFUL:
            visible = False if outward * face.forward[0] > _FAR_EYE_HIDDEN else None
        eyes.append(replace(eye, upper=np.array([outer, inner]), iris=iris, visible=visible))
    middle = seen(face.mouth.middle)
    visible = _visibility(face.mouth.visible, shot, middle[0], 0.2, grain, unit_px)
    mouth = replace(face.mouth, upper=middle, lower=middle, visible=visible)
    direction = Axes(0, axes.axis / UNIT_PX, axes.mirrored).from_image
    axis = direction(face.roll) * (-unit_px if axes.mirrored else unit_px)
    face_box = (1.4 * unit_px, 1.2 * unit_px)
    legible = _clarity(shot, view.anchor + 0.2j * unit_px, face_box, grain) > 3
    forward = direction(complex(*face.forward[:2]))
    in_order = tuple(eyes[::-1] if axes.mirrored else eyes)
    return Scene(shot, in_order, mouth, complex(axis), complex(forward), legible, plain)


def _clarity(image: Array, centre: complex, size_px: tuple[float, float], grain: float) -> float:
    """Coarse contrast over what noise alone would give."""
    box = cv2.getRectSubPix(image, (int(size_px[0]), int(size_px[1])), (centre.real, centre.imag))
    _, spread = cv2.meanStdDev(cv2.resize(box, (6, 4), interpolation=cv2.INTER_AREA))
    return float(spread[0, 0]) / (0.5 + 14 * grain)


def _visibility(
    uncovered: bool | None, image: Array, at: complex, margin: float, grain: float, unit_px: float
) -> bool | None:
    """False for a part outside the picture or drowned in the dark; None where it is arguable."""
    height, width = image.shape
    inside = min(at.real, at.imag, width - 1 - at.real, height - 1 - at.imag) / unit_px
    if inside < -0.03:
        return False
    clarity = _clarity(image, at, (0.45 * unit_px, 0.3 * unit_px), grain)
    if clarity < 1.2:
        return False
    return None if uncovered and (inside < margin or clarity < 2.0) else uncovered
