"""From the pits of a predicted region to candidates for the pair of eyes.

Lengths are in eye distances, and points lie in the region's axes.
"""

from collections.abc import Sequence

from livetrack.detection.matcher import Match, PitPair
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


def nearest_pits(pits: Sequence[complex], to: tuple[complex, complex]) -> PitPair:
    """The pit next to the right eye's point and to the left's, for each that has one."""
    return _nearest(pits, to[0]), _nearest(pits, to[1])


def expected_pits(predicted: Location, last: Match | None) -> tuple[complex, complex]:
    """Each pit should lie on its predicted eye as it did in the last frame."""
    half = (predicted.left - predicted.right) / predicted.axis / 2
    if last is None or last.survey is None:
        return -half, half
    (right, left), place = last.survey.chosen, last.survey.axes.from_image
    return (
        _offset(right, place(last.location.right)) - half,
        _offset(left, place(last.location.left)) + half,
    )


def _offset(pit: complex | None, eye: complex) -> complex:
    return pit - eye if pit is not None and abs(pit - eye) < _PIT_ON_EYE else 0j


def nearest_candidate(
    chosen: PitPair, expected: tuple[complex, complex], predicted: Location
) -> Location | None:
    """Where the chosen pits put the eyes, or None if neither eye has one.

    The prediction stands in for an eye that has no pit, or that has moved its iris alone.
    """
    moves = [pit - at for pit, at in zip(chosen, expected, strict=True) if pit is not None]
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
