"""The page of one recording, which answers "was that alarm right?"."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import lru_cache
from typing import NamedTuple

from livetrack.capture.table import is_honoured
from livetrack.config import Config
from livetrack.config_section import meaning_of
from livetrack.loop import Output, Step
from livetrack.output.report.rendering import render
from livetrack.output.report.series import Series
from livetrack.output.report.thumbnails import MOST_STRIPS, Thumbnails
from livetrack.results import Event, EventType
from livetrack.summary import Summary

# A browser lays out this many rows at once. The timeline has every event.
_MOST_ALARMS, _MOST_OTHER_EVENTS = MOST_STRIPS, 500
# The settings that decide most directly whether each alarm is raised.
_RULES = {
    EventType.MICROSLEEP: ("microsleep_s",),
    EventType.SLEEP: ("sleep_s",),
    EventType.UNRESPONSIVE: ("unresponsive_s", "no_return_s"),
    EventType.DISTRACTION: ("distraction_s",),
    EventType.FREQUENT_GLANCES: ("glances_s", "glances_window_s"),
    EventType.DROWSY: ("drowsy_perclos", "drowsy_microsleeps", "drowsy_nods", "drowsy_yawns"),
    EventType.NOT_VISIBLE: ("not_visible_s",),
}


class _Setting(NamedTuple):
    name: str
    value: str
    default: str
    meaning: str


class Report(Output):
    """Gathers a run. No picture is kept unless `with_thumbnails`."""

    def __init__(self, config: Config, with_thumbnails: bool = False) -> None:
        self._config, self._series = config, Series()
        self._thumbnails = Thumbnails() if with_thumbnails else None
        self.needs_colour = with_thumbnails
        self._events: list[Event] = []
        self._raised_s: dict[EventType, float] = {}

    def on_step(self, step: Step) -> None:
        """Adds a frame to the timeline."""
        self._series.add(step.result, step.state)
        if self._thumbnails:
            self._thumbnails.add_frame(step.frame.image, step.result)

    def on_events(self, events: Sequence[Event]) -> None:
        """Keeps each event once it is over, an alarm with the time of its raising."""
        for event in events:
            if event.end_s is None:
                self._raised_s[event.type] = event.time_s
            else:
                time_s = self._raised_s.pop(event.type, event.time_s)
                self._events.append(
                    Event(event.type, event.start_s, event.end_s, time_s, event.direction)
                )
            if self._thumbnails:
                self._thumbnails.add_event(event)

    def html(self, name: str, summary: Summary, is_table: bool = False) -> bytes:
        """The page. That of a saved table shows only the settings that a table honours."""
        events = sorted(self._events, key=lambda event: event.start_s)
        alarms = sorted((one for one in events if one.is_alarm), key=lambda one: one.time_s)
        others = [one for one in events if not one.is_alarm and one.type is not EventType.BLINK]
        spans: dict[EventType, list[list[float]]] = {kind: [] for kind in EventType}
        for event in events:
            spans[event.type].append([round(event.start_s, 3), round(event.end_s or 0, 3)])
        limits = asdict(self._config.eyes) | asdict(self._config.driver)
        timeline = self._series.packed(events, self._config.driver) | {
            "events": {kind: own for kind, own in spans.items() if own},
            "limits": limits,
        }
        values = {
            "name": name,
            "summary": summary,
            "timeline": timeline,
            "alarms": alarms[:_MOST_ALARMS],
            "unlisted_alarms": len(alarms[_MOST_ALARMS:]),
            "others": others[:_MOST_OTHER_EVENTS],
            "unlisted_others": len(others[_MOST_OTHER_EVENTS:]),
            "strips": self._thumbnails.strips() if self._thumbnails else {},
            "rules": _RULES,
            "limits": limits,
            "settings": _settings(self._config, is_table),
            "is_table": is_table,
        }
        return render("recording.html", values)


@lru_cache(maxsize=2)
def _settings(config: Config, is_table: bool) -> list[_Setting]:
    def shown(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value)

    return [
        _Setting(
            name,
            shown(getattr(getattr(config, section), setting.name)),
            shown(setting.default),
            meaning_of(setting),
        )
        for section in ("driver", "eyes", "tracking", "detection", "figure", "capture")
        for setting in fields(getattr(config, section))
        if is_honoured(name := f"{section}.{setting.name}") or not is_table
        if section != "capture" or setting.name in ("fps", "rotate_deg")
    ]
