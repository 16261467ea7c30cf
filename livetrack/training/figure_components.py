"""The paper's part of the figure model: principal components, and the sketch's average eyes."""

from collections.abc import Sequence

import numpy as np

from livetrack.figure import slits
from livetrack.figure.classes import EyeNetwork
from livetrack.figure.description import lower_lid_depth
from livetrack.figure.opening import Opening, bent
from livetrack.images import Array
from livetrack.training.figure_eyes import UNLABELLED, Eye, class_weights


def _components(name: str, vectors: Array, labels: Array, count: int) -> dict[str, Array]:
    """The PCA, with the first two components signed as the paper's tables have them."""
    vectors, labels = vectors[labels != UNLABELLED], labels[labels != UNLABELLED]
    mean = vectors.mean(axis=0)
    _, lengths, components = np.linalg.svd(vectors - mean, full_matrices=False)
    components, spreads = components[:count], lengths[:count] / np.sqrt(len(vectors)) + 1e-6
    class_means = np.array([vectors[labels == label].mean(axis=0) for label in range(3)]) - mean
    components[0] *= np.copysign(1, -class_means[0] @ components[0])
    components[1] *= np.copysign(1, (class_means[1] - class_means[2]) @ components[1])
    return {
        f"{name}_mean": mean,
        f"{name}_components": components,
        f"{name}_spreads": spreads,
        f"{name}_class_scores": class_means @ components.T / spreads,
    }


def _averages(patches: Array, openings: Sequence[Opening], corners: Array) -> dict[str, Array]:
    """Eyes are bent to one opening before they are averaged, which keeps the lashes crisp."""
    usual = Opening(*(np.mean(values, axis=0) for values in zip(*openings, strict=True)))
    y, x = np.ogrid[: slits.PATCH.height_px, : slits.PATCH.width_px]
    aligned = np.array([bent(*eye, usual, x, y) for eye in zip(patches, openings, strict=True)])
    known = corners != UNLABELLED
    average = np.average(aligned[known], 0, class_weights(corners[known]))
    by_corner = [aligned[corners == label].mean(axis=0) for label in range(3)]
    return {
        "average_eye": average.astype(np.float16),
        "corner_averages": np.array(by_corner, np.float16),
        **{f"average_{name}": np.asarray(value) for name, value in usual._asdict().items()},
    }


def fit_components(eyes: Sequence[Eye], network: EyeNetwork) -> dict[str, Array]:
    """From the labelled eyes, as they are in their pictures."""
    eyes = [eye for eye in eyes if max(eye.classes) != UNLABELLED]
    eyelids, corners = np.array([eye.classes for eye in eyes]).T
    patches = np.array([slits.eye_patch(eye.image, eye.axes) for eye in eyes])
    projections, openings = [], []
    for eye in eyes:
        outline = network.look(eye.image, eye.axes)[1]
        projections.append(slits.slits_of(eye.image, eye.axes, outline.upper))
        lid = projections[-1].lid
        openings.append(Opening(lid.peaks, lid.orientations_deg, lower_lid_depth(outline)))
    lid_vectors = np.array([one.lid_vector for one in projections])
    corner_vectors = np.array([one.corner_vector for one in projections])
    return (
        _components("lid", lid_vectors, eyelids, slits.LID_COMPONENTS)
        | _components("corner", corner_vectors, corners, slits.CORNER_COMPONENTS)
        | _averages(patches, openings, corners)
    )
