"""The line under the picture: notices, captions, why nothing is seen, and hints."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from livetrack.config import Config
from livetrack.output.overlay import why_not_found
from livetrack.output.pen import AMBER, BLUE, GREY, WHITE, Colour
from livetrack.results import Eyelid, EyeState, Result

_NOTICE_S, _HINT_S = 2.0, 5.0


class Caption(NamedTuple):
    """Words for a span of the source's time."""

    start_s: float
    end_s: float
    text: str


class Message(NamedTuple):
    """`size` is in a pen's units."""

    text: str = ""
    size: float = 10
    colour: Colour = GREY


class Messages:
    """Chooses the one message to show. The hint is given once for each person."""

    def __init__(self, config: Config, captions: Sequence[Caption] = ()) -> None:
        self._least_eye_px, self._captions = config.figure.min_eyelid_width_px, captions
        self._notice, self._notice_until_s = "", 0.0
        self._hinted: int | None = None
        self._hinted_s = 0.0

    def tell(self, notice: str) -> None:
        """Puts the answer to a key before all else, for a moment."""
        self._notice, self._notice_until_s = notice, time.perf_counter() + _NOTICE_S

    def at(self, result: Result) -> Message:
        """The message for a frame."""
        if time.perf_counter() < self._notice_until_s:
            return Message(self._notice, 12, BLUE)
        for start_s, end_s, text in self._captions:
            if start_s <= result.time_s < end_s:
                return Message(text, 16, WHITE)
        if why := why_not_found(result):
            return Message(why, 13, AMBER)
        if not self._is_too_far(result):
            return Message()
        if self._hinted != result.subject:
            self._hinted, self._hinted_s = result.subject, result.time_s
        is_due = 0 <= result.time_s - self._hinted_s < _HINT_S
        return Message("Come closer for the eyelid class" * is_due)

    def _is_too_far(self, result: Result) -> bool:
        seen = [eye for eye in (result.right, result.left) if eye and eye.state is EyeState.OPEN]
        return bool(seen) and all(
            eye.eyelid is Eyelid.UNKNOWN and math.dist(eye.inner, eye.outer) < self._least_eye_px
            for eye in seen
        )
