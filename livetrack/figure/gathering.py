"""Gathering each eye's eyelid and corner classes from the sharpest frames of one person."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from livetrack.config import FigureConfig
from livetrack.detection.networks import EyeReading
from livetrack.detection.patches import Axes, Patch
from livetrack.figure.classes import CORNERS, EYELIDS, Evidence, FigureModel
from livetrack.figure.slits import eye_axes
from livetrack.images import Array
from livetrack.results import Corner, Eyelid

Classes = tuple[Eyelid, Corner, float, float]

# The eyes take turns, so that no frame pays for both. Frames closer than this are much alike.
_TURN_S = 0.25
# After a frame that promised nothing new, the next is not likely to either.
_REST_S = 0.5
# A view of a lowered lid was read for nothing, and a look down lasts.
_LOWERED_REST_S = 1.0
# More views than this add nothing but work.
_MOST_VIEWS = 64
# Faster than this, in eye distances a second, a crease is smeared.
_MOST_SPEED = 1.5
# A lid lowered under this share of its usual gap unfolds its crease.
_LEAST_GAP_SHARE = 0.8
# A view already kept goes only under this share, so that those near the limit do not come and go.
_STALE_GAP_SHARE = 0.7
# At each turn. The usual gap is that of open eyes, so it rises quickly and sinks slowly.
_GAP_RISE, _GAP_FALL = 0.3, 0.03
# Format-1 classifiers learned from no narrower gap, in eye distances.
_FORMAT_1_LEAST_GAP = 0.07
# A view must be this much better to be read, or to oust another: more than noise alone makes.
_GAIN = 1.15
# Noise passes for sharpness, so what a view must promise sinks, by `_GAIN` in about ten seconds.
_BAR_KEPT_PER_TURN = 0.987
# Views weigh by their sharpness to this power, so that one close look outweighs four far ones.
_WEIGHT_POWER = 4
# To mistake whether there is a crease is worse than to mistake its height, so that question must
# be settled at these times the odds of `min_confidence`. Chosen by cross-validation.
_CREASE_ODDS = 3.0
# Against flicker: a class needs these times the odds to show early, to return or to oust another.
_SURER_ODDS = 1.5
# The middle of the upper lid, sampled finely from top to bottom.
_LID = Patch(24, 32, 64, 11.5 + 27j)


def _promise(image: Array, axes: Axes) -> float:
    """A quick guess at a view's worth: the eye's size, and how steep its edges are."""
    lid = _LID.cut(image, [axes], 1)
    steepness = cv2.norm(lid[2:], lid[:-2]) / (cv2.norm(lid[6:], lid[:-6]) + 1)
    return steepness * math.sqrt(abs(axes.axis))


def _at_odds(share: float, times: float) -> float:
    return share * times / (share * times + 1 - share)


class _View(NamedTuple):
    sharpness: float
    gap: float
    evidence: Evidence


class _Verdict:
    """One class of one eye. It is withdrawn under the least confidence, and is slow to return."""

    def __init__(self, least_confidence: float) -> None:
        self._least, self._surer = least_confidence, _at_odds(least_confidence, _SURER_ODDS)
        self._was_withdrawn = False
        self.index: int | None = None
        self.confidence = 0.0

    def weigh(self, confidences: list[float], may_change: bool, is_early: bool) -> None:
        best = max(confidences)
        if self.index is not None and confidences[self.index] < self._least:
            self.index, self._was_withdrawn = None, True
        to_show = self._surer if is_early or self._was_withdrawn else self._least
        held = 0.0 if self.index is None else confidences[self.index]
        if may_change and best >= max(to_show, _at_odds(held, _SURER_ODDS)):
            self.index = confidences.index(best)
        self.confidence = 0.0 if self.index is None else confidences[self.index]


class _Album:
    """The sharpest views of one eye, and the classes that they give."""

    def __init__(self, config: FigureConfig, crease_odds: float) -> None:
        self._config = config
        self._size = min(max(round(config.gather_s / (2 * _TURN_S)), 1), _MOST_VIEWS)
        self._views: list[_View] = []
        self._bar = 0.0
        self._widest_px = 0.0
        self._to_settle = _at_odds(config.min_confidence, crease_odds)
        self._lid, self._corner = _Verdict(config.min_confidence), _Verdict(config.min_confidence)

    def forget_narrower(self, least_gap: float) -> None:
        """Drops the views that turn out to have been of a lowered lid."""
        self._views = [view for view in self._views if view.gap >= least_gap]

    def wants(self, promise: float, width_px: float) -> bool:
        """Whether a view is worth reading."""
        self._bar *= _BAR_KEPT_PER_TURN
        limits_px = (self._config.min_eyelid_width_px, self._config.min_corner_width_px)
        is_new_part = any(self._widest_px < limit_px <= width_px for limit_px in limits_px)
        if promise <= self._bar and len(self._views) == self._size and not is_new_part:
            return False
        self._bar = max(self._bar, _GAIN * promise)
        return True

    def keep(self, view: _View, width_px: float) -> None:
        """Takes the view if there is room, or in place of a clearly softer one."""
        self._widest_px = max(self._widest_px, width_px)
        views = self._views
        if len(views) < self._size:
            views.append(view)
        elif view.sharpness > _GAIN * views[0].sharpness:
            views[0] = view
        views.sort(key=lambda one: one.sharpness)

    def classes(self, is_still: bool) -> Classes:
        """Weighs the views again. One view alone decides only if no more are to come."""
        is_early = not is_still and len(self._views) < self._size
        may_change = not is_early or len(self._views) > 1
        weights = np.array([view.sharpness for view in self._views]) ** _WEIGHT_POWER
        weights /= weights.sum()
        logits = weights.dot([view.evidence.logits.ravel() for view in self._views])
        blur = float(weights.dot([view.evidence.blur for view in self._views]))
        lids, corners = Evidence(logits.reshape(2, -1), blur).confidences()
        lid, corner = self._lid, self._corner
        if self._widest_px >= self._config.min_eyelid_width_px:
            single, *doubles = lids
            is_settled = (single if single == max(lids) else sum(doubles)) >= self._to_settle
            lid.weigh(lids, may_change and is_settled, is_early)
        if self._widest_px >= self._config.min_corner_width_px:
            corner.weigh(corners, may_change, is_early)
        return (
            Eyelid.UNKNOWN if lid.index is None else EYELIDS[lid.index],
            Corner.UNKNOWN if corner.index is None else CORNERS[corner.index],
            lid.confidence,
            corner.confidence,
        )


class Gatherer:
    """One person's classes so far: `right` and `left` are (eyelid, corner, their confidences)."""

    def __init__(self, config: FigureConfig, model: FigureModel) -> None:
        self._config, self._model = config, model
        odds = _CREASE_ODDS if model.network and config.rule == "learned" else 1.0
        self._albums = (_Album(config, odds), _Album(config, odds))
        self._least_width_px = min(config.min_eyelid_width_px, config.min_corner_width_px)
        self._wait_s, self._turn, self._usual_gap = 0.0, 0, 0.0
        self._before: EyeReading | None = None
        self.right: Classes = (Eyelid.UNKNOWN, Corner.UNKNOWN, 0.0, 0.0)
        self.left = self.right

    def add(self, image: Array, right: EyeReading, left: EyeReading, step_s: float) -> None:
        """Offers a frontal view with both eyes open. `step_s` is 0 for a still picture."""
        before, self._before = self._before, right
        self._wait_s -= step_s
        if self._wait_s > 0:
            return
        width_px = (abs(right.inner - right.outer) + abs(left.inner - left.outer)) / 2
        if width_px < self._least_width_px:
            return
        if before:
            moved_px = abs(right.inner + right.outer - before.inner - before.outer) / 2
            distance_px = abs(left.inner + left.outer - right.inner - right.outer) / 2
            if moved_px > _MOST_SPEED * distance_px * step_s:
                return
        self._wait_s = _TURN_S
        gap = max(right.gap, left.gap)
        rate = _GAP_RISE if gap > self._usual_gap else _GAP_FALL
        self._usual_gap += (gap - self._usual_gap) * (rate if self._usual_gap else 1)
        if gap < _LEAST_GAP_SHARE * self._usual_gap:
            return
        eyes = [eye_axes(right.inner, right.outer, False), eye_axes(left.inner, left.outer, True)]
        if not self._model.network:
            # Format 1 pools the eyes, and takes as many views in all.
            self._turn = 1 - self._turn
            if (
                self._turn
                and gap >= _FORMAT_1_LEAST_GAP
                and self._read(0, image, eyes, width_px, gap)
            ):
                self.right = self.left = self._albums[0].classes(not step_s)
            return
        for side in (self._turn,) if step_s else (0, 1):
            self._turn = 1 - side
            if not self._read(side, image, eyes[side : side + 1], width_px, gap):
                continue
            if side:
                self.left = self._albums[side].classes(not step_s)
            else:
                self.right = self._albums[side].classes(not step_s)

    def _read(self, side: int, image: Array, eyes: list[Axes], width_px: float, gap: float) -> bool:
        """Puts the view in an album, if it promises more than those there."""
        album, promise = self._albums[side], _promise(image, eyes[0])
        album.forget_narrower(_STALE_GAP_SHARE * self._usual_gap)
        if not promise or not album.wants(promise, width_px):
            self._wait_s = _REST_S
            return False
        seen = [self._model.evidence(image, axes, self._config.rule) for axes in eyes]
        evidence = seen[0] if len(seen) == 1 else Evidence((seen[0].logits + seen[1].logits) / 2)
        # A crease that shows on a lowered lid is there; one that does not may be there too.
        if evidence.is_lid_lowered and EYELIDS[evidence.logits[0].argmax()] is Eyelid.SINGLE:
            self._wait_s = _LOWERED_REST_S
            return False
        album.keep(_View(1 / evidence.blur if evidence.blur else promise, gap, evidence), width_px)
        return True
