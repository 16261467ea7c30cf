"""The `cells` matcher: pits propose, and networks that read cell moments decide."""

from collections.abc import Iterator, Sequence

from livetrack.detection import candidates, terrain
from livetrack.detection.matcher import Effort, Match, Search, Survey, lies_on
from livetrack.detection.measurement import Measurer
from livetrack.detection.moments import survey_cells
from livetrack.detection.patches import Axes, Location, Pair
from livetrack.detection.search import (
    LEAST_PIT_CURVATURE,
    Level,
    Proposal,
    SearchNetwork,
    groups,
    levels_for,
)
from livetrack.images import Array

# A level of the pyramid finds faces from this share of the size that the search was fitted to.
# Any lower, and the smallest faces are missed when they are rolled.
_LEVEL_FROM_SIZE = 0.92
# In a face, a bowl that is flatter than this share of its mean slope is no eye. Open
# eyes reach 0.6 or more.
_LEAST_PIT_SHARE = 0.4
# Room for a full car in each tile, and for the false proposals of a cluttered scene.
_PROPOSALS_PER_TILE = 12
_LEAST_SCORES = {Effort.QUICK: 3.0, Effort.USUAL: 1.0, Effort.THOROUGH: -2.2}
# A half-hidden face scores low in the search, so the best of the rest get one try in the end.
_LIKELY_SCORE, _LONG_SHOTS = _LEAST_SCORES[Effort.USUAL], 8
# Hardly anything but a face scores this high in the search.
_STRONG_SCORE = 4.0
# A face this sure (99.3%) needs no rival, and hides what else is proposed on it.
_SURE_LOGIT = 5.0


class CellsMatcher:
    """The default `Matcher`."""

    def __init__(self, search: SearchNetwork, measurer: Measurer) -> None:
        self._search, self._measurer = search, measurer

    def follow(
        self, image: Array, predicted: Location, last: Match | None = None, may_carry: bool = False
    ) -> Match | None:
        """Surveys the region, takes its pits as the candidates, and measures the best pair."""
        measurer, axes = self._measurer, predicted.axes()
        expected = candidates.expected_pits(predicted, last)
        survey = self._survey(image, axes, expected)
        first = None
        if guess := candidates.nearest_candidate(survey.chosen, expected, predicted):
            first = guess, measurer.eyes.read(image, guess)
            if last and may_carry and (match := measurer.carry(last, *first, survey)):
                return match
        face = measurer.face.read_surveyed(survey.layers, axes)
        if face.logit < _SURE_LOGIT:
            rivals = candidates.rival_candidates(survey.pits, expected, predicted)
            places = [face.location.axes(), *(rival.axes() for rival in rivals)]
            readings = measurer.face.read(image, places)
            face, axes = max(zip(readings, places, strict=True), key=lambda one: one[0].logit)
            eyes = (
                survey.axes.from_image(face.location.right),
                survey.axes.from_image(face.location.left),
            )
            survey = survey._replace(chosen=candidates.nearest_pits(survey.pits, eyes))
        return measurer.measure(image, face, axes, first, survey)

    def _survey(self, image: Array, axes: Axes, expected: tuple[complex, complex]) -> Survey:
        patch = self._measurer.face.patch
        picture = patch.cut(image, (axes,))
        layers = survey_cells(picture)
        least_curvature = max(_LEAST_PIT_SHARE * terrain.mean_slope(layers), LEAST_PIT_CURVATURE)
        pits = patch.to_axes(terrain.pits(layers, least_curvature)[0]).tolist()
        return Survey(axes, patch, picture, layers, pits, candidates.nearest_pits(pits, expected))

    def search(self, image: Array, search: Search, known: Sequence[Axes]) -> Iterator[list[Match]]:
        """The faces of each level of the pyramid, then the long shots'. Unsure ones may overlap."""
        taken, long_shots = list(known), []
        for proposals in self._proposals(image, search):
            likely = [one for one in proposals if one.score > _LIKELY_SCORE]
            long_shots += proposals[len(likely) :]
            # One strong proposal spares the reading of the many others on its face.
            strong = [one for one in _free(likely, taken)[:1] if one.score > _STRONG_SCORE]
            matches = self._judge(image, strong, taken)
            yield matches + self._judge(image, [one for one in likely if one not in strong], taken)
        long_shots.sort(key=lambda proposal: -proposal.score)
        yield self._judge(image, _free(long_shots, taken)[:_LONG_SHOTS], taken)

    def _proposals(self, image: Array, search: Search) -> Iterator[list[Proposal]]:
        """For each group of levels, the best first."""
        levels = levels_for(image, search, _LEVEL_FROM_SIZE * self._search.patch.eye_distance_px)
        for group in groups(map(Level.mirrored, levels) if search.is_mirrored else levels):
            proposals = self._search.propose(
                group, _LEAST_SCORES[search.effort], _PROPOSALS_PER_TILE
            )
            yield [one.mirrored() for one in proposals] if search.is_mirrored else proposals

    def _judge(self, image: Array, proposals: list[Proposal], taken: list[Axes]) -> list[Match]:
        """Measures the proposals that are faces, and adds the sure ones to `taken`."""
        places = [proposal.axes for proposal in _free(proposals, taken)]
        if not places:
            return []
        readings = zip(self._measurer.face.read(image, places), places, strict=True)
        matches: list[Match] = []
        tried = list(taken)
        for face, place in sorted(readings, key=lambda one: -one[0].logit):
            if any(lies_on(face.location.axes(), other) for other in tried):
                continue
            if match := self._measurer.measure(image, face, place):
                match = self._measurer.settle(image, match) if match.logit > 0 else match
                matches.append(match)
                tried.append(match.location.axes())
                taken += tried[-1:] * (match.logit > _SURE_LOGIT)
        return matches

    def pick(self, image: Array, search: Search) -> Pair | None:
        """The first sure face, or else the surest."""
        matches = [match for level in self.search(image, search, ()) for match in level]
        best = max(matches, key=lambda match: min(match.logit, _SURE_LOGIT), default=None)
        return Pair(best.location.right, best.location.left) if best else None


def _free(proposals: list[Proposal], taken: list[Axes]) -> list[Proposal]:
    return [one for one in proposals if not any(lies_on(one.axes, face) for face in taken)]
