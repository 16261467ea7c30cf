"""Which matches are sure enough to be reported as faces."""

from collections.abc import Iterator, Sequence

from livetrack.config import DetectionConfig
from livetrack.detection.matcher import Match, Matcher, Search, lies_on
from livetrack.detection.patches import Axes
from livetrack.images import Array
from livetrack.network import logit_of

# A face that is followed may shrink to this share of the smallest that is sought.
_LEAST_SHARE_OF_SMALLEST = 0.4
# From this sine of the turn to full profile, a new face needs up to this many more log odds.
_TURNED_FROM, _PROFILE_LOGIT = 0.7, 4.0
# Most false finds show one eye or none.
_HIDDEN_EYE_LOGIT = 1.5


def is_accepted(match: Match, image: Array, least_logit: float, least_px: float) -> bool:
    """Whether a match is sure enough, in the picture, and of a size that a face can have."""
    middle, (height, width) = match.location.middle, image.shape[:2]
    return (
        match.logit >= least_logit
        and _LEAST_SHARE_OF_SMALLEST * least_px < match.location.size_px < 1.5 * max(height, width)
        and 0 <= middle.real < width
        and 0 <= middle.imag < height
    )


def _extra_logit(match: Match) -> float:
    """What a search's match needs over the usual. Many things look like a profile."""
    turn = min(max((abs(match.forward) - _TURNED_FROM) / (1 - _TURNED_FROM), 0.0), 1.0)
    is_half_hidden = min(match.right.visible_logit, match.left.visible_logit) < 0
    return _PROFILE_LOGIT * turn + _HIDDEN_EYE_LOGIT * is_half_hidden


def new_faces(
    matcher: Matcher,
    image: Array,
    searches: Sequence[Search],
    config: DetectionConfig,
    known: Sequence[Axes] = (),
) -> Iterator[list[Match]]:
    """The faces found so far but for the `known`, largest first, each time that there are more."""
    least_logit, least_px = logit_of(config.find_confidence), config.min_eye_distance_px
    found: list[Match] = []
    for search in searches:
        taken = [*known, *(match.location.axes() for match in found)]
        for matches in matcher.search(image, search, taken):
            if accepted := [
                match
                for match in matches
                if is_accepted(match, image, least_logit + _extra_logit(match), least_px)
            ]:
                found += accepted
                yield _distinct(found, known)


def _distinct(matches: Sequence[Match], known: Sequence[Axes]) -> list[Match]:
    """The surest match of each face."""
    kept: list[Match] = []
    taken = list(known)
    for match in sorted(matches, key=lambda match: -match.logit):
        axes = match.location.axes()
        if not any(lies_on(axes, face) or lies_on(face, axes) for face in taken):
            kept.append(match)
            taken.append(axes)
    return sorted(kept, key=lambda match: -match.location.size_px)
