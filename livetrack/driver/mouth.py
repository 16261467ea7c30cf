"""Yawns, and the yawns and laughs that excuse shut lids."""

import math
from dataclasses import dataclass

from livetrack.config import DriverConfig
from livetrack.driver.observation import Observation
from livetrack.driver.timing import TOLERANCE_S, Alarms
from livetrack.results import EventType

# A yawn starts and ends at this share of its threshold: lids shut early in one, and open late.
_FLANK_SHARE = 0.55
# Speech shuts the mouth between syllables, which ends a gape. A yawn outlasts a dip this long.
_LONGEST_DIP_S = 0.3
# A mouth that opens wide and is then covered for good has yawned, if this much of it was seen.
_LEAST_SEEN_SHARE = 0.3
# A sleeper's mouth may look like a smile, but it does not show teeth too.
_LAUGH_OPENNESS, _BROAD_SMILE = 0.12, 0.85
# A mouth that has not moved by this much of late is a set face, and neither yawns nor laughs.
_MOVED_OPENNESS, _MOVED_SMILE = 0.18, 0.3
# A long laugh opens the mouth as far as a modest yawn, so the more smile, the wider a yawn must be.
_PEAK_PER_SMILE = 1.0
# The lids take a moment longer than the mouth.
_EXCUSE_LINGERS_S = 0.3


@dataclass
class _Gape:
    """A spell of an open mouth, which may be a yawn."""

    start_s: float
    open_s: float  # When it was last seen open.
    wide_s: float = 0.0  # Time seen at a yawn's openness, without a smile.
    covered_s: float = 0.0  # Time hidden since it was last seen.
    peak: float = 0.0  # Of its openness.
    smiling_s: float = 0.0  # Time seen, weighed by the smile.
    seen_s: float = 0.0
    is_hanging: bool = False


class MouthWatch:
    """Reports yawns. `excuses` says whether the mouth explains shut lids just now."""

    def __init__(self, config: DriverConfig, alarms: Alarms) -> None:
        self._config, self._alarms = config, alarms
        self._gape: _Gape | None = None
        self._excused_s = self._moved_s = -math.inf
        self._resting: tuple[float, float] | None = None
        self._is_laughing = False
        self.is_yawning = False

    @property
    def excuses(self) -> bool:
        """A yawn or a laugh is going on, or has only just ended."""
        now_s = self._alarms.now_s
        has_moved = now_s - self._moved_s <= self._config.longest_excuse_s
        return has_moved and now_s - self._excused_s <= _EXCUSE_LINGERS_S

    def update(self, seen: Observation, step_s: float, is_asleep: bool) -> None:
        """Takes in a frame. A sleeper's open mouth is no yawn."""
        config, now_s, openness = self._config, self._alarms.now_s, seen.mouth_openness
        gape = self._gape
        if openness is None:
            self._is_laughing = False
            if gape:
                gape.covered_s += step_s
                if gape.covered_s > config.covered_yawn_s or not gape.wide_s or not step_s:
                    self.finish()
        else:
            self._watch_motion(openness, seen.smile)
            shows_teeth = openness > _LAUGH_OPENNESS or seen.smile > _BROAD_SMILE
            self._is_laughing = seen.smile >= config.laugh_above and shows_teeth
            if openness >= _FLANK_SHARE * config.yawn_above:
                gape = self._gape = gape or _Gape(now_s, now_s)
                if openness >= config.yawn_above and not self._is_laughing:
                    gape.wide_s += step_s + gape.covered_s
                gape.peak, gape.seen_s = max(gape.peak, openness), gape.seen_s + step_s
                gape.smiling_s += step_s * seen.smile
                gape.open_s, gape.covered_s = now_s, 0.0
                gape.is_hanging |= is_asleep or now_s - gape.start_s > config.longest_yawn_s
            elif gape and (
                gape.covered_s
                or gape.wide_s < config.yawn_s
                or now_s - gape.open_s > _LONGEST_DIP_S
            ):
                self.finish()
        gape = self._gape
        self.is_yawning = bool(gape and gape.wide_s and not gape.is_hanging)
        if self._is_laughing or (
            gape and self.is_yawning and (gape.covered_s or gape.open_s == now_s)
        ):
            self._excused_s = now_s

    def _watch_motion(self, openness: float, smile: float) -> None:
        was_open, had_smile = self._resting = self._resting or (openness, smile)
        if abs(openness - was_open) > _MOVED_OPENNESS or abs(smile - had_smile) > _MOVED_SMILE:
            self._resting, self._moved_s = (openness, smile), self._alarms.now_s

    def finish(self) -> None:
        """Ends a running gape, and reports it if it was a yawn."""
        gape, self._gape, least_s = self._gape, None, self._config.yawn_s - TOLERANCE_S
        if gape is None or gape.is_hanging:
            return
        # A hand may have hidden the peak.
        was_covered = gape.covered_s or gape.wide_s > gape.seen_s + _LONGEST_DIP_S
        least_peak = self._config.yawn_above if was_covered else self._config.yawn_peak_above
        if gape.peak < least_peak + _PEAK_PER_SMILE * gape.smiling_s / (gape.seen_s or 1.0):
            return
        hidden_s = gape.covered_s if gape.wide_s >= _LEAST_SEEN_SHARE * least_s else 0.0
        if gape.wide_s + hidden_s >= least_s:
            end_s = min(gape.open_s + hidden_s, self._alarms.now_s)
            self._alarms.report(EventType.YAWN, gape.start_s, end_s)
