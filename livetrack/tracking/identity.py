"""Telling the people of one run apart.

A signature sums up a small patch of a face in a few numbers. It lives in memory for one run, and is
made to notice a change of person, not to recognise anybody.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.images import Array

# Enough for the poses and lights of one seat. A view this like a kept one only refreshes it.
_MOST_VIEWS, _SAME_VIEW_ABOVE = 12, 0.85
# One person's cosine falls about this much for each unit (a sine) by which the head has turned,
# beyond the first tenth.
_LOSS_PER_TURN, _FREE_TURN = 0.6, 0.1


class View(NamedTuple):
    """A signature, and the direction in which the face pointed."""

    signature: Array
    forward: complex


def mean_view(views: Sequence[View]) -> View:
    """Steadier than any one of them."""
    signature = np.sum([view.signature for view in views], axis=0)
    forward = sum(view.forward for view in views) / len(views)
    return View(signature / (np.linalg.norm(signature) + 1e-9), forward)


class Gallery:
    """One person's different views, the latest last."""

    def __init__(self) -> None:
        self._views: list[View] = []

    def __len__(self) -> int:
        return len(self._views)

    def similarity(self, view: View, allow_for_pose: bool = False) -> float:
        """The cosine to the nearest kept view, or -1 if there is none yet.

        Allowing for pose gives the benefit of the doubt to a direction that no view shows.
        """
        if not self._views:
            return -1.0
        cosine = max(float(kept.signature.dot(view.signature)) for kept in self._views)
        return cosine + allow_for_pose * _LOSS_PER_TURN * max(self.turn_to(view) - _FREE_TURN, 0.0)

    def turn_to(self, view: View) -> float:
        """How far the head points from where it did in the nearest kept view, as a sine."""
        return min((abs(kept.forward - view.forward) for kept in self._views), default=0.0)

    def add(self, view: View) -> None:
        """Remembers a view that is surely of this person."""
        cosines = [float(kept.signature.dot(view.signature)) for kept in self._views]
        if max(cosines, default=0.0) > _SAME_VIEW_ABOVE:
            kept = self._views.pop(cosines.index(max(cosines)))
            view = mean_view([kept, kept, view])
        self._views = [*self._views[1 - _MOST_VIEWS :], view]
