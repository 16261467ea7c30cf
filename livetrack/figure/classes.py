"""From slit projections to principal component scores and to eyelid and corner classes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.figure.slits import LidSlits
from livetrack.images import Array
from livetrack.network import Network
from livetrack.results import Corner, Eyelid

# In the order of the paper's tables: first component negative; both positive; second negative.
EYELIDS = (Eyelid.SINGLE, Eyelid.NARROW, Eyelid.CLEAR)
CORNERS = (Corner.ROUND, Corner.SHARP, Corner.DOWN)
_DIRECTIONS = (
    np.exp(2j * np.pi * np.arange(8) / 8).astype(np.complex64).view(np.float32).reshape(8, 2).T
)
# Averages the rays in twos, and the steps along them in fours.
_SECTORS = np.kron(np.eye(12).repeat(2, axis=1), np.eye(3).repeat(4, axis=1)).astype(np.float32) / 8


class Slits(NamedTuple):
    lid: LidSlits
    corner: Array


def lid_vector(slits: Slits) -> Array:
    """What the paper's PCA sees of a lid."""
    return slits.lid.profiles.ravel()


def corner_vector(slits: Slits) -> Array:
    """What the paper's PCA sees of a corner: horizontal edges only, one number a ray."""
    return np.asarray(slits.corner.real.mean(axis=1))


def lid_inputs(slits: Slits) -> Array:
    """Edges are compressed, so that a faint crease counts beside the lashes."""
    lid = slits.lid
    edges = 0.5 * np.arcsinh(lid.profiles.ravel() / 0.12)
    return np.concatenate(
        (edges, (lid.peaks - 0.15) * 10, lid.orientations_deg / 20), dtype=np.float32
    )


def corner_inputs(slits: Slits) -> Array:
    """How much edge faces each of eight ways, in sectors and rings around the corner."""
    edges = slits.corner.reshape(-1, 1)
    facing = np.maximum(edges.view(np.float32) @ _DIRECTIONS, 0)
    pooled = (_SECTORS @ (facing * facing * facing / (abs(edges) ** 2 + 1e-6))).ravel()
    return np.asarray(np.sqrt(pooled / (pooled.mean() + 1e-6)), np.float32)


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class Part:
    """The lid or the corner: its principal components and its classifier."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        own = {key.removeprefix(f"{name}_"): value for key, value in arrays.items()}
        self.mean, self.components = own["mean"], own["components"]
        self.spreads, self.class_scores = own["spreads"], own["class_scores"]
        self._linear, self._intercept = own["linear"], own["intercept"]
        self._network = Network(own) if "blocks" in own else None

    def learned_logits(self, inputs: Array) -> Array:
        """A linear discriminant, averaged with a small network where there is one."""
        logits = inputs @ self._linear + self._intercept
        return np.asarray((logits + self._network(inputs)) / 2 if self._network else logits)

    def scores(self, vectors: Array) -> Array:
        """In standard deviations."""
        return np.asarray((vectors - self.mean) @ self.components.T / self.spreads)

    def sign_logits(self, vectors: Array) -> Array:
        """The paper's rule. The winner is the class that the two signs name."""
        first, second = 2 * self.scores(vectors).T[:2]
        return np.stack((-first, np.minimum(first, second), np.minimum(first, -second)), axis=-1)


class FigureModel:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.lid, self.corner = Part(arrays, "lid"), Part(arrays, "corner")
        self.arrays = arrays

    def logits(self, eyes: list[Slits], rule: str) -> Array:
        """Evidence for (eyelid or corner, class), averaged over the eyes: it is one person's."""
        if rule == "signs":
            lids = self.lid.sign_logits(np.array([lid_vector(eye) for eye in eyes]))
            corners = self.corner.sign_logits(np.array([corner_vector(eye) for eye in eyes]))
        else:
            lids = self.lid.learned_logits(np.array([lid_inputs(eye) for eye in eyes]))
            corners = self.corner.learned_logits(np.array([corner_inputs(eye) for eye in eyes]))
        return np.array([lids.mean(axis=0), corners.mean(axis=0)])
