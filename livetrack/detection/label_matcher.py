"""The paper's matchers: pairs of pits, judged by the labels around each with a Bayes classifier."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from livetrack.detection import terrain
from livetrack.detection.candidates import nearest_pits
from livetrack.detection.descriptors import histogram_descriptor, hu_descriptor, sample_patches
from livetrack.detection.matcher import Match, Search, Survey, lies_on
from livetrack.detection.measurement import Measurer
from livetrack.detection.patches import Axes, Location, Pair, Patch
from livetrack.detection.search import PYRAMID_STEP, Level, levels_for, tiles
from livetrack.images import Array

Descriptor = Callable[[Array], Array]
DESCRIPTORS: dict[str, Descriptor] = {"hu": hu_descriptor, "histogram": histogram_descriptor}
CLASSES = ("right", "left", "other")

# Labels depend on scale, so each level looks only for eyes about this far apart.
_LEAST_APART_PX = 23.0
_MOST_APART_PX = _LEAST_APART_PX * PYRAMID_STEP * 1.08
_MOST_ROLL = np.radians(33)
_SIGMA_PX, _RADIUS_PX = 1.0, 2
# As shares of the picture's contrast, so that a change of light changes no label.
_LEAST_SLOPE, _LEAST_CURVATURE, _LEAST_PIT_CURVATURE = 0.3, 0.015, 0.12
_PITS_PER_TILE = 140
_FINALISTS = 8
_REGION = Patch(100, 100, 28.0, 49.5 + 42j)
# In logits. Brows lie 0.3 eye distances off, and must lead by two to be preferred.
_COST_PER_EYE_DISTANCE_MOVED = 6.0
_PAIR_TOLERANCE = 0.2


class Candidates(NamedTuple):
    """Pairs of points in the image, (pair, eye), and the labels around them, (eye, pair, point)."""

    eyes: Array
    patches: Array


def contrast_of(image: Array) -> float:
    """The root mean square of the slope."""
    across, down = (cv2.Sobel(image, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return max(float(np.sqrt(np.mean(across**2 + down**2))), 0.1)


def label_and_pits(image: Array, slope: float) -> tuple[Array, Array, Array]:
    """The layers and labels of a grey image of a given contrast, and its sharpest pits."""
    layers = terrain.survey(np.pad(image, _RADIUS_PX, "edge"), _SIGMA_PX, _RADIUS_PX)
    labels = terrain.labels(layers, _LEAST_SLOPE * slope, _LEAST_CURVATURE * slope)[0]
    points, curvatures = terrain.pits(layers, _LEAST_PIT_CURVATURE * slope, _RADIUS_PX)
    points = points[np.argsort(-curvatures, kind="stable")] - _RADIUS_PX * (1 + 1j)
    # Neighbouring pixels often point at the same minimum.
    _, first = np.unique(np.round(points / 2), return_index=True)
    return layers, labels, points[np.sort(first)[:_PITS_PER_TILE]]


def _patches(labels: Array, eyes: Array) -> Array:
    axes = eyes[:, 1] - eyes[:, 0]
    return np.array([sample_patches(labels, centres, axes) for centres in eyes.T])


def _candidates_in(tile: Level, contrast: float) -> Candidates:
    _, labels, points = label_and_pits(tile.image, contrast)
    apart = points - points[:, None]
    distance_px = abs(apart)
    level_enough = apart.real > np.cos(_MOST_ROLL) * distance_px
    pairs = np.argwhere(
        level_enough & (distance_px > _LEAST_APART_PX) & (distance_px < _MOST_APART_PX)
    )
    return Candidates(tile.to_image(points[pairs]), _patches(labels, points[pairs]))


def candidates(image: Array, search: Search) -> Iterator[Candidates]:
    """Every pair of pits that lies as eyes could, tile by tile of a pyramid."""
    for level in levels_for(image, search, _LEAST_APART_PX):
        if level.image.shape[1] > _LEAST_APART_PX:
            contrast = contrast_of(level.image)
            for tile in tiles(level, overlap_px=round(1.4 * _MOST_APART_PX)):
                yield _candidates_in(tile, contrast)


class Mixture:
    """Gaussians, each held as the affine map that whitens it and the log of its peak."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self._whiten, self._shift = arrays[f"{name}_whiten"], arrays[f"{name}_shift"]
        self._log_peaks = arrays[f"{name}_log_peaks"]

    def squared_distances(self, vectors: Array) -> Array:
        """The squared Mahalanobis distance of each vector to each component: equation 7."""
        white = (vectors @ self._whiten - self._shift).reshape(
            len(vectors), len(self._log_peaks), -1
        )
        return np.asarray(np.einsum("vcn,vcn->vc", white, white))

    def log_density(self, vectors: Array) -> Array:
        """Under the likeliest component."""
        return np.asarray((self._log_peaks - self.squared_distances(vectors) / 2).max(axis=1))


class RankedPair(NamedTuple):
    """A pair of pits, and the log odds that they are eyes."""

    pair: Pair
    logit: float


class LabelClassifier:
    """The paper's method itself: it ranks pairs of pits, and uses no network."""

    def __init__(self, descriptor: Descriptor, arrays: Mapping[str, Array]) -> None:
        self._descriptor = descriptor
        self._right, self._left, self._other = (Mixture(arrays, name) for name in CLASSES)
        self._gain, self._bias = arrays["calibration"].tolist()

    def logits(self, patches: Array) -> Array:
        """Each eye's likelihood ratio against non-eye, summed over the pair and calibrated."""
        right, left = map(self._descriptor, patches)
        ratio = self._right.log_density(right) - self._other.log_density(right)
        ratio += self._left.log_density(left) - self._other.log_density(left)
        return np.asarray(self._gain * ratio + self._bias)

    def _best(self, found: Candidates, count: int, costs: Array | float = 0.0) -> list[RankedPair]:
        logits = self.logits(found.patches) if len(found.eyes) else np.zeros(0)
        best = np.argsort(costs - logits, kind="stable")[:count]
        return [RankedPair(Pair(*found.eyes[row].tolist()), float(logits[row])) for row in best]

    def rank(self, one: RankedPair) -> float:
        """A picture has room for far more small pairs than large, so each is less likely."""
        return one.logit + 2 * math.log(one.pair.distance_px)

    def search(self, image: Array, search: Search) -> list[RankedPair]:
        """The best few pairs in the image, the best first."""
        found = [one for tile in candidates(image, search) for one in self._best(tile, _FINALISTS)]
        finalists = sorted(found, key=self.rank, reverse=True)[:_FINALISTS]
        return sorted(
            (self.label_again(image, one) for one in finalists), key=self.rank, reverse=True
        )

    def label_again(self, image: Array, first: RankedPair) -> RankedPair:
        """Labels depend on the grid, so a pair's own axes give a second opinion."""
        second, _ = self.follow(image, first.pair)
        return RankedPair(second.pair, (first.logit + second.logit) / 2)

    def follow(self, image: Array, predicted: Pair) -> tuple[RankedPair, Survey]:
        """The best pair of pits in the region around a prediction."""
        axes, apart_px = predicted.axes(), _REGION.eye_distance_px
        region = _REGION.cut(image, [axes], 4)
        layers, labels, points = label_and_pits(region, contrast_of(region))
        right, left = np.nonzero(
            abs(points - points[:, None] - apart_px) < _PAIR_TOLERANCE * apart_px
        )
        # The prediction stays a candidate, since a shut eye may have no pit.
        stay = _REGION.anchor + np.array([[-0.5, 0.5]]) * apart_px
        eyes = np.vstack((stay, np.column_stack((points[right], points[left]))))
        local = _REGION.to_axes(eyes)
        costs = _COST_PER_EYE_DISTANCE_MOVED * abs(local.mean(axis=1))
        found = Candidates(axes.origin + axes.axis * local, _patches(labels, eyes))
        (best,), pits = self._best(found, 1, costs), _REGION.to_axes(points).tolist()
        chosen = nearest_pits(
            pits, (axes.from_image(best.pair.right), axes.from_image(best.pair.left))
        )
        return best, Survey(axes, _REGION, region, layers, pits, chosen)


class LabelMatcher:
    """A `Matcher`: the classifier picks pairs, and the networks measure those that are faces."""

    def __init__(self, classifier: LabelClassifier, measurer: Measurer) -> None:
        self._classifier, self._measurer = classifier, measurer

    def _measured(
        self, image: Array, one: RankedPair, survey: Survey | None = None
    ) -> Match | None:
        (face,) = self._measurer.face.read(image, [axes := one.pair.axes()])
        match = self._measurer.measure(image, face, axes, survey=survey)
        return match._replace(logit=one.logit) if match and match.logit > 0 else None

    def search(self, image: Array, search: Search, known: Sequence[Axes]) -> Iterator[list[Match]]:
        """All sizes at once, since the classifier ranks them against each other.

        It starts from both eyes, so it needs no mirror.
        """
        ranked = self._classifier.search(image, search)
        free = [one for one in ranked if not any(lies_on(one.pair.axes(), face) for face in known)]
        yield [match for one in free if one.logit > 0 and (match := self._measured(image, one))]

    def follow(
        self, image: Array, predicted: Location, last: Match | None = None, may_carry: bool = False
    ) -> Match | None:
        """Every frame is judged afresh."""
        pair = Pair(predicted.right, predicted.left)
        return (
            self._measured(image, *self._classifier.follow(image, pair))
            if pair.distance_px > 1
            else None
        )

    def pick(self, image: Array, search: Search) -> Pair | None:
        """The classifier's own first choice."""
        return next((one.pair for one in self._classifier.search(image, search)), None)
