"""Telling the people of one run apart.

A signature sums up a small patch of a face in a few numbers. It lives in memory for one run, and is
made to notice a change of person, not to recognise anybody.
"""

import numpy as np

from livetrack.images import Array

# Enough for the poses and lights of one seat. A view this like a kept one only refreshes it.
_MOST_VIEWS, _SAME_VIEW_ABOVE = 12, 0.8
_REFRESH_SHARE = 0.3


class Gallery:
    """The signatures of one person's different views, the latest last."""

    def __init__(self) -> None:
        self._views: list[Array] = []

    def __len__(self) -> int:
        return len(self._views)

    def similarity(self, signature: Array) -> float:
        """The cosine to the nearest view, or -1 if there is none yet."""
        return float(np.dot(self._views, signature).max()) if self._views else -1.0

    def add(self, signature: Array) -> None:
        """Remembers a view that is surely of this person."""
        if self._views:
            cosines = np.dot(self._views, signature)
            if cosines.max() > _SAME_VIEW_ABOVE:
                kept = self._views.pop(int(cosines.argmax()))
                signature = unit(kept + (signature - kept) * _REFRESH_SHARE)
        self._views = [*self._views[1 - _MOST_VIEWS :], signature]


def unit(vector: Array) -> Array:
    """The vector scaled to length one."""
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-9))
