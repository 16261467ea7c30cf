"""Searching a part of the image for every face that is sure enough to be reported."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from livetrack.detection.matcher import Match, Matcher, lies_on, whole
from livetrack.detection.patches import Axes, Location
from livetrack.images import Array
from livetrack.results import Region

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


def is_new_face(match: Match, image: Array, least_logit: float, least_px: float) -> bool:
    """Whether a search's match is accepted. Many things look like a profile, so that needs more."""
    turn = min(max((abs(match.forward) - _TURNED_FROM) / (1 - _TURNED_FROM), 0.0), 1.0)
    is_half_hidden = min(match.right.visible_logit, match.left.visible_logit) < 0
    least_logit += _PROFILE_LOGIT * turn + _HIDDEN_EYE_LOGIT * is_half_hidden
    return is_accepted(match, image, least_logit, least_px)


def search_region(
    matcher: Matcher,
    image: Array,
    region: Region,
    sizes_px: tuple[float, float],
    known: Sequence[Axes] = (),
    mirrored: bool = False,
    thorough: bool = True,
) -> Iterator[list[Match]]:
    """As `Matcher.search`, within a region.

    A search starts from the right eye. In the mirror it starts from the left, if that is hidden.
    """
    if region == whole(image) and not mirrored:
        yield from matcher.search(image, sizes_px, known, thorough)
        return
    piece = image[region.y : region.y + region.height, region.x : region.x + region.width]
    piece = cv2.flip(piece, 1) if mirrored else np.ascontiguousarray(piece)
    view = Axes(complex(region.x + mirrored * (region.width - 1), region.y), 1, mirrored)

    def turned(axis: complex) -> complex:
        return axis.conjugate() if mirrored else axis

    known = [Axes(view.from_image(face.origin), turned(face.axis)) for face in known]
    for matches in matcher.search(piece, sizes_px, known, thorough):
        found = []
        for right, left, axis in (match.location for match in matches if match.logit > 0):
            right, left = map(view.to_image, (left, right) if mirrored else (right, left))
            found.append(matcher.follow(image, Location(right, left, turned(axis))))
        yield [match for match in found if match]


def distinct(matches: Sequence[Match], known: Sequence[Axes] = ()) -> list[Match]:
    """The surest match of each face that is not known yet, the largest face first."""
    kept: list[Match] = []
    taken = list(known)
    for match in sorted(matches, key=lambda match: -match.logit):
        axes = match.location.axes()
        if not any(lies_on(axes, face) or lies_on(face, axes) for face in taken):
            kept.append(match)
            taken.append(axes)
    return sorted(kept, key=lambda match: -match.location.size_px)
