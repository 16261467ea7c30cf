"""Searching the frame for faces piece by piece, so that no one frame is slow."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from livetrack.config import Config
from livetrack.detection.matcher import region_around, whole
from livetrack.detection.patches import Axes
from livetrack.detection.search import PYRAMID_STEP
from livetrack.images import Array
from livetrack.results import Reason, Region
from livetrack.tracking.thumbnails import brightness, part_of, thumbnail, why_no_face

# In eye distances of the smallest face that a piece seeks. A piece of this area takes about as
# long as two tracked frames, and pieces overlap by a face and a little more.
_PIECE_AREA, _PIECE_OVERLAP = 230.0, 3.0
# A newcomer who could take over is found within the first; anyone else within the second.
_RIVAL_INTERVAL_S, _BYSTANDER_INTERVAL_S = 1.2, 5.0
# Faces under this share of the subject's size are behind the back seat, and the dearest to seek.
_FAR_BEHIND_SHARE, _FAR_INTERVAL_S = 0.4, 30.0
# For this long after a loss, half of the pieces are searched on every frame.
_EAGER_S = 1.0
# An unchanged piece holds no new face, but a borderline one deserves another try now and then.
_CHANGED_BY, _RETRY_AFTER_INTERVALS, _LEAST_RETRY_S = 8, 5, 2.0
# In eye distances: a third of the area of a face, and how far a head and its hair reach.
_CHANGED_AREA, _OWN_REACH = 1.5, 1.8
# Odd, so that both sides of the mirror get their turn.
_THOROUGH_EVERY = 5
# Infrared laptop cameras light every second or third frame. The others are at least a tenth darker.
_PULSE_FRAMES, _UNLIT_BELOW = 3, 0.9
_TOLERANCE_S = 1e-6


@dataclass
class Piece:
    """A region and a range of face sizes, and what it looked like when it was last searched."""

    region: Region
    sizes_px: tuple[float, float]
    searches: int = 0
    checked_s: float = -math.inf
    searched_s: float = -math.inf
    picture: Array | None = None
    has_changed: bool = False
    # Long shots cost as much as the rest of a search, so not every search tries them.
    is_thorough: bool = True

    @property
    def mirrored(self) -> bool:
        """Every other search is, in case the right eye is hidden."""
        return self.searches % 2 == 0


def _pieces(image: Array, least_px: float) -> list[Piece]:
    """The largest faces come first."""
    height, width = image.shape[:2]
    pieces: list[Piece] = []
    # What is left at the end is several small levels, whose calls cost more than their pixels.
    while 4 * width * height > _PIECE_AREA * least_px**2:
        count = math.ceil(width * height / (_PIECE_AREA * least_px**2))
        rows = max(round(math.sqrt(count * height / width)), 1)
        spans = (
            _spans(side_px, parts, _PIECE_OVERLAP * least_px)
            for side_px, parts in ((width, math.ceil(count / rows)), (height, rows))
        )
        sizes_px = (least_px, least_px * PYRAMID_STEP)
        pieces += [Piece(Region(x, y, w, h), sizes_px) for (x, w), (y, h) in product(*spans)]
        least_px *= PYRAMID_STEP
    return [Piece(whole(image), (least_px, math.inf)), *pieces[::-1]]


def _spans(side_px: int, parts: int, overlap_px: float) -> list[tuple[int, int]]:
    length_px = min(math.ceil((side_px + (parts - 1) * overlap_px) / parts), side_px)
    return [(int(start), length_px) for start in np.linspace(0, side_px - length_px, parts)]


class Sweep:
    """Decides which pieces to search on each frame."""

    def __init__(self, config: Config) -> None:
        self._least_px = config.detection.min_eye_distance_px
        self._interval_s = config.tracking.search_interval_s
        self._shape: tuple[int, ...] = ()
        self._pieces: list[Piece] = []
        self._recent_brightness: deque[float] = deque(maxlen=_PULSE_FRAMES)
        self._searched_brightness = math.inf
        self._next_s = self._followed_s = -math.inf
        self.reason = Reason.NO_FACE
        # The thumbnail of a recent frame in which the subject was seen.
        self.with_subject: Array | None = None

    def _fit(self, image: Array) -> bool:
        """Lays the pieces out anew if the image has another size."""
        is_new = image.shape[:2] != self._shape
        if is_new:
            self._shape, self._pieces = image.shape[:2], _pieces(image, self._least_px)
            self._next_s, self.with_subject = -math.inf, None
        return is_new

    def beside(self, image: Array, now_s: float, subject: Axes, has_room: bool) -> list[Piece]:
        """While the subject is followed: at most one piece, the longest overdue.

        If the result `has_room` for another face, every size is sought as often as a rival's.
        """
        self._followed_s = now_s
        if not self._fit(image) and now_s < self._next_s and self.with_subject is not None:
            return []
        self._recent_brightness.clear()
        self._searched_brightness = math.inf
        self.with_subject = thumbnail(image)

        def interval_s(piece: Piece) -> float:
            share = piece.sizes_px[1] / abs(subject.axis)
            if has_room or share > 1:
                return _RIVAL_INTERVAL_S
            return _BYSTANDER_INTERVAL_S if share > _FAR_BEHIND_SHARE else _FAR_INTERVAL_S

        def due_s(piece: Piece) -> float:
            return piece.checked_s + interval_s(piece)

        piece, pieces = min(self._pieces, key=due_s), []
        if due_s(piece) <= now_s:
            # The subject's own head and body are no news.
            head = region_around(subject, _OWN_REACH, image)
            own = part_of(replace(head, height=image.shape[0] - head.y), image)
            pieces = self._changed([piece], self.with_subject, image, now_s, interval_s(piece), own)
        self._next_s = min(*map(due_s, self._pieces), now_s + _RIVAL_INTERVAL_S)
        return pieces

    def without_subject(
        self, image: Array, now_s: float, step_s: float, is_busy: bool
    ) -> list[Piece]:
        """While there is no subject in view: a share of the pieces that keeps to the interval.

        None is given on a frame that `is_busy` with another search.
        """
        is_new, light = self._fit(image), brightness(image)
        recent = self._recent_brightness
        is_unlit = light < _UNLIT_BELOW * max(recent, default=0.0)
        recent.append(light)
        # A picture that has just lit up is as good as a first one.
        is_new |= _UNLIT_BELOW * light > self._searched_brightness + 1
        eager = now_s - self._followed_s <= _EAGER_S
        waited_s = 0.0 if eager or is_new else self._interval_s - _TOLERANCE_S
        due = [piece for piece in self._pieces if now_s - piece.checked_s >= waited_s]
        if not due:
            return []
        small = thumbnail(image)
        self.reason = why_no_face(small)
        if is_unlit or (is_busy and not is_new):
            return []
        self._searched_brightness = light
        share = 1.0 if is_new else max(step_s / self._interval_s, 0.5 * eager)
        due = sorted(due, key=lambda piece: piece.checked_s)[: math.ceil(share * len(self._pieces))]
        return self._changed(due, small, image, now_s, 0.0 if eager else self._interval_s)

    def _changed(
        self,
        pieces: Sequence[Piece],
        small: Array,
        image: Array,
        now_s: float,
        interval_s: float,
        ignored: tuple[slice, slice] = np.s_[:0, :0],
    ) -> list[Piece]:
        """Those in which enough has changed to hold a new face, or that are due for a retry."""
        retry_s = interval_s and max(_RETRY_AFTER_INTERVALS * interval_s, _LEAST_RETRY_S)
        least_change = min(_CHANGED_BY, int(small.max()) // 16)
        pixel_area = image.shape[0] * image.shape[1] / small.size
        changed = []
        for piece in pieces:
            piece.checked_s, piece.is_thorough = now_s, piece.searches % _THOROUGH_EVERY == 0
            if piece.picture is not None and now_s - piece.searched_s < retry_s:
                differs = cv2.absdiff(small, piece.picture) > least_change
                differs[ignored] = False
                area = np.count_nonzero(differs[part_of(piece.region, image)]) * pixel_area
                has_changed = area >= _CHANGED_AREA * piece.sizes_px[0] ** 2
                piece.is_thorough |= has_changed and not piece.has_changed
                # A change gets a second search, in the mirror.
                is_due, piece.has_changed = has_changed or piece.has_changed, has_changed
                if not is_due:
                    continue
            piece.picture, piece.searched_s, piece.searches = small, now_s, piece.searches + 1
            changed.append(piece)
        return changed
