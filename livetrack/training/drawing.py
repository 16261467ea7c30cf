"""Cutting each network's samples from scenes, around guesses as wrong as a tracker's."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from livetrack.detection import search
from livetrack.detection.networks import mouth_axes, patch_moments
from livetrack.detection.patches import Axes, Location
from livetrack.images import Array
from livetrack.training import targets
from livetrack.training.material import Material
from livetrack.training.recipes import EYE, FACE, IDENTITY, MOUTH, SEARCH
from livetrack.training.samples import Batch
from livetrack.training.scenery import log_uniform
from livetrack.training.scenes import CABIN, Scene

_SCENES_PER_FACE, _CABIN_SCENES_PER_FACE = 44, 8
# In eye distances: a steady track, a moving one, and a proposal of the search.
_FACE_SPREADS = (0.03, 0.08, 0.16)
_EYE_SPREADS = (0.013, 0.03, 0.058)
# The search leaves faces turned further (this is a sine) to be followed there.
_SEARCHED_TURN = 0.9
_CLEAR_VIEW_TURN = 0.7
# float32 holds whole numbers exactly up to here.
_PERSON_NUMBERS = 2**24


def jitter(location: Location, spread: float, random: Generator) -> Location:
    """The face with its place, size and roll disturbed by about `spread` eye distances."""
    shift, stretch, turn = random.normal(0, spread, 6).view(complex).tolist()
    right, left, axis = location
    shift, half = shift * axis, 0.55 * stretch * axis
    return Location(right + shift - half, left + shift + half, axis * (1 + stretch + 0.6 * turn))


def stray(axes: Axes, random: Generator) -> Axes:
    """Somewhere else on the same face, or the face upside down."""
    if random.random() < 0.2:
        origin = complex(random.normal(0, 0.1), random.normal(0.2, 0.5))
        turn = -log_uniform(random, 0.7, 1.4) * np.exp(1j * random.normal(0, 0.4))
    else:
        origin = complex(random.normal(0, 0.6), random.normal(0.3, 0.7))
        turn = log_uniform(random, 0.25, 1.8) * np.exp(1j * random.normal(0, 0.6))
    return Axes(axes.to_image(origin), axes.axis * complex(turn))


def _oversampling(random: Generator) -> int:
    # A face far larger than these scenes is sampled sparsely, so sparse sampling is taught too.
    return 1 if random.random() < 0.2 else 2


def add_faces(
    batch: Batch, image: Array, scene: Scene | None, guesses: Sequence[Axes], random: Generator
) -> None:
    """A scene of None holds no upright face."""
    if guesses:
        moments = patch_moments(image, FACE.patch, guesses, _oversampling(random))
        batch.add(FACE.name, moments, [targets.face_target(scene, guess) for guess in guesses])


def add_face(batch: Batch, scene: Scene, random: Generator) -> None:
    """Guesses near the face, and one astray."""
    guesses = [jitter(scene.location, spread, random).axes() for spread in _FACE_SPREADS]
    add_faces(batch, scene.image, scene, [*guesses, stray(scene.location.axes(), random)], random)


def _add_eyes(batch: Batch, scene: Scene, random: Generator) -> None:
    spreads = _EYE_SPREADS if scene.eyes[0].exact else _EYE_SPREADS[1:2]
    guesses = [jitter(scene.location, spread, random) for spread in spreads]
    if scene.eyes[0].exact and random.random() < 0.3:
        # Brows, rims and temples have pits too.
        shift = complex(random.normal(0, 0.3), random.normal(-0.1, 0.3))
        guesses.append(guesses[1].shifted(shift * scene.axis))
    places = [place for guess in guesses for place in guess.eye_axes()]
    wanted = list(map(targets.eye_target, scene.eyes * len(guesses), places))
    batch.add(EYE.name, patch_moments(scene.image, EYE.patch, places), wanted)


def _add_mouth(batch: Batch, scene: Scene, random: Generator, is_close: bool = False) -> None:
    """A camera that `is_close` and above foreshortens the face, and so moves the mouth up."""
    mouth = scene.mouth
    if mouth.visible is None or not scene.legible or abs(scene.forward.real) > _SEARCHED_TURN:
        return
    count = 3 if mouth.gap > 0.25 or is_close else 1
    guesses = [jitter(scene.location, 0.08 if is_close else 0.05, random) for _ in range(count)]
    if is_close:
        guesses = [one.shifted(1j * random.normal(0.1, 0.13) * one.axis) for one in guesses]
    places = [mouth_axes(guess, scene.forward) for guess in guesses]
    moments = patch_moments(scene.image, MOUTH.patch, places, _oversampling(random))
    batch.add(MOUTH.name, moments, [targets.mouth_target(mouth, place) for place in places])


def _add_identity(batch: Batch, scene: Scene, person: str, random: Generator) -> None:
    if scene.plain and abs(scene.forward) < _CLEAR_VIEW_TURN and all(e.visible for e in scene.eyes):
        places = [jitter(scene.location, 0.022, random).axes() for _ in range(2)]
        moments = patch_moments(scene.image, IDENTITY.patch, places, _oversampling(random))
        number = zlib.crc32(person.encode()) % _PERSON_NUMBERS
        batch.add(IDENTITY.name, moments, [{"person": number}] * len(places))


def add_search(batch: Batch, scene: Scene, random: Generator) -> None:
    """Pits on the right eye, and a few elsewhere on the face."""
    truth = scene.location
    pixel_px = truth.size_px / log_uniform(random, 7.6, 13.3)
    level = search.shrink([scene.image], pixel_px)
    if min(level.image.shape) < search.LEAST_SIDE_PX:
        return
    cells = search.pit_cells(level.image, SEARCH.patch)
    unit_px = pixel_px * SEARCH.patch.eye_distance_px
    pits = level.to_image(cells.centres())
    apart = abs(pits - truth.right) / unit_px
    sought = scene.legible and abs(scene.forward.real) < _SEARCHED_TURN
    near = ((apart < 0.33) & sought).nonzero()[0]
    far = random.permutation((apart > 0.6).nonzero()[0])[:2]
    right, left, _ = Location.frontal(truth.axes())
    wanted = [
        {"face_logit": 1}
        | targets.points(right=(right - pit) / unit_px, left=(left - pit) / unit_px)
        for pit in pits[near].tolist()
    ]
    windows = cells.windows(SEARCH.patch)[np.concatenate((near, far))]
    batch.add(SEARCH.name, windows, wanted + [targets.NO_FACE] * len(far))


def draw_faces(material: Material, random: Generator) -> Batch:
    """Samples for every network, from the same scenes."""
    batch = Batch()
    for face, scene in material.scenes(_SCENES_PER_FACE, random):
        add_face(batch, scene, random)
        _add_eyes(batch, scene, random)
        _add_mouth(batch, scene, random)
        _add_identity(batch, scene, face.person, random)
        add_search(batch, scene, random)
    return batch


def draw_cabins(material: Material, random: Generator) -> Batch:
    """More of the hardest scenes, for the eyes and the mouth."""
    batch = Batch()
    for _, scene in material.scenes(_CABIN_SCENES_PER_FACE, random, CABIN):
        _add_eyes(batch, scene, random)
        _add_mouth(batch, scene, random, is_close=True)
    return batch
