"""Openness on one eye's own scale from shut to open, learned as it is watched."""

from livetrack.config import EyesConfig
from livetrack.detection.networks import EyeReading
from livetrack.network import probability_of
from livetrack.results import EyeState

# Lid gaps in eye distances: the medians of the training faces, and the bounds of nearly all.
_USUAL_OPEN_GAP = 0.13
_USUAL_SHUT_GAP = 0.008
_LEAST_OPEN_GAP = 0.07
_MOST_SHUT_GAP = 0.035
_SURELY_OPEN_LOGIT, _SURELY_SHUT_LOGIT = -2.0, 1.5

# An eye's own gap soon outweighs the average. After that, "open" rises within seconds and
# sinks only within half a minute, since drowsy lids sink too.
_PRIOR_WEIGHT_S = 0.1
_WARM_UP_S = 2.0
_RISE_S, _FALL_S, _SHUT_S = 4.0, 30.0, 2.0
_WIDEST_S = 20.0
# Narrower frames are a blink, a squint or a droop, and teach nothing about "open".
_OPEN_ENOUGH = 0.8
# However slow a droop is, "open" never sinks further below the widest that has lasted.
_LOWEST_SHARE_OF_WIDEST = 0.88

# A clear eye's log odds of being open grow by about 75 for each eye distance of gap. With half of
# that, the network is torn between a wide eye and a shut one, and the gap is only its better guess.
_LEAST_ODDS_PER_GAP, _EVEN_ODDS_GAP = 38.0, 0.025
# Real eyes are harder than the drawn ones that the odds were fitted to, so those are tempered.
_ODDS_TEMPER = 0.8
# Bowed from the first pitch to the second, low lids come to be a look down as often as a closure.
_BOWED_FROM_DEG, _BOWED_FULLY_DEG, _SHUT_SHARE_WHEN_BOWED = -10.0, -28.0, 0.6
_LOW_LIDS_BELOW = 0.55


def confidence_of(reading: EyeReading, openness: float, state: EyeState, pitch_deg: float) -> float:
    """The chance that the eye is in sight and in this state."""
    shut = probability_of(_ODDS_TEMPER * reading.shut_logit)
    in_sight = probability_of(reading.visible_logit)
    right = shut if state is EyeState.CLOSED else 1 - shut
    if openness > _LOW_LIDS_BELOW or pitch_deg > _BOWED_FROM_DEG:
        return in_sight * right
    bowed = min(max((pitch_deg - _BOWED_FROM_DEG) / (_BOWED_FULLY_DEG - _BOWED_FROM_DEG), 0), 1)
    return in_sight * right * (1 - bowed * (1 - _SHUT_SHARE_WHEN_BOWED))


class OpennessScale:
    """One eye's lid gaps when open and when shut. It starts from an average eye's."""

    def __init__(self, config: EyesConfig) -> None:
        self._config = config
        self.open_gap, self._shut_gap = _USUAL_OPEN_GAP, _USUAL_SHUT_GAP
        self._widest_gap = 0.0
        self._seen_open_s = 0.0
        self._closed = False

    def resolve(self, gap: float, shut_logit: float) -> float:
        """The gap, unless the eye is too faint to tell wide from shut, and was shut just now."""
        is_faint = shut_logit > -_LEAST_ODDS_PER_GAP * (gap - _EVEN_ODDS_GAP)
        return min(gap, self._shut_gap) if self._closed and is_faint else gap

    def read(self, gap: float) -> tuple[float, EyeState]:
        """The openness and the state. Between the two limits, the state stays what it was."""
        openness = min(max((gap - self._shut_gap) / (self.open_gap - self._shut_gap), 0.0), 1.0)
        limit = self._config.reopened_above if self._closed else self._config.closed_below
        self._closed = openness <= limit
        return openness, EyeState.CLOSED if self._closed else EyeState.OPEN

    def learn(self, gap: float, shut_logit: float, step_s: float) -> None:
        """Takes in a frame, if the eye is surely open or surely shut in it."""
        if shut_logit > _SURELY_SHUT_LOGIT:
            target = min(max(gap, 0.0), _MOST_SHUT_GAP)
            self._shut_gap += (target - self._shut_gap) * step_s / (step_s + _SHUT_S)
        elif shut_logit < _SURELY_OPEN_LOGIT:
            self._learn_open(max(gap, _LEAST_OPEN_GAP), step_s)

    def _learn_open(self, gap: float, step_s: float) -> None:
        if self._seen_open_s < _WARM_UP_S:
            self._seen_open_s += step_s
            self.open_gap += (gap - self.open_gap) * step_s / (self._seen_open_s + _PRIOR_WEIGHT_S)
            self._widest_gap = self.open_gap
        elif gap > _OPEN_ENOUGH * self.open_gap:
            lag_s = _RISE_S if gap > self.open_gap else _FALL_S
            moved = self.open_gap + (gap - self.open_gap) * step_s / (step_s + lag_s)
            self.open_gap = max(moved, _LOWEST_SHARE_OF_WIDEST * self._widest_gap)
            self._widest_gap += max(moved - self._widest_gap, 0) * step_s / (step_s + _WIDEST_S)
