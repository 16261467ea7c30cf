"""Fitting the eye figure: principal components, the classifiers, and the sketch's averages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from livetrack.errors import DataError
from livetrack.figure import classes
from livetrack.figure.classes import CORNERS, EYELIDS, Slits
from livetrack.figure.slits import INNER_CORNER, STRIPS, corner_slits, lid_slits
from livetrack.images import Array, resample
from livetrack.results import Corner
from livetrack.scoring.folders import UNSURE, read_class_labels
from livetrack.training.cells import Arrays, Material
from livetrack.training.figure_samples import Example, draw_eyes
from livetrack.training.portraits import read_faces
from livetrack.training.samples import Samples
from livetrack.training.workers import chunks, run_jobs

_VIEWS_PER_FACE, _VIEWS_PER_REDRAWN_FACE = 30, 2
_LEAST_REDRAWN_EYE_DISTANCE_PX = 68
_LID_COMPONENTS, _CORNER_COMPONENTS = 8, 3
_REDRAWN_WEIGHT = 0.8
_NETWORK_SAMPLES = 150_000


@dataclass(frozen=True)
class Eye:
    """One view of one eye. Only a real example's first view is `unspoilt`."""

    example: Example
    unspoilt: bool
    patch: Array
    slits: Slits


def read_classes(folder: Path) -> list[Example]:
    """The classes are few, so they ignore the split."""
    faces, labels = {face.path: face for face in read_faces(folder)}, read_class_labels(folder)
    if missing := [path.name for path in labels if path not in faces]:
        raise DataError(f"{missing[0]} is in eyelids.csv but not in labels.csv; add it there")
    for part, names in (("eyelid", EYELIDS), ("corner", CORNERS)):
        if absent := set(names) - {row[part] for row in labels.values()}:
            raise DataError(f"eyelids.csv has no {min(absent)} {part}; label some")
    return [Example(faces[path], row["eyelid"], row["corner"]) for path, row in labels.items()]


def gather_eyes(
    real: Sequence[Example], material: Material, models: Path, random: Generator
) -> list[Eye]:
    redrawn = [
        Example(face, eyelid, UNSURE, redrawn=True)
        for face in material.faces
        if face.eye_distance_px > _LEAST_REDRAWN_EYE_DISTANCE_PX
        and abs(face.yaw_deg) < 18
        and min(face.gap(0), face.gap(1)) > 0.08
        for eyelid in EYELIDS
    ]
    eyes = []
    for examples, views in ((real, _VIEWS_PER_FACE), (redrawn, _VIEWS_PER_REDRAWN_FACE)):
        work = partial(draw_eyes, models, max(round(views * material.effort), 1))
        drawn = (
            each
            for job in run_jobs("drawing eyes", work, chunks(examples, 30), random)
            for each in job
        )
        for example, patches in zip(examples, drawn, strict=True):
            for view, side in np.ndindex(patches.shape[:2]):
                patch = patches[view, side].astype(np.float32)
                slits = Slits(lid_slits(patch), corner_slits(patch))
                eyes.append(Eye(example, not (view or example.redrawn), patches[view, side], slits))
    return eyes


def _labelled(eyes: Sequence[Eye], part: str, names: Sequence[str]) -> tuple[list[Eye], Array]:
    kept = [eye for eye in eyes if getattr(eye.example, part) in names]
    return kept, np.array([names.index(getattr(eye.example, part)) for eye in kept])


def _components(vectors: Array, labels: Array, count: int) -> Arrays:
    """The PCA, with the first two components signed as the paper's tables have them."""
    mean = vectors.mean(axis=0)
    _, lengths, components = np.linalg.svd(vectors - mean, full_matrices=False)
    components, spreads = components[:count], lengths[:count] / np.sqrt(len(vectors)) + 1e-6
    class_means = np.array([vectors[labels == label].mean(axis=0) for label in range(3)]) - mean
    components[0] *= np.copysign(1, -class_means[0] @ components[0])
    components[1] *= np.copysign(1, (class_means[1] - class_means[2]) @ components[1])
    class_scores = class_means @ components.T / spreads
    return {
        "mean": mean,
        "components": components,
        "spreads": spreads,
        "class_scores": class_scores,
    }


def _balancing_weights(eyes: Sequence[Eye], labels: Array) -> Array:
    """Each class weighs the same among the real eyes, and among the redrawn."""
    redrawn = np.array([eye.example.redrawn for eye in eyes])
    groups = 2 * labels + redrawn
    weights = np.where(redrawn, _REDRAWN_WEIGHT, 1) / np.bincount(groups)[groups]
    return np.asarray(weights / weights.sum())


def _discriminant(inputs: Array, labels: Array, weights: Array, shrinkage: float) -> Arrays:
    """Linear discriminant analysis, with the covariance shrunk towards a sphere."""
    means = np.array([np.average(inputs[labels == n], 0, weights[labels == n]) for n in range(3)])
    residuals = (inputs - means[labels]) * np.sqrt(weights)[:, None]
    within = residuals.T @ residuals
    within += shrinkage * np.trace(within) / len(within) * np.eye(len(within))
    linear = np.linalg.solve(within, means.T)
    return {"linear": linear, "intercept": -np.einsum("cn,nc->c", means, linear) / 2}


def _lid_network(inputs: Array, labels: Array, weights: Array, random: Generator) -> Arrays:
    from livetrack.training.fitting import Recipe, fit  # Workers need not load PyTorch.

    profiles = np.arange(inputs.shape[1] - 2 * STRIPS).reshape(STRIPS, -1)
    blocks = np.lib.stride_tricks.sliding_window_view(profiles[:, 4:24], (2, 7)).reshape(-1, 14)
    recipe = Recipe(
        "eyelid", [f"{name}_logit" for name in EYELIDS], blocks, 16, (32,), 3, {}, exclusive=True
    )
    rows, samples = (
        random.choice(len(inputs), min(_NETWORK_SAMPLES, 5 * len(inputs)), p=weights),
        Samples(),
    )
    samples.add(inputs[rows], np.eye(3)[labels[rows]])
    return fit(recipe, samples, int(random.integers(2**31)))


def _with_other_hook(eye: Eye, random: Generator) -> Eye:
    """Bends the corner down, or straightens a bent one, so that any face shows either class."""
    straighten = eye.example.corner == Corner.DOWN
    y, x = np.meshgrid(*map(np.arange, eye.patch.shape), indexing="ij")
    bend = (np.clip((x - INNER_CORNER.real) / 14 + 1, 0, 1.15) ** 2 - 1) * np.clip(
        x / 20 - 1.25, 0, 1
    )
    depth_px = random.uniform(3, 5.5) * (-1 if straighten else 1)
    patch = resample(eye.patch.astype(np.float32), x, y - depth_px * bend)
    example = replace(eye.example, corner=Corner.SHARP if straighten else Corner.DOWN, redrawn=True)
    return Eye(example, False, eye.patch, eye.slits._replace(corner=corner_slits(patch)))


def fit_figure(eyes: Sequence[Eye], random: Generator) -> Arrays:
    unspoilt = [eye for eye in eyes if eye.unspoilt]
    kept, labels = _labelled(unspoilt, "eyelid", EYELIDS)
    lid = _components(
        np.array([classes.lid_vector(eye.slits) for eye in kept]), labels, _LID_COMPONENTS
    )
    kept, labels = _labelled(eyes, "eyelid", EYELIDS)
    inputs, weights = (
        np.array([classes.lid_inputs(eye.slits) for eye in kept]),
        _balancing_weights(kept, labels),
    )
    lid |= _discriminant(inputs, labels, weights, 0.05) | _lid_network(
        inputs, labels, weights, random
    )

    kept, labels = _labelled(unspoilt, "corner", CORNERS)
    corner = _components(
        np.array([classes.corner_vector(eye.slits) for eye in kept]), labels, _CORNER_COMPONENTS
    )
    patches = np.array([eye.patch for eye in kept], np.float32)
    averages = {
        "average_eye": patches.mean(axis=0),
        "corner_averages": np.array([patches[labels == label].mean(axis=0) for label in range(3)]),
        "average_peaks": np.mean([eye.slits.lid.peaks for eye in kept], axis=0),
        "average_orientations_deg": np.mean(
            [eye.slits.lid.orientations_deg for eye in kept], axis=0
        ),
    }
    kept, labels = _labelled(eyes, "corner", CORNERS)
    hooked = [_with_other_hook(eye, random) for eye in kept[::3]]
    kept, labels = _labelled(kept + hooked, "corner", CORNERS)
    inputs = np.array([classes.corner_inputs(eye.slits) for eye in kept])
    corner |= _discriminant(inputs, labels, _balancing_weights(kept, labels), 0.7)
    parts = {"lid": lid, "corner": corner}
    return averages | {
        f"{name}_{key}": value for name, part in parts.items() for key, value in part.items()
    }


def train_figure(
    real: Sequence[Example], material: Material, models: Path, random: Generator
) -> Arrays:
    return fit_figure(gather_eyes(real, material, models, random), random)
