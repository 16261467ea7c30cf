"""One face through time: where it is going, and how large and where it usually is."""

import math

from livetrack.detection.matcher import Match
from livetrack.detection.moments import survey_cells
from livetrack.detection.patches import Axes, Location
from livetrack.detection.terrain import FY
from livetrack.images import Array
from livetrack.tracking.person import Person

# Heads slow down sooner than they speed up, and two frames' noise should not be doubled.
_MOMENTUM, _LONGEST_COAST_S = 0.7, 0.15
# The face network runs this often, and at once after a move of this many eye distances. A head
# turns about its neck, so it cannot turn 3 degrees without such a move.
_FACE_INTERVAL_S, _FACE_STALE_AFTER_MOVE = 0.29, 0.07
# A shorter loss is a dark or blurred frame. After a longer one, it may be someone else.
BRIEF_LOSS_S = 0.3
# The first second sets what is typical. After it, a passenger must lean for long to change it.
_SETTLING_S, _TYPICAL_LAG_S = 1.0, 25.0
# The slopes of one face in two frames in a row correlate at least this well; two people's do not.
_UNBROKEN_ABOVE = 0.72
# At rest, a face moves less than this many eye distances a second, and its lid gaps change less
# than this between two readings: about twice their noise, and far less than in a blink.
_RESTING_SPEED, _RESTING_GAP_CHANGE = 0.6, 0.012
# A seated person moves no nearer or farther than this.
_BLIND_SIZE_RATIO = 1.5


class Track:
    """A face's motion, and the person whom it shows."""

    def __init__(self, match: Match, now_s: float, person: Person) -> None:
        self.match, self.person = match, person
        self.seen_s = self.tried_s = self.sure_s = self.appeared_s = now_s
        self.is_visible, self.is_at_rest = True, False
        self.step_s = 0.0  # Since it was seen before.
        # Set while a loss or a cut leaves open whether this is still the same person.
        self.in_doubt_since_s: float | None = now_s
        self.unseen_in_doubt_s = 0.0  # The longest loss since then.
        self._velocity_px_s = 0j
        self._face_read_s, self._face_read_at = now_s, match.location
        self._size_with_eye_px = match.location.size_px
        self.settle_anew()

    def settle_anew(self) -> None:
        """Forgets the typical size and place."""
        self.typical_size_px = self.match.location.size_px
        self.typical_place = self.match.location.middle
        self._watched_s = 0.0

    def predict(self, now_s: float) -> Location:
        """Where the face should be now."""
        coast_s = min(now_s - self.seen_s, _LONGEST_COAST_S)
        return self.match.location.shifted(self._velocity_px_s * _MOMENTUM * coast_s)

    def may_carry(self, predicted: Location, now_s: float) -> bool:
        """Whether the last reading of the head is fresh enough to serve again."""
        return (
            now_s - self._face_read_s < _FACE_INTERVAL_S
            and self._face_read_at.error(predicted) < _FACE_STALE_AFTER_MOVE
        )

    def fits(self, match: Match) -> bool:
        """Without an eye to hold on to, a track must not swell or shrink onto something else."""
        ratio = match.location.size_px / self._size_with_eye_px
        return match.shows_an_eye or 1 / _BLIND_SIZE_RATIO < ratio < _BLIND_SIZE_RATIO

    def miss(self, now_s: float) -> None:
        """Notes that the face was not where it was predicted."""
        self.is_visible, self.tried_s = False, now_s
        self._velocity_px_s = 0j

    def hit(self, match: Match, now_s: float, is_sure: bool) -> None:
        """Takes this frame's match."""
        last, step_s = self.match, now_s - self.seen_s
        location = match.location
        earlier_s = 0.0 if self.in_doubt_since_s is None else self.unseen_in_doubt_s
        self.unseen_in_doubt_s = max(earlier_s, step_s)
        if not self.is_visible and step_s > BRIEF_LOSS_S:
            self.appeared_s = self.in_doubt_since_s = now_s
        elif self.in_doubt_since_s is None and not _is_unbroken(last, match):
            self.in_doubt_since_s = now_s
        moving = self.is_visible and 0 < step_s < _LONGEST_COAST_S
        self._velocity_px_s = (location.middle - last.location.middle) / step_s if moving else 0j
        is_slow = moving and abs(self._velocity_px_s) < _RESTING_SPEED * location.size_px
        self.is_at_rest = is_slow and _are_lids_still(last, match)
        self.match, self.is_visible, self.step_s = match, True, step_s
        self.seen_s = self.tried_s = now_s
        if match.survey is None or match.shows_an_eye or self.appeared_s == now_s:
            self._size_with_eye_px = location.size_px
        self.sure_s = now_s if is_sure else self.sure_s
        if not match.is_carried:
            since_s = min(now_s - self._face_read_s, BRIEF_LOSS_S)
            self._face_read_s, self._face_read_at = now_s, location
            self._watched_s += since_s
            settling = self._watched_s < _SETTLING_S
            share = since_s / (since_s + (self._watched_s if settling else _TYPICAL_LAG_S) + 1e-9)
            self.typical_size_px += (location.size_px - self.typical_size_px) * share
            self.typical_place += (location.middle - self.typical_place) * share

    def distance_to(self, location: Location, size_ratio: float) -> float:
        """In eye distances, from the last or the typical place. Infinite if unlike it in size."""
        last = self.match.location
        return min(
            abs(location.middle - place) / size_px
            if 1 / size_ratio < location.size_px / size_px < size_ratio
            else math.inf
            for place, size_px in (
                (last.middle, last.size_px),
                (self.typical_place, self.typical_size_px),
            )
        )


def _are_lids_still(last: Match, match: Match) -> bool:
    change = abs(match.right.gap - last.right.gap) + abs(match.left.gap - last.left.gap)
    return change < 2 * _RESTING_GAP_CHANGE


def _slope_correlation(first: Array, second: Array) -> float:
    first, second = first[: FY + 1].ravel(), second[: FY + 1].ravel()
    return float(first.dot(second)) / (
        math.sqrt(float(first.dot(first)) * float(second.dot(second))) + 1e-9
    )


def _is_unbroken(last: Match, match: Match) -> bool:
    """Whether the face looks as it did a frame ago. A nod or a grimace takes many frames."""
    before, now = last.survey, match.survey
    if before is None or now is None:
        return False
    if _slope_correlation(before.layers, now.layers) > _UNBROKEN_ABOVE:
        return True
    # The face may only have moved within its region, so both regions are aligned on it.
    aligned = []
    for survey, location in ((before, last.location), (now, match.location)):
        patch, axes = survey.patch, survey.axes
        origin = patch.anchor + axes.from_image(location.middle) * patch.eye_distance_px
        face = Axes(origin, location.axis / axes.axis * patch.eye_distance_px)
        aligned.append(survey_cells(patch.cut(survey.picture, [face])))
    return _slope_correlation(*aligned) > _UNBROKEN_ABOVE
