"""Openness on one eye's own scale from shut to open, learned as it is watched."""

from livetrack.config import EyesConfig
from livetrack.results import EyeState

# Lid gaps, in eye distances.
_USUAL_OPEN_GAP = 0.13
_USUAL_SHUT_GAP = 0.008
_LEAST_OPEN_GAP = 0.07
_MOST_SHUT_GAP = 0.035
_SURELY_OPEN_LOGIT, _SURELY_SHUT_LOGIT = -2.0, 1.5

_PRIOR_WEIGHT_S = 0.1
_WARM_UP_S = 2.0
_RISE_S, _FALL_S, _SHUT_S = 4.0, 30.0, 2.0
_WIDEST_S = 20.0
# Narrower frames are a blink, a squint or a droop, and teach nothing about "open".
_OPEN_ENOUGH = 0.8
# However slow a droop is, "open" never sinks further below the widest that has lasted.
_LOWEST_SHARE_OF_WIDEST = 0.88


class OpennessScale:
    def __init__(self, config: EyesConfig) -> None:
        self._config = config
        self._open_gap, self._shut_gap = _USUAL_OPEN_GAP, _USUAL_SHUT_GAP
        self._widest_gap = 0.0
        self._seen_open_s = 0.0
        self._closed = False

    def read(self, gap: float) -> tuple[float, EyeState]:
        openness = min(max((gap - self._shut_gap) / (self._open_gap - self._shut_gap), 0.0), 1.0)
        limit = self._config.reopened_above if self._closed else self._config.closed_below
        self._closed = openness <= limit
        return openness, EyeState.CLOSED if self._closed else EyeState.OPEN

    def learn(self, gap: float, shut_logit: float, step_s: float) -> None:
        if shut_logit > _SURELY_SHUT_LOGIT:
            target = min(max(gap, 0.0), _MOST_SHUT_GAP)
            self._shut_gap += (target - self._shut_gap) * step_s / (step_s + _SHUT_S)
        elif shut_logit < _SURELY_OPEN_LOGIT:
            self._learn_open(max(gap, _LEAST_OPEN_GAP), step_s)

    def _learn_open(self, gap: float, step_s: float) -> None:
        if self._seen_open_s < _WARM_UP_S:
            self._seen_open_s += step_s
            self._open_gap += (
                (gap - self._open_gap) * step_s / (self._seen_open_s + _PRIOR_WEIGHT_S)
            )
            self._widest_gap = self._open_gap
        elif gap > _OPEN_ENOUGH * self._open_gap:
            lag_s = _RISE_S if gap > self._open_gap else _FALL_S
            moved = self._open_gap + (gap - self._open_gap) * step_s / (step_s + lag_s)
            self._open_gap = max(moved, _LOWEST_SHARE_OF_WIDEST * self._widest_gap)
            self._widest_gap += max(moved - self._widest_gap, 0) * step_s / (step_s + _WIDEST_S)
