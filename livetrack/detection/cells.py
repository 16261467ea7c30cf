"""The `cells` matcher: pits propose, and networks that read cell moments decide."""

import numpy as np

from livetrack.detection import terrain
from livetrack.detection.matcher import Match, pit_pairs
from livetrack.detection.patches import FACE, Pair
from livetrack.detection.reader import LOOK_SHAPE, Look, Reader
from livetrack.detection.search import PitSearch, pyramid
from livetrack.images import Array

# A level of the pyramid finds eyes from this many of its pixels apart, to one step more.
_LEVEL_EYE_DISTANCE_PX = 8.5
_PROPOSALS_PER_LEVEL, _LONG_SHOTS = 4, 4
_LIKELY_SCORE, _LONG_SHOT_SCORE = 0.0, -1.6
_HOPELESS_LOGIT = -2.0
_SURE_LOGIT = 5.0
# A prediction with a pit under each eye needs less from the network.
_SURE_ON_PITS_LOGIT = 2.0
_LEAST_PIT_CURVATURE = 0.3
_UNDER_EYES = terrain.pixels_near(
    FACE.anchor + np.array([-0.5, 0.5]) * FACE.eye_distance_px,
    0.2 * FACE.eye_distance_px,
    LOOK_SHAPE,
)
_RIVALS = 3


def judge(look: Look) -> Match:
    """A face needs more to be believed the less its eyes can be seen."""
    eyes = max(look.right.visible_logit, look.left.visible_logit)
    return Match(look.pair, look.face.logit + 0.5 * min(max(eyes - 4, -6), 0), look)


class CellsMatcher:
    def __init__(self, search: PitSearch, reader: Reader) -> None:
        self._search = search
        self._reader = reader

    def search(self, image: Array, least_px: float, most_px: float) -> Match | None:
        matches: list[Match] = []
        long_shots: list[tuple[float, Pair]] = []
        for level in pyramid(image, least_px / _LEVEL_EYE_DISTANCE_PX, most_px / least_px):
            proposals = self._search.propose(level, _LONG_SHOT_SCORE, _PROPOSALS_PER_LEVEL)
            long_shots += [proposal for proposal in proposals if proposal[0] <= _LIKELY_SCORE]
            likely = [pair for score, pair in proposals if score > _LIKELY_SCORE]
            if match := self._best_of(image, likely):
                if match.logit > _SURE_LOGIT:
                    return match
                matches.append(match)
        # A masked face scores low here, so the best of the rest get one try in the end.
        long_shots.sort(key=lambda proposal: -proposal[0])
        if match := self._best_of(image, [pair for _, pair in long_shots[:_LONG_SHOTS]]):
            matches.append(match)
        return max(matches, key=lambda match: match.logit, default=None)

    def follow(self, image: Array, predicted: Pair) -> Match | None:
        look = self._reader.look(image, predicted)
        on_pits = terrain.have_pits(look.layers, _UNDER_EYES, _LEAST_PIT_CURVATURE)
        if look.face.logit > (_SURE_ON_PITS_LOGIT if on_pits else _SURE_LOGIT):
            return judge(self._reader.settle(image, look))
        pits, _ = terrain.pits(look.layers[:, :, : FACE.cell_rows], _LEAST_PIT_CURVATURE)
        # The prediction stays a candidate, since a shut eye may have no pit.
        return self._best_of(image, [look.face.pair, *_rivals(pits, predicted)])

    def _best_of(self, image: Array, guesses: list[Pair]) -> Match | None:
        if not guesses:
            return None
        best = max(self._reader.faces(image, guesses), key=lambda reading: reading.logit)
        if best.logit < _HOPELESS_LOGIT:
            return None
        return judge(self._reader.settle(image, self._reader.look(image, best.pair)))


def _rivals(pits: Array, predicted: Pair) -> list[Pair]:
    """The pairs of pits that are shaped like the prediction and lie nearest to it."""
    points = FACE.to_axes(pits)
    right, left = pit_pairs(points, 1, 0.25)
    nearest = np.argsort(abs(points[right] + points[left]))[:_RIVALS]
    place = predicted.axes().to_image
    return [
        Pair(place(complex(points[right[n]])), place(complex(points[left[n]]))) for n in nearest
    ]
