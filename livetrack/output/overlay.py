"""What is drawn on the picture: the eyes, their class, the region, the measures and alarms."""

import cmath
import math
from dataclasses import dataclass

import cv2
import numpy as np

from livetrack.images import Array, checked, colour
from livetrack.output.pen import AMBER, BLUE, GREEN, GREY, RED, WHITE, Colour, Pen
from livetrack.results import (
    DriverState,
    EventType,
    Eye,
    EyeState,
    Gaze,
    Mouth,
    Reason,
    Region,
    Result,
)

STATE_COLOURS = {EyeState.OPEN: GREEN, EyeState.CLOSED: AMBER, EyeState.UNKNOWN: GREY}
BAR_HEIGHT = 56
_ACROSS = np.cos(np.linspace(0, np.pi, 13))
_RING = np.exp(2j * np.pi * np.linspace(0, 1, 21))
# The four corners of a box from 0 to 1 + i.
_BRACKETS = 0.5 + 0.5j + np.outer(1j ** np.arange(4), [0.36 + 0.5j, 0.5 + 0.5j, 0.5 + 0.36j])
_WHY = {
    Reason.NO_FACE: "No face in view",
    Reason.TURNED_AWAY: "The head is turned away",
    Reason.TOO_DARK: "Too dark to see",
    Reason.NO_CONTRAST: "The picture is blank: is the lens covered?",
    Reason.NO_SIGNAL: "No picture from the source",
}
# The most urgent first.
_BANNERS = {
    EventType.UNRESPONSIVE: "UNRESPONSIVE",
    EventType.SLEEP: "ASLEEP: WAKE UP",
    EventType.MICROSLEEP: "MICROSLEEP",
    EventType.DISTRACTION: "EYES ON THE ROAD",
    EventType.DROWSY: "DROWSY",
    EventType.FREQUENT_GLANCES: "TOO MANY GLANCES",
    EventType.NOT_VISIBLE: "CANNOT SEE THE EYES",
}


@dataclass(frozen=True)
class Placement:
    """Where the image's points fall on a canvas that may be scaled and mirrored."""

    scale: float = 1.0
    mirror_width_px: int | None = None

    @property
    def side(self) -> int:
        """-1 in a mirror, else 1."""
        return 1 if self.mirror_width_px is None else -1

    def __call__(self, x: float, y: float) -> complex:
        """The point on the canvas."""
        x, y = (x + 0.5) * self.scale - 0.5, (y + 0.5) * self.scale - 0.5
        return complex(x if self.mirror_width_px is None else self.mirror_width_px - 1 - x, y)


def draw(image: Array, result: Result, state: DriverState | None = None) -> Array:
    """A BGR copy of the image with the overlay on it."""
    pen = Pen(colour(checked(image)).copy())
    draw_faces(pen, Placement(), result)
    words = why_not_found(result) or _class_words(result)
    bottom = pen.height - BAR_HEIGHT * pen.unit * bool(state)
    if words:
        pen.text(words, complex(14 * pen.unit, bottom - 18 * pen.unit), 11, backed=True)
    if state:
        _measures(pen, result, state)
    if state and (alarm := alarm_words(state)):
        height = 44 * pen.unit
        pen.panel(0, complex(pen.width, height), RED, 0.9)
        pen.text(alarm, complex(pen.width, height) / 2, 22, align="centre")
        draw_alarm_frame(pen)
    return pen.canvas


def why_not_found(result: Result) -> str:
    """In words; empty if the subject was found."""
    reason = result.reason or Reason.NO_FACE
    is_absent = result.others and reason is Reason.NO_FACE
    return "" if result.found else "The subject is not in view" if is_absent else _WHY[reason]


def alarm_words(state: DriverState) -> str:
    """The most urgent alarm; empty if none is raised."""
    return next((text for kind, text in _BANNERS.items() if kind in state.alarms), "")


def draw_alarm_frame(pen: Pen) -> None:
    """A red edge around the canvas."""
    cv2.rectangle(pen.canvas, (0, 0), (pen.width - 1, pen.height - 1), RED, round(8 * pen.unit))


def draw_faces(pen: Pen, place: Placement, result: Result) -> None:
    """Marks every reported face. Where there are several, each is named."""
    for face in result.others:
        _face(pen, place, face, GREY, f"face {face.subject}")
    _face(pen, place, result, BLUE, f"SUBJECT {result.subject}" if result.others else "")


def _face(pen: Pen, place: Placement, face: Result, tint: Colour, name: str) -> None:
    if not (face.right and face.left):
        return
    eyes = face.right, face.left
    right, left = (place(eye.x, eye.y) for eye in eyes)
    # An eye is half as wide as the two are apart, and stays so in profile.
    size_px = max(
        abs(left - right), *(2 * abs(place(*eye.inner) - place(*eye.outer)) for eye in eyes)
    )
    if face.region:
        _region(pen, place, face.region, tint)
    for eye in eyes:
        _eye(pen, place, eye)
    if face.mouth:
        roll = cmath.rect(1, place.side * math.radians(face.head.roll_deg if face.head else 0))
        lips = size_px * roll * lip_outline(face.mouth)
        pen.lines(place(face.mouth.x, face.mouth.y) + lips, tint, closed=True)
    middle = (right + left) / 2
    if face.gaze:
        _gaze_arrow(pen, middle - 0.3j * size_px, face.gaze, place.side * 1.6 * size_px)
    if name:
        # Under the chin, or else over the head.
        below, above = middle + 1j * (2.1 * size_px + 12 * pen.unit), middle - 1.9j * size_px
        at = below if below.imag < pen.height - 12 * pen.unit else above
        pen.text(name, complex(at.real, max(at.imag, 12 * pen.unit)), 10, tint, "centre", True)


def lip_outline(mouth: Mouth) -> Array:
    """In eye distances: lips as far apart as the mouth is open, whose corners rise in a smile."""
    lips = _ACROSS * (0.3 + 0.14 * mouth.smile) + 0.11j * mouth.smile * (0.2 - _ACROSS**2)
    gap = 0.3j * min(mouth.openness, 1.2) * np.sqrt(1 - _ACROSS**2)
    return np.concatenate((lips - gap, (lips + gap)[::-1]))


def _gaze_arrow(pen: Pen, start: complex, gaze: Gaze, length_px: float) -> None:
    """A negative length mirrors it. A look into the lens is a ring."""
    across, down = (math.sin(math.radians(deg)) for deg in (gaze.yaw_deg, -gaze.pitch_deg))
    shaft = complex(across * length_px, down * abs(length_px))
    if abs(shaft) < 14 * pen.unit:
        pen.circle(start + shaft, 3 * pen.unit, AMBER)
        return
    tip, barb = start + shaft, shaft / abs(shaft) * 7 * pen.unit
    pen.lines([start, tip, tip - barb * (1 + 0.5j), tip, tip - barb * (1 - 0.5j)], AMBER)


def _region(pen: Pen, place: Placement, region: Region, tint: Colour) -> None:
    start = place(region.x, region.y)
    size = place(region.x + region.width - 1, region.y + region.height - 1) - start
    pen.strokes(start + _BRACKETS.real * size.real + 1j * _BRACKETS.imag * size.imag, tint)


def _eye(pen: Pen, place: Placement, eye: Eye) -> None:
    inner, outer, centre = place(*eye.inner), place(*eye.outer), place(eye.x, eye.y)
    tint, width_px = STATE_COLOURS[eye.state], abs(outer - inner)
    if eye.state is EyeState.UNKNOWN:
        pen.text("?", centre, 14, WHITE, "centre", backed=True)
        return
    if eye.state is EyeState.OPEN:
        # A ring around the iris, a speck in its middle, and a tick that points at each corner.
        reach = 0.12 * (outer - inner)
        ticks = [inner, inner - reach], [outer, outer + reach], [centre - 0.5, centre + 0.5]
        pen.strokes([centre + 0.24 * width_px * _RING, *ticks], tint)
    else:
        pen.lines([inner, centre, outer], tint)


def _class_words(result: Result) -> str:
    eyes = result.right, result.left
    seen = [eye for eye in eyes if eye and eye.state is not EyeState.UNKNOWN]
    words = []
    for part in ("eyelid", "corner"):
        known = {getattr(eye, part): getattr(eye, f"{part}_confidence") for eye in seen}
        known.pop("unknown", None)
        if known:
            words.append(
                f"{part}: " + " / ".join(f"{name} {sure:.0%}" for name, sure in known.items())
            )
    return "   ".join(words) if seen else "The eyes are hidden"


def _measures(pen: Pen, result: Result, state: DriverState) -> None:
    unit, head, rate = pen.unit, result.head, state.blinks_per_minute
    top = 1j * (pen.height - BAR_HEIGHT * unit)
    pen.panel(top, complex(pen.width, BAR_HEIGHT * unit + 1))
    perclos = "not yet" if state.perclos is None else f"{state.perclos:.0%}"
    direction = f"{head.yaw_deg:+z.0f} / {head.pitch_deg:+z.0f}" if head else "-"
    cells = (
        (14, "PERCLOS", perclos, GREY if state.perclos is None else WHITE),
        (134, "BLINKS / MIN", "-" if rate is None else f"{rate:.0f}", WHITE),
        (
            296,
            "LOOKING AWAY" if state.away else "YAW / PITCH",
            direction,
            AMBER if state.away else WHITE,
        ),
    )
    for x, title, value, tint in cells:
        pen.text(title, top + complex(x, 15) * unit, 8, GREY)
        pen.text(value, top + complex(x, 37) * unit, 14, tint)
    dial = top + complex(264, BAR_HEIGHT / 2) * unit
    pen.circle(dial, 20 * unit, GREY)
    if head:
        yaw_deg, pitch_deg = (
            head.yaw_deg - state.ahead.yaw_deg,
            head.pitch_deg - state.ahead.pitch_deg,
        )
        offset = complex(yaw_deg, -pitch_deg) / 40
        tip = dial + 20 * unit * offset / max(abs(offset), 1)
        pen.lines([dial, tip], GREY)
        pen.circle(tip, 4 * unit, AMBER if state.away else GREEN, filled=True)
