"""The classifiers of a format-1 figure model, which read the slit projections."""

from collections.abc import Mapping

import numpy as np

from livetrack.figure.slits import Slits
from livetrack.images import Array
from livetrack.network import Network

_DIRECTIONS = (
    np.exp(2j * np.pi * np.arange(8) / 8).astype(np.complex64).view(np.float32).reshape(8, 2).T
)
# Averages the rays in twos, and the steps along them in fours.
_SECTORS = np.kron(np.eye(12).repeat(2, axis=1), np.eye(3).repeat(4, axis=1)).astype(np.float32) / 8


def _lid_inputs(slits: Slits) -> Array:
    """Edges are compressed, so that a faint crease counts beside the lashes."""
    lid = slits.lid
    edges = 0.5 * np.arcsinh(lid.profiles.ravel() / 0.12)
    return np.concatenate(
        (edges, (lid.peaks - 0.15) * 10, lid.orientations_deg / 20), dtype=np.float32
    )


def _corner_inputs(slits: Slits) -> Array:
    """How much edge faces each of eight ways, in sectors and rings around the corner."""
    edges = slits.corner.reshape(-1, 1)
    facing = np.maximum(edges.view(np.float32) @ _DIRECTIONS, 0)
    pooled = (_SECTORS @ (facing * facing * facing / (abs(edges) ** 2 + 1e-6))).ravel()
    return np.asarray(np.sqrt(pooled / (pooled.mean() + 1e-6)), np.float32)


class Discriminants:
    """A linear discriminant for each part; the lid's is averaged with a small network."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = arrays
        self._network = Network({key.removeprefix("lid_"): one for key, one in arrays.items()})

    def logits(self, slits: Slits) -> Array:
        """Evidence for (eyelid or corner, class)."""
        arrays, inputs = self._arrays, _lid_inputs(slits)
        lid = inputs @ arrays["lid_linear"] + arrays["lid_intercept"]
        corner = _corner_inputs(slits) @ arrays["corner_linear"] + arrays["corner_intercept"]
        return np.array([(lid + self._network(inputs[None])[0]) / 2, corner])
