"""What is drawn on the picture: the eyes, their class, the region, the measures and alarms."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from livetrack.config import Config
from livetrack.images import Array, checked, colour
from livetrack.output.pen import AMBER, BLUE, GREEN, GREY, RED, WHITE, Pen
from livetrack.results import (
    Corner,
    DriverState,
    EventType,
    Eye,
    Eyelid,
    EyeState,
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

    def __call__(self, x: float, y: float) -> complex:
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
    if result.left and result.right and result.region:
        _region(pen, place, result.region)
    if result.left and result.right:
        for eye in (result.left, result.right):
            _eye(pen, place, eye)
        _caption(pen, place, result, (result.left, result.right), config)
    else:
        why = _WHY[result.reason or Reason.NO_FACE]
        pen.text(why, complex(pen.width, pen.height) / 2, 17, align="centre", backed=True)
    if state:
        _measures(pen, place, result, state)
        _banner(pen, state)


def _region(pen: Pen, place: Placement, region: Region) -> None:
    start = place(region.x, region.y)
    size = place(region.x + region.width - 1, region.y + region.height - 1) - start
    for across, down in np.ndindex(2, 2):
        corner = start + complex(across * size.real, down * size.imag)
        arms = size.real * (0.14 - 0.28 * across), 1j * size.imag * (0.14 - 0.28 * down)
        pen.lines([corner + arms[0], corner, corner + arms[1]], BLUE)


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


def _caption(
    pen: Pen, place: Placement, result: Result, eyes: tuple[Eye, Eye], config: Config
) -> None:
    seen = [eye for eye in eyes if eye.state is not EyeState.UNKNOWN]
    lines = ["eyes hidden"]
    if seen:
        eye = seen[0]
        too_small = math.dist(eye.inner, eye.outer) < config.figure.min_eyelid_width_px
        lines = ["come closer for the eyelid class" if too_small else "eyelid: not sure"]
        if eye.eyelid is not Eyelid.UNKNOWN:
            lines = [f"eyelid: {eye.eyelid} {eye.eyelid_confidence:.0%}"]
        if eye.corner is not Corner.UNKNOWN:
            lines.append(f"corner: {eye.corner} {eye.corner_confidence:.0%}")
    left, right = (place(eye.x, eye.y) for eye in eyes)
    at = (left + right) / 2 - 1j * (0.9 * abs(left - right) + 16 * pen.unit)
    at = complex(at.real, max(at.imag, 16 * pen.unit))
    pen.text("   ".join(lines), at, 12, align="centre", backed=True)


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
        side = (place(1, 0) - place(0, 0)).real / place.scale
        yaw_deg, pitch_deg = (
            head.yaw_deg - state.ahead.yaw_deg,
            head.pitch_deg - state.ahead.pitch_deg,
        )
        offset = complex(side * yaw_deg, -pitch_deg) / 40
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
