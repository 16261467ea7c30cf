"""Looking away, by head or by gaze."""

from livetrack.config import DriverConfig
from livetrack.driver.ahead import Ahead
from livetrack.driver.timing import TOLERANCE_S, Alarms, Spans
from livetrack.results import EventType, Reason, Result


class Attention:
    def __init__(self, config: DriverConfig, alarms: Alarms) -> None:
        self._config, self._alarms = config, alarms
        # A person's eyes rest a little off their head's direction, so each has its own road.
        self.head_ahead, self._gaze_ahead = Ahead(config), Ahead(config)
        self._head: complex | None = None
        self._gaze: complex | None = None
        self._gaze_seen_s = self._head_seen_s = self._back_s = float("-inf")
        self._off_since_s: float | None = None
        self._set_when_seen = False
        self._glances = Spans(config.glances_window_s)
        self.away = False
        self.head_down = False

    def set_ahead(self) -> None:
        """Without a face in view, the next direction seen is taken."""
        self._set_when_seen = self._head is None
        if self._head is not None:
            self.head_ahead.set(self._head)
            self._gaze_ahead.set(self._head if self._gaze is None else self._gaze)

    def new_person(self) -> None:
        self._gaze, self._off_since_s, self.away = None, None, False
        self._glances = Spans(self._config.glances_window_s)
        if not self.head_ahead.is_set:
            self.head_ahead, self._gaze_ahead = Ahead(self._config), Ahead(self._config)

    def update(self, result: Result, watched_since_s: float | None) -> None:
        now_s, config = self._alarms.now_s, self._config
        step_s = 0.0 if watched_since_s is None else now_s - watched_since_s
        if watched_since_s is None:
            self._come_back(self._head_seen_s)
        elif self.away and self._off_since_s is not None:
            self._glances.add(self._off_since_s, now_s)
        self._observe(result, step_s)
        if self._head is not None:
            head_off = self._is_off(self._head - self.head_ahead.direction)
            gaze_off = self._gaze is not None and self._is_off(
                self._gaze - self._gaze_ahead.direction
            )
            self._look(head_off or gaze_off, 0.0 if head_off else config.min_glance_s)
        elif EventType.NOT_VISIBLE in self._alarms.raised:
            self._come_back(now_s)
        elif result.reason is Reason.TURNED_AWAY:
            self._look(True, 0.0)
        elif (
            result.reason is not Reason.NO_FACE and now_s - self._head_seen_s > config.bridge_gap_s
        ):
            # A head lost while away is still away, but a dark or dead camera shows nothing.
            self._come_back(self._head_seen_s)
        elif not self.away:
            self._off_since_s = None
        self._judge(now_s)

    def _observe(self, result: Result, step_s: float) -> None:
        now_s = self._alarms.now_s
        self._head = complex(result.head.yaw_deg, result.head.pitch_deg) if result.head else None
        if result.gaze:
            self._gaze, self._gaze_seen_s = (
                complex(result.gaze.yaw_deg, result.gaze.pitch_deg),
                now_s,
            )
            self._gaze_ahead.learn(self._gaze, step_s)
        elif not self.away or now_s - self._gaze_seen_s > self._config.long_closure_s:
            # A look away outlasts a blink, but a blink does not start one.
            self._gaze = None
        self.head_down = False
        if self._head is not None:
            self._head_seen_s = now_s
            if self._set_when_seen:
                self.set_ahead()
            self.head_ahead.learn(self._head, step_s)
            self.head_down = (
                self.head_ahead.direction - self._head
            ).imag > self._config.away_down_deg

    def _is_off(self, offset: complex) -> bool:
        config = self._config
        margin_deg = config.away_margin_deg if self.away else 0.0
        return (
            abs(offset.real) > config.away_yaw_deg - margin_deg
            or -offset.imag > config.away_down_deg - margin_deg
        )

    def _look(self, is_off: bool, least_s: float) -> None:
        now_s = self._alarms.now_s
        if not is_off:
            self._come_back(now_s)
            return
        if self._off_since_s is None:
            self._off_since_s = now_s
        self.away |= now_s - self._off_since_s >= least_s - TOLERANCE_S

    def _come_back(self, time_s: float) -> None:
        if self.away:
            self._back_s = time_s
            self._alarms.end(EventType.DISTRACTION, time_s)
        self.away, self._off_since_s = False, None

    def _judge(self, now_s: float) -> None:
        config, alarms = self._config, self._alarms
        away_s = self._glances.total_s(now_s)
        if self.away and self._off_since_s is not None:
            alarms.raise_after(EventType.DISTRACTION, self._off_since_s, config.distraction_s)
        if EventType.FREQUENT_GLANCES not in alarms.raised:
            if away_s and away_s >= config.glances_s - TOLERANCE_S:
                alarms.raise_(EventType.FREQUENT_GLANCES, self._glances.first_start_s)
        elif not self.away and now_s - self._back_s >= config.glances_clear_s - TOLERANCE_S:
            alarms.end(EventType.FREQUENT_GLANCES, now_s)
            self._glances = Spans(config.glances_window_s)
