"""Samples that need a network to find them: its own mistakes, and faces that have no points."""

import math
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.detection import search
from livetrack.detection.networks import FaceNetwork, FaceReading, patch_moments
from livetrack.detection.patches import Axes, Location, Patch
from livetrack.detection.search import SearchNetwork, pyramid
from livetrack.images import Array, grey, read_picture
from livetrack.models import Arrays
from livetrack.training import drawing, targets
from livetrack.training.faces import LOWER_LIP
from livetrack.training.material import Material, Profile
from livetrack.training.painting import UNIT_PX, outline, paint
from livetrack.training.recipes import EYE, FACE, SEARCH
from livetrack.training.samples import Batch
from livetrack.training.scenery import background, log_uniform, night_video, photograph
from livetrack.training.scenes import EMPTY_SCENE_SHAPE, Scene, empty_scene

_JOBS, _EMPTY_SCENES_PER_JOB, _SCENES_PER_FACE = 60, 300, 1.5
_VIEWS_PER_PROFILE = 24
_MASKED_SCENES_PER_FACE, _MASKS_PER_SCENE = 0.6, 10


def mining_jobs(material: Material) -> list[Material]:
    """Each job has a fixed number of empty scenes, and its share of the faces."""
    count = max(1, round(_JOBS * material.effort))
    return [
        replace(material, faces=material.faces[job::count], profiles=material.profiles[job::count])
        for job in range(count)
    ]


def draw_pits(arrays: Arrays | None, material: Material, random: Generator) -> Batch:
    """Pits of empty scenes: any at first, then those that the search takes for eyes.

    Also masked faces. The search sees so few pixels that a mask's edge can drown the eyes.
    """
    batch, network = Batch(), SearchNetwork(arrays) if arrays else None
    for _, scene in material.scenes(_MASKED_SCENES_PER_FACE, random):
        for _ in range(_MASKS_PER_SCENE * all(eye.visible for eye in scene.eyes)):
            drawing.add_search(batch, _masked(scene, random), random)
    for _ in range(_EMPTY_SCENES_PER_JOB):
        level = search.shrink(
            [empty_scene(material.backgrounds, random)], log_uniform(random, 2, 6)
        )
        windows = search.pit_cells(level.image, SEARCH.patch).windows(SEARCH.patch)
        scores = network.network(windows)[:, 0] if network else random.random(len(windows))
        windows = windows[np.argsort(-scores)[:16]]
        batch.add(SEARCH.name, windows, [targets.NO_FACE] * len(windows))
    return batch


def _masked(scene: Scene, random: Generator) -> Scene:
    """Under a mask or a scarf that may be far lighter or darker than the face."""
    image, axes = scene.image.astype(np.float32), scene.location.axes()
    if random.random() < 0.5:
        image *= random.uniform(0.3, 0.8)
    height = random.uniform(1.2, 2.2)
    centre = complex(random.normal(0, 0.1), random.uniform(0.22, 0.6) + height / 2)
    shape = outline(0, random.uniform(1.4, 2.6), height, random.choice([2.5, 4, 30])) / UNIT_PX
    paint(image, axes.origin + axes.axis * (centre + shape), random.uniform(0, 255))
    return replace(scene, image=cv2.convertScaleAbs(image))


def _pictures(material: Material, random: Generator) -> Iterator[tuple[Array, Scene | None]]:
    """Scenes with a face, and pictures without an upright one."""
    for _, scene in material.scenes(_SCENES_PER_FACE, random):
        yield (_upside_down(scene.image), None) if random.random() < 0.3 else (scene.image, scene)
    for face in material.faces:
        if random.random() < material.effort:
            # Real hair, collars and rooms: what is left beside the face, and all of it upside down.
            picture = grey(read_picture(face.path))
            scale = min(random.uniform(45, 90) / face.eye_distance_px, 400 / max(picture.shape))
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            lips_y = round(scale * face.mesh[LOWER_LIP, 1].min())
            shot = photograph(picture.astype(np.float32), 40, 0.3, random)[0]
            yield _upside_down(shot), None
            if len(shot) - lips_y > 60:
                yield shot[lips_y:], None
    for _ in range(_EMPTY_SCENES_PER_JOB):
        yield empty_scene(material.backgrounds, random), None


def _upside_down(image: Array) -> Array:
    return cv2.flip(image, -1)


def _proposals(proposer: SearchNetwork, image: Array, pixel_px: float, most: int) -> list[Axes]:
    levels = pyramid(image, pixel_px)
    return [one.axes for level in levels for one in proposer.propose([level], -3, most)]


def _likeliest(
    network: FaceNetwork, image: Array, guesses: list[Axes]
) -> list[tuple[FaceReading, Axes]]:
    """Where the face network leads the best guesses, and what it says there. The best first."""
    if not guesses:
        return []
    readings = sorted(network.read(image, guesses), key=lambda one: -one.logit)
    moved = [one.location.axes() for one in readings[:6]]
    ranked = sorted(
        zip(network.read(image, moved), moved, strict=True), key=lambda one: -one[0].logit
    )
    return [one for one in ranked[:4] if one[0].logit > -5]


def _add_eyes(batch: Batch, image: Array, at: Location, target: targets.Target) -> None:
    batch.add(EYE.name, patch_moments(image, EYE.patch, at.eye_axes()), [target] * 2)


def draw_impostors(
    search_arrays: Arrays, face_arrays: Arrays | None, material: Material, random: Generator
) -> Batch:
    """What the search proposes and, once there is a face network, where that goes astray."""
    batch, proposer = Batch(), SearchNetwork(search_arrays)
    network = FaceNetwork(face_arrays) if face_arrays else None
    for image, scene in _pictures(material, random):
        guesses = _proposals(proposer, image, log_uniform(random, 2.2, 3.1), 4 if network else 2)
        if network:
            found = _likeliest(network, image, guesses)
            guesses = [axes for reading, at in found for axes in (at, reading.location.axes())]
            if found and scene is None and image.shape == EMPTY_SCENE_SHAPE:
                _add_eyes(batch, image, found[0][0].location, targets.HIDDEN)
        drawing.add_faces(batch, image, scene, guesses, random)
    for profile in material.profiles if network else ():
        assert network
        for image, nose in _profile_views(profile, material, random):
            # Without points, a profile teaches only this: whatever is taken for its face is turned.
            for reading, _ in _likeliest(network, image, _proposals(proposer, image, 3.0, 4))[:2]:
                if reading.logit > -1:
                    guesses = [
                        drawing.jitter(reading.location, 0.06, random).axes() for _ in range(3)
                    ]
                    wanted = [
                        targets.points(forward=nose * abs(one.axis) / one.axis) for one in guesses
                    ]
                    batch.add(FACE.name, patch_moments(image, FACE.patch, guesses), wanted)
                    _add_eyes(batch, image, reading.location, targets.AWAKE)
    return batch


def _profile_views(
    profile: Profile, material: Material, random: Generator
) -> Iterator[tuple[Array, complex]]:
    """The profile before other scenery, through a camera, and the way that its nose then points."""
    picture = grey(read_picture(profile.path))
    height, width = picture.shape
    mask = np.zeros((height + 2, width + 2), np.uint8)
    flags = 4 | 1 << 8 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE
    cv2.floodFill(
        picture, mask, (width - 1 if profile.nose_x > 0 else 0, 0), (0,), (14,), (14,), flags
    )
    wall = cv2.blur(cv2.dilate(mask[1:-1, 1:-1], np.ones((3, 3))).astype(np.float32), (3, 3))
    view = Patch(260, 260, 260.0, 129.5 + 129.5j)
    for _ in range(math.ceil(_VIEWS_PER_PROFILE * material.effort)):
        scenery = background(material.backgrounds, picture.shape, random) * random.uniform(0, 1)
        image = picture + (scenery - picture) * wall * (random.random() < 0.8)
        turn = height * random.uniform(0.7, 1.1) * np.exp(1j * random.normal(0, 0.2))
        axes = Axes(complex(width, 0.9 * height) / 2, complex(turn), bool(random.integers(2)))
        sharp = view.cut(cv2.convertScaleAbs(image), [axes]).astype(np.float32)
        night = random.random() < 0.3
        shot = night_video(sharp, 50, random) if night else photograph(sharp, 50, 0.5, random)
        nose = axes.from_image(axes.origin + profile.nose_x)
        yield shot[0], nose / abs(nose)
