"""What every matcher offers the tracker."""

from typing import NamedTuple, Protocol

import numpy as np

from livetrack.detection.patches import Pair
from livetrack.detection.reader import Look
from livetrack.images import Array
from livetrack.results import Region


class Match(NamedTuple):
    pair: Pair
    logit: float  # Log odds that these are eyes.
    look: Look | None = None  # Given if the matcher has measured the eyes on its way.


class Matcher(Protocol):
    def search(self, image: Array, least_px: float, most_px: float) -> Match | None:
        """The likeliest pair of eyes whose distance apart lies in the range."""

    def follow(self, image: Array, predicted: Pair) -> Match | None:
        """The likeliest pair in the region around a prediction."""


def region_around(pair: Pair, reach: float, image: Array) -> Region:
    """The square `reach` eye distances to each side of the face, cut to the image."""
    centre = pair.axes().to_image(0.3j)
    reach_px = reach * pair.distance_px
    height, width = image.shape[:2]
    left = min(max(int(centre.real - reach_px), 0), width - 1)
    top = min(max(int(centre.imag - reach_px), 0), height - 1)
    right = max(min(int(centre.real + reach_px), width), left + 1)
    bottom = max(min(int(centre.imag + reach_px), height), top + 1)
    return Region(left, top, right - left, bottom - top)


def pit_pairs(points: Array, axis: complex, tolerance: float) -> tuple[Array, Array]:
    """Indices of the right and left pits of each pair that lies about `axis` apart."""
    right, left = np.nonzero(abs(points - points[:, None] - axis) < tolerance * abs(axis))
    return right, left
