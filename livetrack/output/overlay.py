"""What is drawn on the picture: the eyes, their class, the region, the measures and alarms."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from livetrack.config import Config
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
    canvas = colour(checked(image)).copy()
    draw_overlay(Pen(canvas), Placement(), result, state, Config())
    return canvas


def draw_overlay(
    pen: Pen, place: Placement, result: Result, state: DriverState | None, config: Config
) -> None:
    """Draws every reported face, and the monitor's state if it is given."""
    for face in (*result.others, result):
        if face.left and face.right:
            _face(
                pen,
                place,
                face,
                (face.right, face.left),
                face is result,
                bool(result.others),
                config,
            )
    if not result.found:
        reason = result.reason or Reason.NO_FACE
        absent = result.others and reason is Reason.NO_FACE
        why = "The subject is not in view" if absent else _WHY[reason]
        pen.text(why, complex(pen.width, pen.height) / 2, 17, align="centre", backed=True)
    if state:
        _measures(pen, place, result, state)
        _banner(pen, state)


def _face(
    pen: Pen,
    place: Placement,
    face: Result,
    eyes: tuple[Eye, Eye],
    is_subject: bool,
    is_one_of_many: bool,
    config: Config,
) -> None:
    right, left = (place(eye.x, eye.y) for eye in eyes)
    # An eye is half as wide as the two are apart, and stays so in profile.
    size_px = max(
        abs(left - right), *(2 * abs(place(*eye.inner) - place(*eye.outer)) for eye in eyes)
    )
    if face.region:
        _region(pen, place, face.region, BLUE if is_subject else GREY)
    for eye in eyes:
        _eye(pen, place, eye)
    if face.mouth:
        _mouth(pen, place(face.mouth.x, face.mouth.y), face.mouth, size_px)
    if face.gaze:
        _gaze_arrow(pen, (right + left) / 2, face.gaze, place.side * 1.6 * size_px)
    words = [_class_words(eyes, config)] if is_subject else []
    if is_one_of_many:
        words.insert(0, f"SUBJECT {face.subject}" if is_subject else f"face {face.subject}")
    top = (right + left) / 2 - 1j * (0.9 * size_px + 16 * pen.unit)
    for row, text in enumerate(words):
        y = max(top.imag - 24 * pen.unit * (len(words) - 1), 16 * pen.unit) + 24 * pen.unit * row
        tint = BLUE if text.startswith("SUBJECT") else WHITE
        pen.text(text, complex(top.real, y), 11, tint, "centre", backed=True)


def _mouth(pen: Pen, centre: complex, mouth: Mouth, size_px: float) -> None:
    """Two lips, as far apart as the mouth is open, with corners that rise in a smile."""
    x = np.cos(np.linspace(0, np.pi, 13))
    lips = x * (0.3 + 0.12 * mouth.smile) + 0.12j * mouth.smile * (0.6 - x**2)
    gap = 0.3j * mouth.openness * np.sqrt(1 - x**2)
    pen.lines(centre + size_px * np.concatenate((lips - gap, (lips + gap)[::-1])), WHITE)


def _gaze_arrow(pen: Pen, start: complex, gaze: Gaze, length_px: float) -> None:
    """A negative length mirrors it. A look into the lens is a ring."""
    across, down = (math.sin(math.radians(deg)) for deg in (gaze.yaw_deg, -gaze.pitch_deg))
    shaft = complex(across * length_px, down * abs(length_px))
    if abs(shaft) < 8 * pen.unit:
        pen.circle(start + shaft, 3 * pen.unit, AMBER)
        return
    tip, barb = start + shaft, shaft / abs(shaft) * 7 * pen.unit
    pen.lines([start, tip, tip - barb * (1 + 0.5j), tip, tip - barb * (1 - 0.5j)], AMBER)


def _region(pen: Pen, place: Placement, region: Region, tint: Colour) -> None:
    start = place(region.x, region.y)
    size = place(region.x + region.width - 1, region.y + region.height - 1) - start
    for across, down in np.ndindex(2, 2):
        corner = start + complex(across * size.real, down * size.imag)
        arms = size.real * (0.14 - 0.28 * across), 1j * size.imag * (0.14 - 0.28 * down)
        pen.lines([corner + arms[0], corner, corner + arms[1]], tint)


def _eye(pen: Pen, place: Placement, eye: Eye) -> None:
    inner, outer, centre = place(*eye.inner), place(*eye.outer), place(eye.x, eye.y)
    tint, width_px = STATE_COLOURS[eye.state], abs(outer - inner)
    if eye.state is EyeState.UNKNOWN:
        pen.text("?", centre, 14, WHITE, "centre", backed=True)
        return
    if eye.state is EyeState.OPEN:
        pen.circle(centre, 0.22 * width_px, tint)
        pen.circle(centre, 1.2 * pen.unit, tint, filled=True)
    else:
        pen.lines([inner, centre, outer], tint)
    for corner in (inner, outer):
        pen.circle(corner, 1.8 * pen.unit, tint, filled=True)


def _class_words(eyes: tuple[Eye, Eye], config: Config) -> str:
    seen = [eye for eye in eyes if eye.state is not EyeState.UNKNOWN]
    if not seen:
        return "eyes hidden"
    words = []
    for part in ("eyelid", "corner"):
        known = {getattr(eye, part): getattr(eye, f"{part}_confidence") for eye in seen}
        known.pop("unknown", None)
        if known:
            words.append(
                f"{part}: " + " / ".join(f"{name} {sure:.0%}" for name, sure in known.items())
            )
    too_small = math.dist(seen[0].inner, seen[0].outer) < config.figure.min_eyelid_width_px
    return "   ".join(words) or (
        "come closer for the eyelid class" if too_small else "eyelid: not sure"
    )


def _measures(pen: Pen, place: Placement, result: Result, state: DriverState) -> None:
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
        offset = complex(place.side * yaw_deg, -pitch_deg) / 40
        tip = dial + 20 * unit * offset / max(abs(offset), 1)
        pen.lines([dial, tip], GREY)
        pen.circle(tip, 4 * unit, AMBER if state.away else GREEN, filled=True)


def _banner(pen: Pen, state: DriverState) -> None:
    words = [text for kind, text in _BANNERS.items() if kind in state.alarms]
    if words:
        height = 64 * pen.unit
        pen.panel(0, complex(pen.width, height), RED, 0.9)
        pen.text(words[0], complex(pen.width, height) / 2, 30, align="centre")
        cv2.rectangle(pen.canvas, (0, 0), (pen.width, pen.height), RED, round(12 * pen.unit))
