"""The hand-over of a live source's newest picture, from its reader thread to the loop."""

import threading
from typing import NamedTuple

import numpy as np

from livetrack.capture.scheduling import Scheduler
from livetrack.images import Array

# A stream's timestamps are believed unless they leap this far ahead of the wall clock.
_LONGEST_LEAP_S = 10.0
# A lit frame of a pulsed infrared camera is at least this many times as bright as the others,
_PULSE_CONTRAST = 3.0
# and the next one comes within this time: every third frame at 15 fps.
_PULSE_PERIOD_S = 0.25
# HLS starts three segments back, and may be this far ahead of a player ever after.
_LONGEST_LEAD_S = 30.0


class Picture(NamedTuple):
    """A live picture with its time since the source opened."""

    image: Array
    time_s: float
    number: int  # How many came before it.
    jpeg: bytes  # What it was decoded from, if we did that.


class Slot:
    """Holds the newest picture until it is taken, and keeps the source's clock.

    A picture is due when a player would show it. That is on arrival, except in a bursty stream,
    whose pictures come early: these wait for room until they are due, so that none is dropped.
    """

    def __init__(self, is_bursty: bool, grace_s: float, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._longest_lead_s = _LONGEST_LEAD_S if is_bursty else 0.0
        self._grace_s = grace_s if is_bursty else 0.0
        self._changed = threading.Condition()
        self._held: Picture | None = None
        self.received, self._time_s = 0, 0.0
        self._due_s = self._scheduler.now_s()
        self.ended = False

    def put(self, image: Array, own_step_s: float | None, jpeg: bytes) -> None:
        """`own_step_s` is the time since the picture before, by the source's own timestamps."""
        with self._changed:
            now_s = self._scheduler.now_s()
            step_s = max(now_s - self._due_s, 0.0)
            if own_step_s is not None and 0 < own_step_s < step_s + _LONGEST_LEAP_S:
                step_s = own_step_s
            self._time_s += step_s
            self._due_s = min(max(self._due_s + step_s, now_s), now_s + self._longest_lead_s)
            picture = Picture(image, self._time_s, self.received, jpeg)
            self.received += 1
            patience_s = self._due_s - now_s + self._grace_s
            self._scheduler.wait_for(
                self._changed, lambda: self._held is None or self.ended, patience_s
            )
            if not (self._held and _is_lit_beside(self._held, picture)):
                self._held = picture
            self._changed.notify_all()

    def take(self, timeout_s: float) -> Picture | None:
        """The picture that is held, or the next one, or None if none comes in time."""
        with self._changed:
            self._scheduler.wait_for(self._changed, lambda: self._held or self.ended, timeout_s)
            picture, self._held = self._held, None
            self._changed.notify_all()
            return picture

    def end(self) -> None:
        """No more pictures will come."""
        with self._changed:
            self.ended = True
            self._changed.notify_all()

    def silence(self) -> tuple[float, float]:
        """How long ago the newest picture was due, and the source's time now."""
        with self._changed:
            silent_s = self._scheduler.now_s() - self._due_s
            return silent_s, self._time_s + silent_s


def _is_lit_beside(held: Picture, newer: Picture) -> bool:
    """Under pulsed light, a slow consumer could otherwise be left with the dark frames alone."""
    if newer.time_s - held.time_s > _PULSE_PERIOD_S:
        return False
    held_mean, newer_mean = (np.mean(one.image[::16, ::16]) for one in (held, newer))
    return bool(held_mean > _PULSE_CONTRAST * newer_mean)
