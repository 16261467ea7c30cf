"""Searching the frame for faces piece by piece, so that no one frame is slow."""

import math
from collections import deque
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from livetrack.config import Config
from livetrack.detection.matcher import Effort, Search, bounds, region_around, whole
from livetrack.detection.patches import Location
from livetrack.detection.search import PYRAMID_STEP
from livetrack.images import Array
from livetrack.results import Reason, Region
from livetrack.tracking.subject import CLEARLY_LARGER
from livetrack.tracking.thumbnails import Part, brightness, part_of, thumbnail, why_no_face

# In eye distances of the smallest face that a piece seeks. A piece of this area takes about as
# long as two tracked frames, and pieces overlap by a face and a little more.
_PIECE_AREA, _PIECE_OVERLAP = 230.0, 3.0
# A newcomer who could take over is found within the first; anyone else within the second.
_RIVAL_INTERVAL_S, _BYSTANDER_INTERVAL_S = 1.2, 5.0
# The next piece finds faces from this share of a piece's largest size.
_NEXT_PIECE_FROM = 0.9
# Faces under this share of the subject's size are behind the back seat, and the dearest to seek.
_FAR_BEHIND_SHARE, _FAR_INTERVAL_S = 0.4, 30.0
# For this long after a loss, this share of the pieces is checked on every frame.
_EAGER_S, _EAGER_SHARE = 1.0, 1 / 3
# An unchanged piece holds no new face, but a borderline one deserves another try now and then.
_CHANGED_BY, _RETRY_AFTER_INTERVALS, _LEAST_RETRY_S = 8, 5, 2.0
# In eye distances: a third of the area of a face, and how far a head and its hair reach.
_CHANGED_AREA, _OWN_REACH = 1.5, 1.8
# In eye distances: a face of which only one edge has changed lies within this of the change.
_CHANGE_MARGIN = 1.5
# Long shots cost as much as the rest of a search, so they are tried on a change after this long a
# calm, and otherwise this seldom. It is odd, so that both sides of the mirror get their turn.
_CALM_S, _THOROUGH_EVERY = 1.0, 5
# Infrared laptop cameras light every second or third frame. The others are at least a tenth darker.
_PULSE_FRAMES, _UNLIT_BELOW = 3, 0.9
_TOLERANCE_S = 1e-6
_NOTHING = np.s_[:0, :0]


@dataclass
class _Piece:
    """A region and a range of face sizes, and what it looked like when it was last searched."""

    region: Region
    sizes_px: tuple[float, float]
    searches: int = 0
    checked_s: float = -math.inf
    searched_s: float = -math.inf
    changed_s: float = -math.inf
    picture: Array | None = None
    change: Region | None = None  # Where the last check found one.

    def check(
        self, small: Array, image: Array, now_s: float, retry_s: float, ignored: Part = _NOTHING
    ) -> Search | None:
        """A search of what has changed, or of it all after `retry_s`. `small` is the thumbnail."""
        self.checked_s, earlier = now_s, self.change
        region, is_thorough = self.region, self.searches % _THOROUGH_EVERY == 0
        if self.picture is not None and now_s - self.searched_s < retry_s:
            self.change = self._change(self.picture, small, image, ignored)
            # A change gets a second search, in the mirror.
            if not (changes := [one for one in (earlier, self.change) if one]):
                return None
            region, is_thorough = bounds(changes), is_thorough or now_s - self.changed_s > _CALM_S
            self.changed_s = now_s
        else:
            self.searched_s, self.change = now_s, None
        self.picture, self.searches = small, self.searches + 1
        effort = Effort.THOROUGH if is_thorough else Effort.USUAL
        return Search(region, self.sizes_px, self.searches % 2 == 0, effort)

    def _change(self, before: Array, small: Array, image: Array, ignored: Part) -> Region | None:
        """The part that may hold a new face, if enough has changed for one."""
        differs = cv2.absdiff(small, before) > min(_CHANGED_BY, int(small.max()) // 16)
        differs[ignored] = False
        rows, columns = part = part_of(self.region, image)
        across, down = image.shape[1] / small.shape[1], image.shape[0] / small.shape[0]
        least_px, most_px = self.sizes_px
        if np.count_nonzero(differs[part]) * across * down < _CHANGED_AREA * least_px**2:
            return None
        x, y, width, height = cv2.boundingRect(differs[part].astype(np.uint8))
        own, margin_px = self.region, _CHANGE_MARGIN * most_px
        x, y = x + columns.start, y + rows.start
        left, top = max(x * across - margin_px, own.x), max(y * down - margin_px, own.y)
        right = min((x + width) * across + margin_px, own.x + own.width)
        bottom = min((y + height) * down + margin_px, own.y + own.height)
        return Region(int(left), int(top), int(right - left), int(bottom - top))


def _pieces(image: Array, least_px: float) -> list[_Piece]:
    """The largest faces come first."""
    height, width = image.shape[:2]
    pieces: list[_Piece] = []
    # What is left at the end is several small levels, whose calls cost more than their pixels.
    while 4 * width * height > _PIECE_AREA * least_px**2:
        count = math.ceil(width * height / (_PIECE_AREA * least_px**2))
        rows = max(round(math.sqrt(count * height / width)), 1)
        spans = (
            _spans(side_px, parts, _PIECE_OVERLAP * least_px)
            for side_px, parts in ((width, math.ceil(count / rows)), (height, rows))
        )
        sizes_px = (least_px, least_px * PYRAMID_STEP)
        pieces += [_Piece(Region(x, y, w, h), sizes_px) for (x, w), (y, h) in product(*spans)]
        least_px *= PYRAMID_STEP
    return [_Piece(whole(image), (least_px, math.inf)), *pieces[::-1]]


def _spans(side_px: int, parts: int, overlap_px: float) -> list[tuple[int, int]]:
    length_px = min(math.ceil((side_px + (parts - 1) * overlap_px) / parts), side_px)
    return [(int(start), length_px) for start in np.linspace(0, side_px - length_px, parts)]


class Sweep:
    """Decides which pieces to search on each frame."""

    def __init__(self, config: Config) -> None:
        self._least_px = config.detection.min_eye_distance_px
        self._interval_s = config.tracking.search_interval_s
        self._shape: tuple[int, ...] = ()
        self._pieces: list[_Piece] = []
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

    def beside(self, image: Array, now_s: float, subject: Location, has_room: bool) -> list[Search]:
        """While the subject is followed: at most one search, of the piece longest overdue.

        If the result `has_room` for another face, every size is sought as often as a rival's.
        """
        self._followed_s = now_s
        if not self._fit(image) and now_s < self._next_s and self.with_subject is not None:
            return []
        self._recent_brightness.clear()
        self._searched_brightness = math.inf
        self.with_subject = small = thumbnail(image)

        def interval_s(piece: _Piece) -> float:
            share = piece.sizes_px[1] / subject.size_px
            if has_room or share * _NEXT_PIECE_FROM > CLEARLY_LARGER:
                return _RIVAL_INTERVAL_S
            return _BYSTANDER_INTERVAL_S if share > _FAR_BEHIND_SHARE else _FAR_INTERVAL_S

        def due_s(piece: _Piece) -> float:
            return piece.checked_s + interval_s(piece)

        # The subject's own head and body are no news.
        head = region_around(subject.axes(), _OWN_REACH, image)
        own = part_of(replace(head, height=image.shape[0] - head.y), image)
        search = None
        for piece in sorted(self._pieces, key=due_s):
            if search or due_s(piece) > now_s:
                break
            search = piece.check(small, image, now_s, _retry_s(interval_s(piece)), own)
            # These searches slow a tracked frame, so most pass over faint faces.
            if search and piece.searches % _THOROUGH_EVERY:
                search = search._replace(effort=Effort.USUAL if has_room else Effort.QUICK)
        self._next_s = min(*map(due_s, self._pieces), now_s + _RIVAL_INTERVAL_S)
        return [search] if search else []

    def without_subject(
        self, image: Array, now_s: float, step_s: float, is_busy: bool
    ) -> list[Search]:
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
        share = 1.0 if is_new else max(step_s / self._interval_s, _EAGER_SHARE * eager)
        due = sorted(due, key=lambda piece: piece.checked_s)[: math.ceil(share * len(self._pieces))]
        retry_s = self._interval_s if eager else _retry_s(self._interval_s)
        return [search for piece in due if (search := piece.check(small, image, now_s, retry_s))]


def _retry_s(interval_s: float) -> float:
    return max(_RETRY_AFTER_INTERVALS * interval_s, _LEAST_RETRY_S)
