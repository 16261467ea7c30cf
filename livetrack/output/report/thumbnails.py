"""A strip of the face around each alarm, gathered in the same pass as the tracking."""

import base64
import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from livetrack.images import Array
from livetrack.results import Event, EventType, Result

# A strip is about 15 KB.
MOST_STRIPS = 1000
# The least at which open eyes are told from shut at a glance.
_SIDE_PX, _JPEG_QUALITY = 112, 70
# A crop holds the whole head, and the eyes lie a little above its middle. In eye distances.
_SIDE, _UNDER_THE_EYES = 3.0, 0.35
# A head that was lost has moved, so more is shown of where it was.
_WIDER_WHEN_LOST = 1.6
# The memory reaches back past the onset of the slowest alarm, `frequent_glances`.
_EVERY_S, _MEMORY_S = 0.2, 40.0
# Far enough before and after an alarm to show the face at rest.
_MARGIN_S = 0.6


class _Crop(NamedTuple):
    time_s: float
    image: Array


class Strip(NamedTuple):
    """Square pictures side by side, as a JPEG in base 64, and the time of each."""

    jpeg: str
    times_s: list[float]


@dataclass
class _Gathering:
    raised: Event
    wanted_s: list[float]
    crops: dict[float, Array] = field(default_factory=dict)
    is_over: bool = False


class Thumbnails:
    """Remembers the last crops, since an alarm is raised well after its onset."""

    def __init__(self) -> None:
        self._recent: deque[_Crop] = deque(maxlen=round(_MEMORY_S / _EVERY_S))
        self._box: tuple[complex, float] | None = None
        self._gatherings: list[_Gathering] = []
        self._strips: dict[tuple[EventType, float], Strip] = {}

    def add_event(self, event: Event) -> None:
        """Takes an alarm's raising or end, before the frame that issued it."""
        if event.end_s is None and len(self._strips) + len(self._gatherings) < MOST_STRIPS:
            lead_s = np.linspace(event.start_s, event.time_s, 4)[1:].tolist()
            self._gatherings.append(_Gathering(event, [event.start_s - _MARGIN_S, *lead_s]))
        elif event.end_s is not None:
            for one in self._gatherings:
                if one.raised.type is event.type and not one.is_over:
                    middle_s = (one.raised.time_s + event.end_s) / 2
                    one.wanted_s += [middle_s, event.end_s - _EVERY_S, event.end_s + _MARGIN_S]
                    one.is_over = True

    def add_frame(self, image: Array | None, result: Result) -> None:
        """Takes every frame. Few are cropped."""
        now_s = result.time_s
        if (left := result.left) and (right := result.right) and result.head:
            eyes = complex(left.x, left.y), complex(right.x, right.y)
            # A turn brings the eyes together, but the head stays as large.
            turn = max(math.cos(math.radians(result.head.yaw_deg)), 0.6)
            distance_px = abs(eyes[0] - eyes[1]) / turn
            self._box = sum(eyes) / 2 + 1j * _UNDER_THE_EYES * distance_px, _SIDE * distance_px
        due = [one for one in self._gatherings if one.wanted_s and min(one.wanted_s) <= now_s]
        is_stale = not self._recent or now_s - self._recent[-1].time_s >= _EVERY_S
        if image is not None and (due or is_stale):
            self._recent.append(_Crop(now_s, self._crop(image, result.found)))
        for one in due:
            self._pick(one, now_s)

    def strips(self) -> dict[tuple[EventType, float], Strip]:
        """By each alarm's type and the time of its raising. Call it when the input has ended."""
        for one in list(self._gatherings):
            self._pick(one, math.inf)
        return self._strips

    def _crop(self, image: Array, is_found: bool) -> Array:
        height, width = image.shape[:2]
        if self._box:
            centre, side_px = self._box
            side = max(round(side_px * (1 if is_found else _WIDER_WHEN_LOST)), 1)
            left = max(min(round(centre.real - side / 2), width - side), 0)
            top = max(min(round(centre.imag - side / 2), height - side), 0)
            image = image[top : top + side, left : left + side]
        scale = _SIDE_PX / max(image.shape[:2])
        height, width = (max(round(length * scale), 1) for length in image.shape[:2])
        square = np.zeros((_SIDE_PX, _SIDE_PX, 3), np.uint8)
        square[(_SIDE_PX - height) // 2 :, (_SIDE_PX - width) // 2 :][:height, :width] = (
            np.atleast_3d(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA))
        )
        return square

    def _pick(self, one: _Gathering, now_s: float) -> None:
        for at_s in [at_s for at_s in one.wanted_s if at_s <= now_s]:
            one.wanted_s.remove(at_s)
            if self._recent:
                crop = min(self._recent, key=lambda crop: abs(crop.time_s - at_s))
                one.crops[crop.time_s] = crop.image
        if one.is_over and not one.wanted_s:
            self._gatherings = [other for other in self._gatherings if other is not one]
            if times_s := sorted(one.crops):
                row = np.hstack([one.crops[time_s] for time_s in times_s])
                jpeg = cv2.imencode(".jpg", row, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1]
                strip = Strip(base64.b64encode(jpeg.tobytes()).decode(), times_s)
                self._strips[one.raised.type, one.raised.time_s] = strip
