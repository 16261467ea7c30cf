"""Telling whether the face in view is still the same one.

A signature is a coarse summary of a face's cell moments. It lives in memory for one run, and is
far too rough to recognise anybody.
"""

from collections.abc import Mapping

import numpy as np

from livetrack.detection.patches import FACE
from livetrack.detection.reader import Look
from livetrack.images import Array

# A face is another's under these similarities. Light and pose can change a face a lot, but only
# slowly: a sudden change needs less proof.
_OTHER_BELOW, _AFTER_LOSS_BELOW, _AFTER_CUT_BELOW = 0.25, 0.45, 0.68
_SAME_ABOVE = 0.5
_SUDDEN_S, _CALM_ABOVE = 0.7, 0.85
_DOUBTS_BEFORE_CHANGE = 3
_MEMORY = 0.97


class Signer:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._projection = arrays["projection"].astype(np.float32)
        self._offset = arrays["offset"]

    def __call__(self, look: Look) -> Array:
        signature = self._projection.dot(look.moments[:, : FACE.cell_rows].ravel()) - self._offset
        return np.asarray(signature / np.sqrt(signature.dot(signature)))


class Likeness:
    """What one subject has looked like lately."""

    def __init__(self) -> None:
        self._sum: Array | None = None
        self._last: Array | None = None
        self._calm = False
        self._doubts, self._bar = 0, _OTHER_BELOW

    def _similarity(self, signature: Array) -> float:
        if self._sum is None:
            return 1.0
        return float(signature.dot(self._sum) / np.sqrt(self._sum.dot(self._sum)))

    def is_other(self, signature: Array, since_last_s: float, after_loss: bool) -> bool:
        """Takes a clear view into account. It takes several unlike views in a row to be sure."""
        likeness = 0.0 if self._last is None else float(signature.dot(self._last))
        was_calm, self._calm = self._calm, likeness > _CALM_ABOVE
        if after_loss:
            self._bar = _AFTER_LOSS_BELOW
        elif was_calm and since_last_s < _SUDDEN_S and likeness < _AFTER_CUT_BELOW:
            self._bar = _AFTER_CUT_BELOW
        elif not self._calm:
            self._bar = min(self._bar, _AFTER_LOSS_BELOW)
        self._last, similarity = signature, self._similarity(signature)
        if similarity < self._bar:
            self._doubts += 1
            return self._doubts >= _DOUBTS_BEFORE_CHANGE or (
                after_loss and similarity < _OTHER_BELOW
            )
        self._doubts, self._bar = 0, _OTHER_BELOW
        if similarity > _SAME_ABOVE:
            self._sum = signature if self._sum is None else _MEMORY * self._sum + signature
        return False
