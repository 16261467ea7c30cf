"""Gathering one person's eyelid and corner classes over good frames."""

import numpy as np

from livetrack.config import FigureConfig
from livetrack.detection.networks import EyeReading
from livetrack.detection.patches import Pair
from livetrack.figure.classes import CORNERS, EYELIDS, FigureModel, Slits, softmax
from livetrack.figure.slits import corner_slits, eye_patch, lid_slits
from livetrack.images import Array
from livetrack.results import Corner, Eyelid

_SAMPLE_INTERVAL_S = 0.25
_LEAD_TO_CHANGE = 0.2
_LEAST_GAP = 0.07
# Faster than this, in eye distances a second, a crease is smeared.
_MOST_SPEED = 1.5


def slits_of(image: Array, inner: complex, outer: complex, is_left: bool) -> Slits:
    patch = eye_patch(image, inner, outer, is_left)
    return Slits(lid_slits(patch), corner_slits(patch))


class _Verdict:
    """Sums evidence. Its class changes only for a clear lead, and not at all once it has enough."""

    def __init__(self, config: FigureConfig, least_width_px: float) -> None:
        self._config, self.least_width_px = config, least_width_px
        self._sum, self._count = np.zeros(3), 0
        self.index: int | None = None
        self.confidence = 0.0
        self.is_final = False

    def add(self, logits: Array) -> None:
        self._sum += logits
        self._count += 1
        self.is_final = self._count * _SAMPLE_INTERVAL_S >= self._config.gather_s
        shares = softmax(self._sum / self._count)
        best = int(shares.argmax())
        if self.index is None:
            self.index = best if shares[best] >= self._config.min_confidence else None
        elif shares[best] - shares[self.index] > (0 if self.is_final else _LEAD_TO_CHANGE):
            self.index = best
        self.confidence = 0.0 if self.index is None else float(shares[self.index])


class Gatherer:
    def __init__(self, config: FigureConfig, model: FigureModel) -> None:
        self._config, self._model = config, model
        widths_px = (config.min_eyelid_width_px, config.min_corner_width_px)
        self._verdicts = [_Verdict(config, width_px) for width_px in widths_px]
        self._waited_s = _SAMPLE_INTERVAL_S
        self._place: complex | None = None
        self._wants_more = True
        self.right = self.left = (Eyelid.UNKNOWN, Corner.UNKNOWN, 0.0, 0.0)

    def add(self, image: Array, right: EyeReading, left: EyeReading, step_s: float) -> None:
        """Offers a frontal view with both eyes open."""
        if not self._wants_more:
            return
        guess = Pair((right.inner + right.outer) / 2, (left.inner + left.outer) / 2)
        moved_px = 0.0 if self._place is None else abs(guess.middle - self._place)
        self._place = guess.middle
        self._waited_s += step_s
        if (
            self._waited_s < _SAMPLE_INTERVAL_S
            or moved_px > _MOST_SPEED * guess.distance_px * step_s
        ):
            return
        width_px = (abs(right.inner - right.outer) + abs(left.inner - left.outer)) / 2
        wanted = [not one.is_final and width_px >= one.least_width_px for one in self._verdicts]
        if not any(wanted) or max(right.gap, left.gap) < _LEAST_GAP:
            return
        self._waited_s %= _SAMPLE_INTERVAL_S
        eyes = [slits_of(image, eye.inner, eye.outer, eye is left) for eye in (right, left)]
        evidence = self._model.logits(eyes, self._config.rule)
        for verdict, logits, is_wanted in zip(self._verdicts, evidence, wanted, strict=True):
            if is_wanted:
                verdict.add(logits)
        lid, corner = self._verdicts
        self._wants_more = not (lid.is_final and corner.is_final)
        self.right = self.left = (
            Eyelid.UNKNOWN if lid.index is None else EYELIDS[lid.index],
            Corner.UNKNOWN if corner.index is None else CORNERS[corner.index],
            lid.confidence,
            corner.confidence,
        )
