"""The side panel's cards on the driver: gaze, mouth, drowsiness and events. Also the help."""

import math
from collections.abc import Iterable, Mapping

from livetrack.config import DriverConfig
from livetrack.output.overlay import lip_outline
from livetrack.output.pen import AMBER, CARD, FAINT, GREEN, GREY, INK, WHITE, Colour, Pen
from livetrack.output.times import clock_text
from livetrack.results import DriverState, Event, Gaze, Head, Level, Mouth, Result

# The red of the banner is too dark for small letters.
_ALARM: Colour = (105, 105, 255)
_LEVEL_COLOURS = {
    Level.UNKNOWN: GREY,
    Level.ALERT: GREEN,
    Level.TIRING: AMBER,
    Level.DROWSY: _ALARM,
}
_MARGIN, _ROW = 10, 20
# The gaze's field reaches this many times as far as the road does.
_FIELD_REACH = 2.0


def _begin(pen: Pen, title: str, value: str = "", tint: Colour = WHITE) -> None:
    pen.fill(CARD)
    pen.text(title, complex(_MARGIN, 13) * pen.unit, 8, GREY)
    if value:
        pen.text(value, pen.width + complex(-_MARGIN, 13) * pen.unit, 10, tint, "right")


def _bar(pen: Pen, y: float, share: float, tint: Colour, limit: float | None = None) -> None:
    unit = pen.unit
    corner, width = complex(_MARGIN * unit, y), pen.width - 2 * _MARGIN * unit
    pen.panel(corner, width + 6j * unit, INK, 1)
    pen.panel(corner, width * min(share, 1) + 6j * unit, tint, 1)
    if limit is not None:
        pen.panel(corner + width * limit - 2j * unit, complex(max(unit, 1), 10 * unit), WHITE, 1)


def draw_gaze(
    pen: Pen, result: Result, state: DriverState, config: DriverConfig, side: int
) -> None:
    """The road as a box, the head as a ring and the gaze as a dot. `side` is -1 in a mirror."""
    tint = AMBER if state.away else GREEN if result.gaze else GREY
    words = "on the road" if result.gaze else "head only" if result.head else "unknown"
    _begin(pen, "GAZE", "away" if state.away else words, tint)
    corner = complex(_MARGIN, 26) * pen.unit
    size = complex(pen.width, pen.height) - corner - _MARGIN * (1 + 1j) * pen.unit
    field = pen.part(corner, size)
    field.fill(INK)
    across_px = size.real / 2 / _FIELD_REACH / config.away_yaw_deg
    down_px = size.imag / 2 / _FIELD_REACH / max(config.away_up_deg, config.away_down_deg)
    start = size / 2 - complex(across_px * config.away_yaw_deg, down_px * config.away_up_deg)
    end = size / 2 + complex(across_px * config.away_yaw_deg, down_px * config.away_down_deg)
    field.panel(start, end - start, FAINT, 1)
    field.text("road", start + complex(3, 7) * pen.unit, 7, GREY)

    def placed(direction: Head | Gaze) -> complex:
        x = size.real / 2 + side * across_px * (direction.yaw_deg - state.ahead.yaw_deg)
        y = size.imag / 2 - down_px * (direction.pitch_deg - state.ahead.pitch_deg)
        edge = 6 * pen.unit
        return complex(min(max(x, edge), size.real - edge), min(max(y, edge), size.imag - edge))

    if result.head:
        field.circle(placed(result.head), 6 * pen.unit, WHITE)
    if result.gaze:
        field.circle(placed(result.gaze), 4 * pen.unit, tint, filled=True)


def draw_mouth(pen: Pen, mouth: Mouth | None, config: DriverConfig) -> None:
    """The lips, and their openness against a yawn's."""
    if mouth is None:
        _begin(pen, "MOUTH", "unknown", GREY)
        _bar(pen, pen.height - 16 * pen.unit, 0, GREY, config.yawn_above)
        return
    is_wide = mouth.openness >= config.yawn_above
    tint = AMBER if is_wide else GREEN
    words = "wide open" if is_wide else "smiling" if mouth.smile >= config.laugh_above else "calm"
    _begin(pen, "MOUTH", words, tint)
    middle = complex(pen.width, pen.height + 4 * pen.unit) / 2
    pen.lines(middle + 80 * pen.unit * lip_outline(mouth), WHITE, closed=True)
    _bar(pen, pen.height - 16 * pen.unit, mouth.openness, tint, config.yawn_above)


def perclos_wait_s(state: DriverState, config: DriverConfig) -> int:
    """For how much longer the eyes must be seen before there is a PERCLOS."""
    observed_s = state.coverage * config.perclos_window_s
    return max(math.ceil(config.perclos_min_observed_s - observed_s), 1)


def draw_drowsiness(pen: Pen, state: DriverState, config: DriverConfig) -> None:
    """The level with its signs, PERCLOS or the wait for it, and the blink rate."""
    unit, tint = pen.unit, _LEVEL_COLOURS[state.level]
    _begin(pen, "DROWSINESS", ", ".join(state.signs), tint)
    pen.text(state.level.capitalize(), complex(_MARGIN, 38) * unit, 16, tint)
    if state.blinks_per_minute is not None:
        words = f"{state.blinks_per_minute:.0f} blinks a minute"
        pen.text(words, pen.width + complex(-_MARGIN, 40) * unit, 9, GREY, "right")
    at = complex(_MARGIN, 62) * unit
    if state.perclos is None:
        wait_s = perclos_wait_s(state, config)
        pen.text(f"PERCLOS is warming up: {wait_s} s left", at, 9, GREY)
        _bar(pen, 74 * unit, 1 - wait_s / config.perclos_min_observed_s, FAINT)
    else:
        pen.text(f"PERCLOS {state.perclos:.0%}", at, 9)
        # The limit stands in the middle.
        _bar(pen, 74 * unit, state.perclos / max(2 * config.drowsy_perclos, 0.01), tint, 0.5)


def draw_events(pen: Pen, events: Iterable[Event]) -> None:
    """As many as fit, in the order given."""
    _begin(pen, "EVENTS")
    unit = pen.unit
    for row, event in zip(range(int((pen.height / unit - 26) / _ROW)), events, strict=False):
        y = 1j * (34 + _ROW * row) * unit
        tint = _ALARM if event.is_alarm else WHITE
        name = f"{event.type.replace('_', ' ')} {event.direction or ''}"
        length = "now" if event.end_s is None else f"{event.end_s - event.start_s:.1f} s"
        pen.text(clock_text(event.start_s, 1), _MARGIN * unit + y, 9, GREY)
        pen.text(name, 76 * unit + y, 10, tint)
        pen.text(length, pen.width - _MARGIN * unit + y, 9, GREY, "right")


def draw_help(pen: Pen, keys: Mapping[str, str]) -> None:
    """Each key beside what it does."""
    _begin(pen, "KEYS")
    for row, (key, meaning) in enumerate(keys.items()):
        at = complex(84, 44 + 30 * row) * pen.unit
        pen.text(key, at, 10, GREEN, "right")
        pen.text(meaning, at + 14 * pen.unit, 10, most_px=pen.width - 104 * pen.unit)
