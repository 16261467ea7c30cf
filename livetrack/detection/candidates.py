"""From the pits of a predicted region to candidates for the pair of eyes.

Lengths are in eye distances, and points lie in the region's axes.
"""

from collections.abc import Sequence

from livetrack.detection.matcher import Match, Survey
from livetrack.detection.patches import Location

# An eye's pit is its iris or its lashes, this near the middle of its corners.
_PIT_ON_EYE = 0.2
# A pit that lies this near to where it was expected confirms the prediction, which is more exact.
_CONFIRMING = 0.04
# The two eyes of one head move alike within this; brows and nostrils seldom pair up so.
_MOVING_ALIKE = 0.14
_MOST_RIVALS = 3


def _nearest(pits: Sequence[complex], to: complex) -> complex | None:
    best, least = None, _PIT_ON_EYE
    for pit in pits:
        if (distance := abs(pit - to)) < least:
            best, least = pit, distance
    return best


def eye_pits(survey: Survey, location: Location) -> tuple[complex | None, complex | None]:
    """The pit on the right eye and on the left, for each that has one."""
    right, left = survey.axes.from_image(location.right), survey.axes.from_image(location.left)
    return _nearest(survey.pits, right), _nearest(survey.pits, left)


def expected_pits(predicted: Location, last: Match | None) -> tuple[complex, complex]:
    """Each pit should lie on its predicted eye as it did in the last frame."""
    half = (predicted.left - predicted.right) / predicted.axis / 2
    if last is None or last.survey is None:
        return -half, half
    right, left = eye_pits(last.survey, last.location)
    place = last.survey.axes.from_image
    return (
        -half if right is None else right - place(last.location.right) - half,
        half if left is None else left - place(last.location.left) + half,
    )


def nearest_candidate(
    pits: Sequence[complex], expected: tuple[complex, complex], predicted: Location
) -> Location | None:
    """The pits next to where they were expected, or None if neither eye has one.

    The prediction stands in for an eye that has no pit, or that has moved its iris alone.
    """
    moves = [pit - at for at in expected if (pit := _nearest(pits, at)) is not None]
    if not moves:
        return None
    move = (moves[0] + moves[-1]) / 2
    if len(moves) == 1 or abs(move) < _CONFIRMING or abs(moves[0] - moves[1]) > abs(move):
        return predicted
    return predicted.shifted(move * predicted.axis)


def rival_candidates(
    pits: Sequence[complex], expected: tuple[complex, complex], predicted: Location
) -> list[Location]:
    """The pairs of pits anywhere in the region that lie as the eyes did, the likeliest first."""
    right, left = expected
    ranked = sorted(
        (
            (4 * mismatch + abs(one - right), (one - right + other - left) / 2)
            for one in pits
            for other in pits
            if (mismatch := abs(other - one - left + right)) < _MOVING_ALIKE
        ),
        key=lambda pair: pair[0],
    )
    moves = [0j]
    for _, move in ranked:
        if len(moves) <= _MOST_RIVALS and all(abs(move - kept) > _PIT_ON_EYE for kept in moves):
            moves.append(move)
    return [predicted.shifted(move * predicted.axis) for move in moves[1:]]
