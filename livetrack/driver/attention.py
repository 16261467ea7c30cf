"""Looking away, by head or by eyes."""

import math
from dataclasses import dataclass

from livetrack.config import DriverConfig
from livetrack.driver.ahead import Ahead
from livetrack.driver.observation import Observation
from livetrack.driver.timing import TOLERANCE_S, Alarms, Spans
from livetrack.results import Direction, EventType, Reason

# Offsets are measured in shares of the limit of "away". Under the first, the driver is back at
# once; between it and the limit, only after this long, since noise would restart a long look.
_SURELY_BACK, _RETURN_S = 0.6, 0.3
# Eyes that stay this near the road excuse a head turned this little past its limit.
_EYES_ON_ROAD, _HEAD_EXCUSED_TO = 0.45, 1.4
# A face lost this far on its way out has gone further. So has one that the tracker calls turned
# away, unless the camera sits so far aside that the road itself is.
_LOST_ON_THE_WAY, _CAMERA_FAR_ASIDE_DEG = 0.7, 30.0
# Eyes on the road rest up to this far from where the head points.
_MOST_REST_DEG = 8.0
_CAUSE = "away"


@dataclass
class _Look:
    """A spell off the road."""

    start_s: float
    is_sure: bool = False  # A move of the eyes alone must last to be believed.
    farthest: float = 0.0
    direction: Direction | None = None
    returning_s: float | None = None
    shut_s: float = 0.0


def _surely_aside_deg(by_own_road: float, by_heads_road: float) -> float:
    """Eyes often start on the lens, so they are aside only if the head's road says so too.

    The more the two differ, the less is known of where the eyes rest.
    """
    nearer = min(by_own_road, by_heads_road, key=abs)
    doubt_deg = min(abs(by_own_road - by_heads_road) / 2, _MOST_REST_DEG, abs(nearer))
    return nearer - math.copysign(doubt_deg, nearer)


class Attention:
    """Reports glances, and raises the alarms for looking away."""

    def __init__(self, config: DriverConfig, alarms: Alarms) -> None:
        self._config, self._alarms = config, alarms
        # A person's eyes rest a little off their head's direction, so each has its own road.
        self.head_ahead, self._gaze_ahead = Ahead(config), Ahead(config)
        self._head: complex | None = None
        self._gaze: complex | None = None
        self._last_offset = 0j
        self._gaze_seen_s = self._head_seen_s = self._back_s = -math.inf
        self._set_when_seen = False
        self._look: _Look | None = None
        self._glances = Spans(config.glances_window_s)

    @property
    def away(self) -> bool:
        """Whether the driver is looking away."""
        return bool(self._look and self._look.is_sure)

    def set_ahead(self) -> None:
        """Without a face in view, the next direction seen is taken."""
        self._set_when_seen = self._head is None
        if self._head is not None:
            self.head_ahead.set(self._head)
            self._gaze_ahead.set(self._head if self._gaze is None else self._gaze)
            self._forget_looks()

    def finish(self) -> None:
        """Ends a running look and all that was summed. Ahead stays: it belongs to the seat."""
        self._come_back(self._alarms.now_s)
        self._forget_looks()
        self._gaze = None

    def update(
        self, seen: Observation, step_s: float, is_shut: bool, is_asleep: bool, is_excused: bool
    ) -> None:
        """Shut eyes look nowhere. A yawn or a laugh excuses a head thrown back, and low lids."""
        now_s, config = self._alarms.now_s, self._config
        if not step_s:
            self._come_back(self._head_seen_s)
        elif (look := self._look) and is_shut:
            look.shut_s += step_s
        elif look and look.is_sure and look.returning_s is None:
            self._glances.add(now_s - step_s, now_s)
        self._observe(seen, 0.0 if is_shut else step_s)
        if is_asleep:
            self._come_back(now_s)
        elif self._head is not None:
            self._judge_direction(self._head, is_excused)
        elif EventType.NOT_VISIBLE in self._alarms.raised:
            self._come_back(now_s)
        elif seen.reason in (Reason.NO_FACE, Reason.TURNED_AWAY):
            self._judge_loss(seen.reason)
        elif now_s - self._head_seen_s > config.bridge_gap_s:
            # A head lost while away is still away, but a dark or dead camera shows nothing.
            self._come_back(self._head_seen_s)
        self._raise(now_s, is_shut)

    def _observe(self, seen: Observation, step_s: float) -> None:
        now_s, self._head, mended = self._alarms.now_s, seen.head, False
        if seen.gaze is not None:
            self._gaze, self._gaze_seen_s = seen.gaze, now_s
            mended = self._gaze_ahead.learn(seen.gaze, step_s)
        elif not self.away or now_s - self._gaze_seen_s > self._config.long_closure_s:
            # A look away outlasts a blink, but a blink does not start one.
            self._gaze = None
        if seen.head is not None:
            self._head_seen_s = now_s
            if self._set_when_seen:
                self.set_ahead()
            mended |= self.head_ahead.learn(seen.head, step_s)
        if mended:
            self._forget_looks()

    def _share(self, offset: complex, level_only: bool = False) -> tuple[float, Direction]:
        """How far off the road, in shares of the limit, and which way."""
        config = self._config
        margin_deg = config.away_margin_deg if self.away else 0.0
        is_up = offset.imag > 0
        limit_deg = config.away_up_deg if is_up else config.away_down_deg
        aside = abs(offset.real) / max(config.away_yaw_deg - margin_deg, TOLERANCE_S)
        upright = abs(offset.imag) / max(limit_deg - margin_deg, TOLERANCE_S)
        if level_only or aside >= upright:
            # The image's right is the driver's left.
            return aside, Direction.LEFT if offset.real > 0 else Direction.RIGHT
        return upright, Direction.UP if is_up else Direction.DOWN

    def _judge_direction(self, head: complex, is_excused: bool) -> None:
        self._last_offset = offset = self.head_ahead.offset(head)
        share, direction = self._share(offset, is_excused and offset.imag > 0)
        by_head = share > 1
        if self._gaze is not None:
            own, from_head = self._gaze_ahead.offset(self._gaze), self._gaze - head + offset
            aside_deg = _surely_aside_deg(own.real, from_head.real)
            by_gaze = self._share(complex(aside_deg, own.imag), is_excused)
            if by_gaze[0] > share or (by_gaze[0] < _EYES_ON_ROAD and share < _HEAD_EXCUSED_TO):
                share, direction = by_gaze
        if share > 1:
            self._look_away(share, direction, by_head)
        elif look := self._look:
            now_s = self._alarms.now_s
            look.returning_s = now_s if look.returning_s is None else look.returning_s
            if share < _SURELY_BACK or not look.is_sure or now_s - look.returning_s >= _RETURN_S:
                self._come_back(now_s)

    def _judge_loss(self, reason: Reason) -> None:
        share, direction = self._share(self._last_offset)
        is_turned = reason is Reason.TURNED_AWAY and (
            share > _EYES_ON_ROAD or abs(self.head_ahead.direction) < _CAMERA_FAR_ASIDE_DEG
        )
        if is_turned or share > _LOST_ON_THE_WAY:
            self._look_away(share, direction, True)
        elif self._look and (self._look.returning_s is not None or not self._look.is_sure):
            self._come_back(self._head_seen_s)

    def _look_away(self, share: float, direction: Direction, is_sure: bool) -> None:
        now_s = self._alarms.now_s
        look = self._look = self._look or _Look(now_s)
        look.returning_s = None
        if not look.is_sure and (
            is_sure or now_s - look.start_s >= self._config.min_glance_s - TOLERANCE_S
        ):
            look.is_sure = True
            self._glances.add(look.start_s, now_s)
        if share >= look.farthest:
            look.farthest, look.direction = share, direction

    def _come_back(self, time_s: float, was_glance: bool = True) -> None:
        look, self._look = self._look, None
        if look is None or not look.is_sure:
            return
        self._back_s = end_s = time_s if look.returning_s is None else look.returning_s
        self._alarms.end(EventType.DISTRACTION, end_s)
        self._alarms.end(EventType.UNRESPONSIVE, end_s, _CAUSE)
        lasted_s = end_s - look.start_s + TOLERANCE_S
        # Eyes count as shut only after a blink's length, so that is added.
        shut_s = look.shut_s and look.shut_s + self._config.long_closure_s
        if was_glance and lasted_s >= self._config.min_glance_s and shut_s < lasted_s / 2:
            self._alarms.report(EventType.GLANCE, look.start_s, end_s, look.direction)

    def _forget_looks(self) -> None:
        """What was taken for looks away may have been the road."""
        self._come_back(self._alarms.now_s, was_glance=False)
        self._alarms.end(EventType.FREQUENT_GLANCES, self._alarms.now_s)
        self._glances = Spans(self._config.glances_window_s)

    def _raise(self, now_s: float, is_shut: bool) -> None:
        config, alarms, look = self._config, self._alarms, self._look
        away_s = self._glances.total_s(now_s)
        if look and look.is_sure and look.returning_s is None and not is_shut:
            alarms.raise_after(EventType.DISTRACTION, look.start_s, config.distraction_s)
            longest_s = config.distraction_s + config.no_return_s
            alarms.raise_after(EventType.UNRESPONSIVE, look.start_s, longest_s, _CAUSE)
        if EventType.FREQUENT_GLANCES not in alarms.raised:
            if away_s and away_s >= config.glances_s - TOLERANCE_S:
                alarms.raise_(EventType.FREQUENT_GLANCES, self._glances.first_start_s)
        elif not self.away and now_s - self._back_s >= config.glances_clear_s - TOLERANCE_S:
            alarms.end(EventType.FREQUENT_GLANCES, now_s)
            self._glances = Spans(config.glances_window_s)
