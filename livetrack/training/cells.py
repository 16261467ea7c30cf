"""Training the `cells` matcher: its search, face and eye networks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from livetrack.detection.patches import EYE, FACE, Pair
from livetrack.detection.reader import EYE_OUTPUTS, FACE_OUTPUTS, read_faces
from livetrack.detection.search import BLOCK_CELLS, WINDOW_COLUMNS, WINDOW_ROWS, PitSearch, pyramid
from livetrack.images import Array
from livetrack.network import Network
from livetrack.training import samples
from livetrack.training.portraits import Labelled, portrait
from livetrack.training.samples import SEARCH_OUTPUTS, Samples
from livetrack.training.scenery import log_uniform
from livetrack.training.scenes import Scene, empty_scene, face_scene
from livetrack.training.workers import chunks, run_jobs

Arrays = dict[str, Array]
Pool = defaultdict[str, Samples]

_SCENES_PER_FACE = 72
_EMPTY_SCENES_PER_JOB = 250
_EMPTY_JOBS = 60
_FACES_PER_JOB = 12
_FACE_SPREADS = (0.03, 0.08, 0.16)
_EYE_SPREADS = (0.012, 0.028, 0.055)


@dataclass(frozen=True)
class Material:
    """What there is to learn from. `effort` scales the number of scenes drawn from it."""

    faces: Sequence[Labelled]
    backgrounds: Sequence[Path]
    effort: float = 1.0


def scenes_of(material: Material, per_face: float, random: Generator) -> Iterator[Scene]:
    for face in material.faces:
        # Small pictures have rough labels; turned heads and shut eyes are rare and real.
        weight = 0.45 if face.eye_distance_px < 45 else 1.0
        weight *= 2 if abs(face.yaw_deg) > 20 or abs(face.pitch_deg) > 18 else 1
        weight *= 3 if face.gap(0) + face.gap(1) < 0.04 else 1
        weight *= 2 if face.source in ("london", "canada", "fairface") else 1
        upright = portrait(face)
        for _ in range(int(per_face * weight * material.effort + random.random())):
            yield face_scene(upright, material.backgrounds, random)


def _packed(pool: Pool) -> Pool:
    packed: Pool = defaultdict(Samples)
    for name, found in pool.items():
        packed[name].extend(found)
    return packed


def draw_faces(material: Material, random: Generator) -> Pool:
    pool: Pool = defaultdict(Samples)
    for scene in scenes_of(material, _SCENES_PER_FACE, random):
        pair = scene.pair
        guesses = [samples.jitter(pair, spread, random) for spread in _FACE_SPREADS]
        guesses.append(samples.stray(pair, random))
        samples.add_faces(pool["face"], scene.image, scene, guesses, random)
        guesses = [samples.jitter(pair, spread, random) for spread in _EYE_SPREADS]
        samples.add_eyes(pool["eye"], scene.image, scene, guesses)
        samples.add_search(pool["search"], scene, random)
    return _packed(pool)


def draw_search_misses(search: Arrays | None, material: Material, random: Generator) -> Pool:
    """Pits of empty scenes: any at first, then those that the search takes for eyes."""
    pool: Pool = defaultdict(Samples)
    scorer = Network(search) if search else None
    for _ in range(_EMPTY_SCENES_PER_JOB):
        windows = samples.empty_windows(empty_scene(material.backgrounds, random), random)
        scores = scorer(windows)[:, 0] if scorer else random.random(len(windows))
        samples.add_search_misses(pool["search"], windows[np.argsort(-scores)[:16]])
    return _packed(pool)


def draw_impostors(
    search: Arrays, face: Arrays | None, material: Material, random: Generator
) -> Pool:
    """What the search proposes and, once there is a face network, where that goes astray."""
    pool: Pool = defaultdict(Samples)
    proposer, network = PitSearch(Network(search)), Network(face) if face else None
    scenes: list[Scene | None] = [*scenes_of(material, 3, random), *[None] * _EMPTY_SCENES_PER_JOB]
    for scene in scenes:
        image = scene.image if scene else empty_scene(material.backgrounds, random)
        guesses: list[Pair] = []
        for level in pyramid(image, log_uniform(random, 2.0, 2.9)):
            guesses += [pair for _, pair in proposer.propose(level, -3, 6 if network else 2)]
        if guesses and network:
            readings = read_faces(network, image, guesses)
            moved = [one.pair for one in sorted(readings, key=lambda one: -one.logit)[:10]]
            readings = read_faces(network, image, moved)
            ranked = sorted(zip(readings, moved, strict=True), key=lambda one: -one[0].logit)
            guesses = [pair for one, at in ranked[:4] if one.logit > -5 for pair in (at, one.pair)]
            if scene is None:
                samples.add_eyes(pool["eye"], image, None, guesses[1:4:2])
        samples.add_faces(pool["face"], image, scene, guesses, random)
    return _packed(pool)


def face_jobs(material: Material, size: int = _FACES_PER_JOB) -> list[Material]:
    return [replace(material, faces=faces) for faces in chunks(material.faces, size)]


def empty_jobs(material: Material) -> list[Material]:
    count = max(1, round(_EMPTY_JOBS * material.effort))
    return [replace(material, faces=material.faces[job::count]) for job in range(count)]


def gather(pool: Pool, products: Iterator[Pool]) -> None:
    for product in products:
        for name, found in product.items():
            pool[name].extend(found)


def train_cells(material: Material, random: Generator) -> dict[str, Arrays]:
    # Imported here so that the workers need not load PyTorch.
    from livetrack.training.fitting import Recipe, fit, square_blocks

    weights = dict.fromkeys(FACE_OUTPUTS[1:], 0.25)
    blocks = square_blocks(WINDOW_ROWS, WINDOW_COLUMNS, BLOCK_CELLS, BLOCK_CELLS)
    search_recipe = Recipe(
        "search", SEARCH_OUTPUTS, blocks, 16, (64, 32), 14, weights | {"face_logit": 2}
    )
    blocks = square_blocks(FACE.cell_rows, FACE.cell_columns, 3, 2)
    face_recipe = Recipe(
        "face", FACE_OUTPUTS, blocks, 40, (128, 96, 64), 12, weights | {"face_logit": 4}
    )
    weights = {"iris_x": 3.0, "iris_y": 3.0, "gap": 2.0, "shut_logit": 0.5}
    blocks = square_blocks(EYE.cell_rows, EYE.cell_columns, 4, 2)
    eye_recipe = Recipe("eye", EYE_OUTPUTS, blocks, 48, (160, 128, 64), 16, weights)
    seed = int(random.integers(2**31))
    pool: Pool = defaultdict(Samples)
    empties = empty_jobs(material)

    gather(pool, run_jobs("drawing faces", draw_faces, face_jobs(material), random))
    search = None
    for epochs in (2, 2, search_recipe.epochs):
        gather(pool, run_jobs("drawing pits", partial(draw_search_misses, search), empties, random))
        search = fit(replace(search_recipe, epochs=epochs), pool["search"], seed)
    assert search
    del pool["search"]
    face = None
    for epochs in (1, 2, face_recipe.epochs):
        work = partial(draw_impostors, search, face)
        gather(pool, run_jobs("drawing impostors", work, empties * (2 if face else 1), random))
        face = fit(replace(face_recipe, epochs=epochs), pool["face"], seed)
    assert face
    del pool["face"]
    return {"search": search, "face": face, "eye": fit(eye_recipe, pool["eye"], seed)}
