"""Telling whether the face in view is still the same one.

A signature is a coarse summary of a face's cell moments. It lives in memory for one run, and is
far too rough to recognise anybody.
"""

from collections.abc import Mapping

import numpy as np

from livetrack.detection.patches import FACE
from livetrack.detection.reader import Look
from livetrack.images import Array

_SAME_ABOVE = 0.5
_OTHER_BELOW = 0.25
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
        self._doubts = 0

    def _similarity(self, signature: Array) -> float:
        if self._sum is None:
            return 1.0
        return float(signature.dot(self._sum) / np.sqrt(self._sum.dot(self._sum)))

    def is_other(self, signature: Array, after_loss: bool) -> bool:
        """Takes a clear view into account. A held track needs several unlike views in a row."""
        similarity = self._similarity(signature)
        if similarity < _OTHER_BELOW:
            self._doubts += 1
            return after_loss or self._doubts >= _DOUBTS_BEFORE_CHANGE
        self._doubts = 0
        if similarity > _SAME_ABOVE:
            self._sum = signature if self._sum is None else _MEMORY * self._sum + signature
        return False
