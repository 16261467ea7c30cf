"""All that the window shows: the picture with its marks, and around it everything else."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from livetrack.config import Config
from livetrack.figure.classes import FigureModel
from livetrack.images import Array, colour
from livetrack.loop import Step
from livetrack.output import cards, eye_card
from livetrack.output.eye_card import EyeCard
from livetrack.output.messages import Caption, Messages
from livetrack.output.overlay import Placement, alarm_words, draw_alarm_frame, draw_faces
from livetrack.output.pen import BLUE, CARD, FAINT, GREY, INK, RED, WHITE, Pen
from livetrack.output.refresh import Refresh
from livetrack.output.terrain_view import draw_legend, paint_survey
from livetrack.output.trace import Trace
from livetrack.results import Event, Result

# The layout, in a pen's units. A window of another shape gives what it has over to the picture.
_WIDTH, _HEIGHT, _GAP = 1120, 630, 8
_PANEL_WIDTH, _HEAD_HEIGHT, _MESSAGE_HEIGHT, _FOOT_HEIGHT = 336, 48, 52, 82
_GAUGE_HEIGHT, _DROWSINESS_HEIGHT = 112, 90
# Under this, parts would have no pixels. A smaller window shrinks the whole.
_LEAST_UNIT_PX = 0.4
# How often the parts that move are redrawn, and those that only count.
_QUICK_S, _SLOW_S = 0.12, 0.49
_MOST_EVENTS = 40
# Drawing costs by the pixel, so a new window has a pixel for each unit, unless the screen is finer
# than full HD. Of its height, some is left for the title bar and the task bar.
_FULL_HD_WIDTH_PX, _MOST_SHARE = 1920, 0.88


class Look(NamedTuple):
    """What the keys have switched."""

    mirror: bool = False
    terrain: bool = False
    panel: bool = True
    help: bool = False


def window_size(shape: Sequence[int], screen_size: tuple[int, int]) -> tuple[int, int]:
    """A width and height that suit pictures of this shape, and fit the screen."""
    most_width, most_height = 0.98 * screen_size[0], _MOST_SHARE * screen_size[1]
    unit = min(
        max(screen_size[0] / _FULL_HD_WIDTH_PX, 1), most_width / _WIDTH, most_height / _HEIGHT
    )
    picture_height = (_WIDTH - _PANEL_WIDTH - _GAP) * shape[0] / shape[1]
    height = max(picture_height + _HEAD_HEIGHT + _MESSAGE_HEIGHT + _FOOT_HEIGHT + _GAP, _HEIGHT)
    return round(_WIDTH * unit), round(min(height * unit, most_height))


class View:
    """Keeps one canvas, and redraws each part of it only as often as that part needs."""

    def __init__(
        self,
        config: Config,
        figure_model: FigureModel,
        keys: Mapping[str, str],
        captions: Sequence[Caption] = (),
    ) -> None:
        self.look, self.messages = Look(), Messages(config, captions)
        self._driver, self._figure_model, self._keys = config.driver, figure_model, keys
        self._trace = Trace(config.eyes.closed_below)
        self._events: deque[Event] = deque(maxlen=_MOST_EVENTS)
        self._shape: tuple[int, ...] = (720, 1280)
        self._laid_out_for: object = None

    def note(self, result: Result) -> None:
        """Adds a frame to the trace, whether or not it is drawn."""
        self._trace.note(result)

    def note_events(self, events: Sequence[Event]) -> None:
        """Lists them, the newest first. An alarm's end takes the place of its start."""
        for event in events:
            listed = [(one.type, one.end_s) for one in self._events]
            if event.is_alarm and (event.type, None) in listed:
                self._events[listed.index((event.type, None))] = event
            else:
                self._events.appendleft(event)

    def forget(self) -> None:
        """Drops the trace and the events."""
        self._trace.clear()
        self._events.clear()

    def render(
        self,
        step: Step,
        size: tuple[int, int],
        title: str = "",
        status: str = "",
        progress: float | None = None,
        is_exact: bool = False,
    ) -> Array:
        """The BGR canvas, which the next call draws over. With `is_exact`, no part lags."""
        if step.frame.image is not None:
            self._shape = step.frame.image.shape[:2]
        if self._laid_out_for != (wanted := (size, self._shape, self.look)):
            self._laid_out_for = wanted
            self._lay_out(*size)
        time_s, alarm = step.result.time_s, alarm_words(step.state)
        self._draw_picture(step, bool(alarm))
        if self._head_refresh.is_due(time_s, (alarm, title, status)):
            self._draw_head(alarm, title, status)
        if self._message_refresh.is_due(time_s, message := self.messages.at(step.result)):
            pen = self._message
            pen.fill(INK)
            middle, most_px = complex(pen.width, pen.height) / 2, pen.width - 16 * pen.unit
            pen.text(message.text, middle, message.size, message.colour, "centre", most_px=most_px)
        if self._foot_refresh.is_due(time_s, at_once=is_exact):
            self._draw_foot(progress)
        if self._eyes:
            self._draw_panel(step, is_exact)
        return self._canvas

    def _lay_out(self, width: int, height: int) -> None:
        unit = min(width / _WIDTH, height / _HEIGHT)
        if unit < _LEAST_UNIT_PX:
            width, height = (round(side * _LEAST_UNIT_PX / unit) for side in (width, height))
            unit = _LEAST_UNIT_PX
        self._canvas: Array = np.empty((height, width, 3), np.uint8)
        pen = Pen(self._canvas, unit)
        pen.fill(INK)

        def part(x: float, y: float, across: float, down: float) -> Pen:
            return pen.part(complex(x, y) * unit, complex(across, down) * unit)

        has_panel, bottom = self.look.panel or self.look.help, height / unit - _GAP
        left = width / unit - (_PANEL_WIDTH + _GAP) * has_panel
        foot = bottom - _FOOT_HEIGHT
        self._head = part(0, 0, left, _HEAD_HEIGHT)
        self._message = part(0, foot - _MESSAGE_HEIGHT, left, _MESSAGE_HEIGHT)
        self._foot = part(_GAP, foot, left - _GAP * (2 - has_panel), _FOOT_HEIGHT)
        self._fit_picture(part(0, _HEAD_HEIGHT, left, foot - _MESSAGE_HEIGHT - _HEAD_HEIGHT))
        self._head_refresh, self._message_refresh = Refresh(), Refresh()
        self._foot_refresh, self._gauge_refresh = Refresh(_QUICK_S), Refresh(_QUICK_S)
        self._drowsiness_refresh, self._events_refresh = Refresh(_SLOW_S), Refresh()
        self._eyes: list[EyeCard] = []
        x, y, across = left + _GAP, _GAP, _PANEL_WIDTH - _GAP
        if self.look.help:
            cards.draw_help(part(x, y, across, bottom - y), self._keys)
        elif has_panel:
            for side in ("right", "left"):
                card = part(x, y, across, eye_card.HEIGHT)
                self._eyes.append(EyeCard(card, side, self._figure_model))
                y += eye_card.HEIGHT + _GAP
            half = (across - _GAP) / 2
            self._gaze = part(x, y, half, _GAUGE_HEIGHT)
            self._mouth = part(x + half + _GAP, y, half, _GAUGE_HEIGHT)
            y += _GAUGE_HEIGHT + _GAP
            self._drowsiness = part(x, y, across, _DROWSINESS_HEIGHT)
            y += _DROWSINESS_HEIGHT + _GAP
            self._listing = part(x, y, across, bottom - y)

    def _fit_picture(self, stage: Pen) -> None:
        height, width = self._shape
        scale = min(stage.width / width, stage.height / height)
        size = complex(max(round(width * scale), 1), max(round(height * scale), 1))
        spare = complex(stage.width, stage.height) - size
        self._picture = stage.part(complex(spare.real // 2, spare.imag // 2), size)
        self._place = Placement(scale, self._picture.width if self.look.mirror else None)

    def _draw_picture(self, step: Step, is_alarm: bool) -> None:
        pen, image = self._picture, step.frame.image
        size = pen.width, pen.height
        if image is None:
            pen.fill((0, 0, 0))
        elif image.ndim == 2:
            pen.paste(0, colour(cv2.resize(image, size)))
        else:
            cv2.resize(image, size, pen.canvas)
        if self.look.mirror:
            cv2.flip(pen.canvas, 1, pen.canvas)
        for match in step.matches if self.look.terrain else ():
            paint_survey(pen, self._place, match)
        draw_faces(pen, self._place, step.result)
        if is_alarm:
            draw_alarm_frame(pen)

    def _draw_head(self, alarm: str, title: str, status: str) -> None:
        pen = self._head
        pen.fill(RED if alarm else INK)
        at = complex(16 * pen.unit, pen.height / 2)
        right = pen.width - at.conjugate()
        used_px = pen.text(status, right, 9, WHITE if alarm else GREY, "right")
        room = pen.part(0, complex(right.real - used_px - 12 * pen.unit, pen.height))
        room.text(alarm or title, at, 22 if alarm else 12, most_px=room.width - at.real)

    def _draw_foot(self, progress: float | None) -> None:
        pen = self._foot
        pen.fill(CARD)
        if progress is not None:
            pen.panel(0, complex(pen.width, 3 * pen.unit), FAINT, 1)
            pen.panel(0, complex(pen.width * progress, 3 * pen.unit), BLUE, 1)
        if self.look.terrain:
            draw_legend(pen, complex(6, 11) * pen.unit, rows=3)
        else:
            self._trace.draw(pen.part(3j * pen.unit, complex(pen.width, pen.height)))

    def _draw_panel(self, step: Step, is_exact: bool) -> None:
        result, state, time_s = step.result, step.state, step.result.time_s
        for card in self._eyes:
            card.draw(step, self._place, is_exact)
        if self._gauge_refresh.is_due(time_s, (state.away, result.found), is_exact):
            cards.draw_gaze(self._gaze, result, state, self._driver, self._place.side)
            cards.draw_mouth(self._mouth, result.mouth, self._driver)
        if self._drowsiness_refresh.is_due(time_s, state.level, is_exact):
            cards.draw_drowsiness(self._drowsiness, state, self._driver)
        if self._events_refresh.is_due(time_s, tuple(self._events)):
            cards.draw_events(self._listing, self._events)
