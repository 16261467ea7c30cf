"""PERCLOS, the rates of blinks and yawns, and the level of drowsiness that they add up to."""

from collections.abc import Iterable

from livetrack.config import DriverConfig
from livetrack.driver.timing import TOLERANCE_S, Alarms, Spans
from livetrack.results import Event, EventType, Level, Sign

_SIGNS = {
    EventType.MICROSLEEP: Sign.MICROSLEEPS,
    EventType.NOD: Sign.NODS,
    EventType.YAWN: Sign.YAWNS,
}


class Drowsiness:
    """One person's measures over the recent past. It raises `drowsy`."""

    def __init__(self, config: DriverConfig, alarms: Alarms) -> None:
        self._config, self._alarms = config, alarms
        self._blinks, self._yawns = Spans(config.perclos_window_s), Spans(config.perclos_window_s)
        self._signs = {sign: Spans(config.signs_window_s) for sign in _SIGNS.values()}
        self._limits = {
            Sign.MICROSLEEPS: (config.tiring_microsleeps, config.drowsy_microsleeps),
            Sign.NODS: (config.tiring_nods, config.drowsy_nods),
            Sign.YAWNS: (config.tiring_yawns, config.drowsy_yawns),
        }
        self._perclos_is_drowsy = False
        self.perclos: float | None = None
        self.coverage = 0.0
        self.blinks_per_minute: float | None = None
        self.mean_blink_s: float | None = None
        self.yawns_per_minute: float | None = None
        self.level = Level.UNKNOWN
        self.signs: tuple[Sign, ...] = ()

    def count(self, events: Iterable[Event]) -> None:
        """Takes in a frame's events. A microsleep counts when raised, the others when over."""
        for event in events:
            if event.type is EventType.BLINK and event.end_s is not None:
                self._blinks.add(event.start_s, event.end_s, merge=False)
            elif event.type in _SIGNS and event.is_alarm == (event.end_s is None):
                self._signs[_SIGNS[event.type]].add(event.time_s, event.time_s, merge=False)
                if event.type is EventType.YAWN:
                    self._yawns.add(event.time_s, event.time_s, merge=False)

    def measure(self, observed: Spans, shut: Spans) -> None:
        """Brings every measure up to now."""
        config, now_s = self._config, self._alarms.now_s
        observed_s, shut_s = observed.total_s(now_s), shut.total_s(now_s)
        blinking_s, blinks = self._blinks.total_s(now_s), len(self._blinks)
        self._yawns.total_s(now_s)
        self.coverage = min(observed_s / config.perclos_window_s, 1.0)
        enough = observed_s >= config.perclos_min_observed_s - TOLERANCE_S
        self.perclos = min(shut_s / observed_s, 1.0) if enough and observed_s else None
        enough = observed_s >= config.blink_rate_min_observed_s
        self.blinks_per_minute = 60 * blinks / observed_s if enough else None
        self.yawns_per_minute = 60 * len(self._yawns) / observed_s if enough else None
        self.mean_blink_s = blinking_s / blinks if blinks else None
        self._grade(now_s)

    def _grade(self, now_s: float) -> None:
        config, perclos = self._config, self.perclos
        limit = (
            min(config.alert_perclos, config.drowsy_perclos)
            if self._perclos_is_drowsy
            else config.drowsy_perclos
        )
        is_drowsy = self._perclos_is_drowsy = perclos is not None and perclos >= limit
        signs = [Sign.PERCLOS] if is_drowsy or (perclos or -1) >= config.tiring_perclos else []
        for sign, spans in self._signs.items():
            if spans:
                spans.total_s(now_s)
                tiring, drowsy = self._limits[sign]
                is_drowsy |= len(spans) >= drowsy
                signs += [sign] * (len(spans) >= min(tiring, drowsy))
        self.signs = tuple(signs)
        if is_drowsy:
            self.level = Level.DROWSY
            self._alarms.raise_(EventType.DROWSY, now_s)
            return
        self._alarms.end(EventType.DROWSY, now_s)
        is_known = perclos is not None and EventType.NOT_VISIBLE not in self._alarms.raised
        self.level = Level.TIRING if signs else Level.ALERT if is_known else Level.UNKNOWN
