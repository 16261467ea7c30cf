"""Training the `hu` and `histogram` matchers: a Gaussian mixture for each of three classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from livetrack.config import DetectionConfig
from livetrack.detection.descriptors import mirrored
from livetrack.detection.label_matcher import CLASSES, Descriptor, LabelClassifier, candidates
from livetrack.detection.matcher import Search, whole
from livetrack.detection.patches import Pair
from livetrack.images import Array, grey, read_picture
from livetrack.models import Arrays
from livetrack.network import logit_of
from livetrack.training.faces import IRISES
from livetrack.training.material import Material
from livetrack.training.scenery import log_uniform, photograph
from livetrack.training.workers import run_jobs

_ON_EYE, _OFF_EYE = 0.13, 0.25
_OTHERS_PER_PICTURE = 14
_SHARE_OF_EYES_ACCEPTED = 0.8
_LOGIT_PER_LOG_RATIO = 0.3
_MOST_VECTORS = 20_000


@dataclass(frozen=True)
class Method:
    """The defaults are what ships; the rest serves to measure what each part gains."""

    descriptor: Descriptor
    eye_components: int = 3
    other_components: int = 6
    hard_rounds: int = 2
    discriminative: bool = True


def _pictures(material: Material, random: Generator) -> Iterator[tuple[Array, Pair]]:
    for face in material.faces:
        irises = Pair(*(complex(*face.mesh[iris, :2]) for iris in IRISES))
        picture = grey(read_picture(face.path)).astype(np.float32)
        yield photograph(picture, irises.distance_px, 0.0, random)[0], irises
    for _, scene in material.scenes(0.5, random):
        if all(eye.visible for eye in scene.eyes) and abs(scene.forward) < 0.5:
            yield scene.image, Pair(scene.eyes[0].iris, scene.eyes[1].iris)


def draw_patches(
    matcher: LabelClassifier | None, material: Material, random: Generator
) -> tuple[Array, Array]:
    """Patches of true pairs, and of other pits: any, or those that the matcher likes best."""
    eyes, others = [], []
    for image, truth in _pictures(material, random):
        least_px = truth.distance_px / log_uniform(random, 1.4, 6)
        found = list(candidates(image, Search(whole(image), (max(least_px, 23.0), math.inf))))
        if not sum(len(tile.eyes) for tile in found):
            continue
        patches = np.concatenate([tile.patches for tile in found], axis=1)
        errors = abs(np.concatenate([tile.eyes for tile in found]) - truth) / truth.distance_px
        eyes.append(patches[:, errors.max(axis=1) < _ON_EYE])
        scores = matcher.logits(patches) if matcher else random.random(len(errors))
        best = np.argsort(-scores)[:_OTHERS_PER_PICTURE]
        others.append(patches[:, best][errors[best].T > _OFF_EYE])
    return np.concatenate(eyes, axis=1), np.concatenate(others)


def _fit_mixture(name: str, vectors: Array, components: int) -> Arrays:
    from sklearn.mixture import GaussianMixture  # Workers need not load it.

    spread = vectors.std(axis=0) + 1e-6
    components = max(1, min(components, len(vectors) // (4 * vectors.shape[1])))
    mixture = GaussianMixture(components, reg_covar=0.01, tol=0.02, random_state=0)
    mixture.fit((vectors / spread).astype(float))
    factors = mixture.precisions_cholesky_
    log_peaks = np.log(mixture.weights_) + np.linalg.slogdet(factors / spread[:, None])[1]
    return {
        f"{name}_whiten": np.hstack(factors / spread[:, None]).astype(np.float32),
        f"{name}_shift": np.einsum("cn,cnm->cm", mixture.means_, factors)
        .ravel()
        .astype(np.float32),
        f"{name}_log_peaks": log_peaks.astype(np.float32),
    }


def _fit(method: Method, eyes: Array, others: Array) -> Arrays:
    from livetrack.training.mixtures import sharpen_mixtures  # Workers need not load PyTorch.

    arrays = {"calibration": np.array([_LOGIT_PER_LOG_RATIO, 0.0])}
    eyes = np.concatenate((eyes, mirrored(eyes[::-1])), axis=1)
    vectors = [method.descriptor(patches) for patches in (*eyes, others)]
    sizes = (method.eye_components, method.eye_components, method.other_components)
    for name, rows, components in zip(CLASSES, vectors, sizes, strict=True):
        arrays |= _fit_mixture(name, rows[:: len(rows) // _MOST_VECTORS + 1], components)
    if method.discriminative:
        arrays |= sharpen_mixtures(
            arrays, dict(zip(CLASSES, vectors, strict=True)), _LOGIT_PER_LOG_RATIO
        )
    logits = LabelClassifier(method.descriptor, arrays).logits(eyes)
    least_accepted = np.quantile(logits, 1 - _SHARE_OF_EYES_ACCEPTED)
    arrays["calibration"][1] = logit_of(DetectionConfig().find_confidence) - least_accepted
    return arrays


def train_label_matcher(method: Method, material: Material, random: Generator) -> Arrays:
    """Labels are not made for turned heads, so only the others are learned from."""
    frontal = [face for face in material.faces if not face.doubtful and abs(face.yaw_deg) < 30]
    material = replace(material, faces=frontal)
    matcher, arrays = None, {}
    drawn: list[tuple[Array, Array]] = []
    for _ in range(1 + method.hard_rounds):
        drawn += run_jobs(
            "drawing patches", partial(draw_patches, matcher), material.in_jobs(40), random
        )
        eyes, others = zip(*drawn, strict=True)
        arrays = _fit(method, np.concatenate(eyes, axis=1), np.concatenate(others))
        matcher = LabelClassifier(method.descriptor, arrays)
    return arrays
