"""Where the subject's eyes are in each frame: predict, match nearby, widen, and search again."""

import math

import numpy as np

from livetrack.config import Config
from livetrack.detection.matcher import Match, Matcher, region_around
from livetrack.detection.patches import Pair
from livetrack.engine import logit_of
from livetrack.images import Array
from livetrack.results import Reason, Region
from livetrack.tracking.lookout import Lookout, search_in, thumbnail, why_no_face

# In eye distances to each side of the face.
_NEAR_REACH, _WIDE_REACH = 1.15, 3.0
_SIZE_CHANGE = 1.5
_SAME_PLACE = 1.0
_MOMENTUM, _LONGEST_COAST_S = 0.7, 0.15
_JUST_LOST_S, _EAGER_S = 0.15, 1.0
# A track that never again looks as good as a new find is probably on the wrong thing.
_LONGEST_DOUBT_S = 1.5
_MOST_BYSTANDERS = 4


def is_plausible(match: Match, image: Array, least_px: float) -> bool:
    middle, (height, width) = match.pair.middle, image.shape[:2]
    return (
        0.4 * least_px < match.pair.distance_px < 1.5 * max(height, width)
        and 0 <= middle.real < width
        and 0 <= middle.imag < height
    )


class Follower:
    def __init__(self, config: Config, matcher: Matcher) -> None:
        self._matcher = matcher
        self._least_px = config.detection.min_eye_distance_px
        self._find_logit = logit_of(config.detection.find_confidence)
        self._keep_logit = logit_of(config.detection.keep_confidence)
        self._wait_s = config.tracking.wait_for_subject_s
        self._lookout = Lookout(self._least_px, config.tracking.search_interval_s)
        self._pair: Pair | None = None
        self._velocity_px_s = 0j
        self._last_image: Array | None = None
        self._bystanders: list[Pair] = []
        self._sure_s = self._eager_until_s = -math.inf
        self._following = False
        self.seen_s = -math.inf
        self.region: Region | None = None
        self.reason = Reason.NO_FACE

    def update(self, image: Array, clock_s: float) -> Match | None:
        self.region = None
        match = self._follow(image, clock_s) if self._following else self._find(image, clock_s)
        if match:
            gap_s = clock_s - self.seen_s
            moving = self._pair and self._following and gap_s < _LONGEST_COAST_S
            moved_px = match.pair.middle - self._pair.middle if moving and self._pair else 0j
            self._velocity_px_s = moved_px / gap_s
            self._pair, self._last_image, self.seen_s = match.pair, image, clock_s
            self._eager_until_s = clock_s + _EAGER_S
            self._bystanders.clear()
            if match.logit >= self._find_logit:
                self._sure_s = clock_s
        self._following = match is not None
        return match

    def _accepted(self, match: Match | None, image: Array, least_logit: float) -> Match | None:
        good = match and match.logit >= least_logit and is_plausible(match, image, self._least_px)
        return match if good else None

    def _follow(self, image: Array, clock_s: float) -> Match | None:
        assert self._pair
        shift = self._velocity_px_s * _MOMENTUM * min(clock_s - self.seen_s, _LONGEST_COAST_S)
        predicted = Pair(self._pair.right + shift, self._pair.left + shift)
        match = self._near(image, predicted, clock_s)
        if match is None:
            self.reason = why_no_face(thumbnail(image))
            match = self._widen(image, predicted)
        return match

    def _near(self, image: Array, predicted: Pair, clock_s: float) -> Match | None:
        self.region = region_around(predicted, _NEAR_REACH, image)
        trusted = clock_s - self._sure_s < _LONGEST_DOUBT_S
        least_logit = self._keep_logit if trusted else self._find_logit
        return self._accepted(self._matcher.follow(image, predicted), image, least_logit)

    def _widen(self, image: Array, around: Pair) -> Match | None:
        self.region = region_around(around, _WIDE_REACH, image)
        match = self._search(image, self.region, _sizes_like(around))
        return None if match and self._is_bystander(match.pair, image) else match

    def _search(
        self, image: Array, region: Region, sizes_px: tuple[float, float], mirrored: bool = False
    ) -> Match | None:
        match = search_in(self._matcher, image, region, sizes_px, mirrored)
        return self._accepted(match, image, self._find_logit)

    def _find(self, image: Array, clock_s: float) -> Match | None:
        eager = clock_s <= self._eager_until_s
        if not self._lookout.is_due(clock_s, eager):
            return None
        small = thumbnail(image)
        self.reason = why_no_face(small)
        just_lost = clock_s - self.seen_s < _JUST_LOST_S
        if just_lost and self._pair and (match := self._near(image, self._pair, clock_s)):
            return match
        if clock_s - self.seen_s > self._wait_s:
            self._last_image = None
            self._bystanders.clear()
        for band, region in self._lookout.plan(image, small, clock_s, eager):
            searched, self.region = image, region
            for _ in range(_MOST_BYSTANDERS):
                match = self._search(searched, region, band.sizes_px, band.searches % 2 == 0)
                if match is None:
                    break
                if not self._is_bystander(match.pair, image):
                    return match
                searched = _without(searched, match.pair)
        return None

    def _is_bystander(self, found: Pair, image: Array) -> bool:
        """Whether this face was already in the picture, beside the subject, before the loss."""
        subject, before = self._pair, self._last_image
        if subject is None or before is None or subject.error(found) < _SAME_PLACE:
            return False
        for index, known in enumerate(self._bystanders):
            if known.error(found) < _SAME_PLACE:
                self._bystanders[index] = found
                return True
        # A caller who refills one buffer leaves no earlier picture to consult.
        if np.may_share_memory(before, image) or before.shape != image.shape:
            return False
        region = region_around(found, _WIDE_REACH, before)
        if not self._search(_without(before, subject), region, _sizes_like(found)):
            return False
        self._bystanders = [found, *self._bystanders[:_MOST_BYSTANDERS]]
        return True


def _sizes_like(pair: Pair) -> tuple[float, float]:
    return pair.distance_px / _SIZE_CHANGE, pair.distance_px * _SIZE_CHANGE


def _without(image: Array, face: Pair) -> Array:
    region = region_around(face, 1.0, image)
    painted = image.copy()
    painted[region.y : region.y + region.height, region.x : region.x + region.width] = 128
    return painted
