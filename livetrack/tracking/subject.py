"""Which of the tracks is the subject."""

import logging
from collections.abc import Sequence

from livetrack.config import Seat, TrackingConfig
from livetrack.detection.matcher import Match, region_around
from livetrack.images import Array
from livetrack.tracking.thumbnails import correlation, part_of, thumbnail
from livetrack.tracking.track import Track

_log = logging.getLogger("livetrack")

_HALVES = {"auto": (0, 0, 1, 1), "left": (0, 0, 0.5, 1), "right": (0.5, 0, 0.5, 1)}
# Adults' eye distances differ by less than this, so it takes a nearer seat to be clearly larger.
CLEARLY_LARGER = 1.2
# A false find, or a face that only passes, does not last this long.
_PROBATION_S = 0.4
# Someone who leans in and is gone this soon gives the role back to one who had it twice as long.
_LONGEST_VISIT_S = 3.0
# Behind sunglasses, a newcomer must be this surely a face (99.9%).
_SURE_LOGIT = 7.0
# In the subject's place is within this many eye distances of it, and this factor of its size.
_PLACE_WITHIN, _PLACE_SIZE_RATIO = 1.0, 1.35
# Correlations of thumbnails over which a head was there before, and the whole scene is the same.
_SAME_HEAD_ABOVE, _SAME_SCENE_ABOVE = 0.5, 0.8
# In the subject's eye distances: how far a head reaches, and the size of a face one seat back.
_HEAD_REACH, _BACK_SEAT_SIZE = 1.5, 0.65


def is_in_seat(point: complex, seat: Seat, image: Array) -> bool:
    """Whether a point of the image lies in the seat. `auto` is the whole image."""
    x, y, width, height = _HALVES[seat] if isinstance(seat, str) else seat
    across, down = (point.real + 0.5) / image.shape[1], (point.imag + 0.5) / image.shape[0]
    return seat == "auto" or (x <= across <= x + width and y <= down <= y + height)


class SubjectPolicy:
    """The subject keeps the role, in view or not, until another face has a claim that lasts."""

    def __init__(self, config: TrackingConfig) -> None:
        self._config = config
        self.subject: Track | None = None
        self._is_users_choice = self._has_told = False
        self._bystanders: set[Track] = set()
        self._claims_since_s: dict[Track, float] = {}
        self._ousted: Track | None = None
        self._chosen_s = self._visit_s = 0.0

    def choose(self, tracks: Sequence[Track], image: Array, now_s: float) -> Track | None:
        """The subject, which may be out of view."""
        subject = self.subject
        if len(tracks) == 1 and tracks[0] is subject:
            return subject
        others = [track for track in tracks if track.is_visible and track is not subject]
        if subject and subject.is_visible:
            self._bystanders = {one for one in tracks if one in self._bystanders}.union(others)
            if others and not self._has_told:
                self._tell(subject, others, image, now_s)
        claims = [track for track in others if self._has_claim(track, image, now_s)]
        self._claims_since_s = {track: self._claims_since_s.get(track, now_s) for track in claims}
        lasting = [
            track
            for track, since_s in self._claims_since_s.items()
            if track.seen_s == now_s and (subject is None or now_s - since_s >= _PROBATION_S)
        ]
        if lasting:
            self._hand_over(max(lasting, key=lambda track: track.typical_size_px), False)
        return self.subject

    def _has_claim(self, track: Track, image: Array, now_s: float) -> bool:
        subject, location = self.subject, track.match.location
        if not self._is_seated(location.middle, image):
            return False
        if subject is None or track.person is subject.person:
            return True
        if not self._is_users_choice:
            is_larger = track.typical_size_px > CLEARLY_LARGER * subject.typical_size_px
            if is_larger and (track.match.shows_an_eye or track.match.logit > _SURE_LOGIT):
                return True
            if not self._is_seated(subject.typical_place, image):
                return True
        if subject.is_visible:
            return False
        if track is self._ousted and subject.seen_s - self._chosen_s < self._visit_s:
            return True
        ratio = location.size_px / subject.typical_size_px
        in_place = (
            abs(location.middle - subject.typical_place) < _PLACE_WITHIN * subject.typical_size_px
        )
        if in_place and 1 / _PLACE_SIZE_RATIO < ratio < _PLACE_SIZE_RATIO:
            return True
        waited = now_s - subject.seen_s > self._config.wait_for_subject_s
        return waited and track not in self._bystanders

    def presume(
        self, tracks: Sequence[Track], before: Array | None, image: Array, match: Match
    ) -> Track | None:
        """A new face stands for the lost subject, unless it seems to have been there all along.

        `before` is the thumbnail of a frame that showed the subject.
        """
        subject, location = self.subject, match.location
        if subject is None or subject.is_visible or subject not in tracks:
            return None
        if not (match.shows_an_eye and self._is_seated(location.middle, image)):
            return None
        if before is not None:
            now = thumbnail(image)
            head = part_of(region_around(location.axes(), _HEAD_REACH, image), image)
            in_back_seat = location.size_px < _BACK_SEAT_SIZE * subject.typical_size_px
            if correlation(before[head], now[head]) > _SAME_HEAD_ABOVE or (
                in_back_seat and correlation(before, now) > _SAME_SCENE_ABOVE
            ):
                return None
        return subject

    def _is_seated(self, point: complex, image: Array) -> bool:
        return is_in_seat(point, self._config.seat, image)

    def next_face(self, tracks: Sequence[Track]) -> None:
        """The user's choice: the next face from left to right. No size or seat overrules it."""
        visible = sorted(
            (track for track in tracks if track.is_visible),
            key=lambda track: track.match.location.middle.real,
        )
        if visible:
            after = visible.index(self.subject) + 1 if self.subject in visible else 0
            self._hand_over(visible[after % len(visible)], True)

    def _hand_over(self, track: Track, is_users_choice: bool) -> None:
        if self.subject and self.subject.is_visible:
            self._bystanders.add(self.subject)
        self._ousted = None if is_users_choice else self.subject
        self._visit_s = min((track.seen_s - self._chosen_s) / 2, _LONGEST_VISIT_S)
        self._chosen_s = track.seen_s
        self.subject, self._is_users_choice = track, is_users_choice
        self._claims_since_s = {}

    def _tell(self, subject: Track, others: Sequence[Track], image: Array, now_s: float) -> None:
        lasting = any(now_s - track.appeared_s > 2 * _PROBATION_S for track in others)
        if lasting and self._config.seat == "auto" and not self._claims_since_s:
            self._has_told = True
            side = "left" if is_in_seat(subject.typical_place, "left", image) else "right"
            _log.warning(
                "more than one face is in view; following the one in the %s half of the camera's "
                "image. Choose with --seat (tracking.seat), or with Tab in the window",
                side,
            )
