"""Searching for a face without spending a whole-frame search on every frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from livetrack.detection.matcher import Match, Matcher
from livetrack.detection.patches import Axes, Pair
from livetrack.detection.search import PYRAMID_STEP
from livetrack.images import Array, grey
from livetrack.results import Reason, Region

_THUMBNAIL_SIZE = (64, 48)
_DARK_BELOW, _BLANK_BELOW = 24, 6  # Grey levels: the brightest part, and the range.
_CHANGED_BY = 6
# An unchanged picture holds no new face, but a borderline one deserves another try.
_RETRY_UNCHANGED_S = 2.0
_TOLERANCE_S = 1e-6


def thumbnail(image: Array) -> Array:
    width, height = _THUMBNAIL_SIZE
    samples = grey(cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST))
    return cv2.blur(cv2.resize(samples, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), (2, 2))


def why_no_face(small: Array) -> Reason:
    darkest, brightest, _, _ = cv2.minMaxLoc(small)
    if brightest < _DARK_BELOW:
        return Reason.TOO_DARK
    return Reason.NO_CONTRAST if brightest - darkest < _BLANK_BELOW else Reason.NO_FACE


def whole(image: Array) -> Region:
    return Region(0, 0, image.shape[1], image.shape[0])


def search_in(
    matcher: Matcher,
    image: Array,
    region: Region,
    sizes_px: tuple[float, float],
    mirrored: bool = False,
) -> Match | None:
    """The best match in a region, in the coordinates of the image.

    A search starts from the right eye. In the mirror it starts from the left, if that is hidden.
    """
    if region == whole(image) and not mirrored:
        return matcher.search(image, *sizes_px)
    piece = grey(image[region.y : region.y + region.height, region.x : region.x + region.width])
    match = matcher.search(
        cv2.flip(piece, 1) if mirrored else np.ascontiguousarray(piece), *sizes_px
    )
    if match is None:
        return None
    place = Axes(complex(region.x + mirrored * (region.width - 1), region.y), 1, mirrored).to_image
    eyes = match.pair[::-1] if mirrored else match.pair
    return matcher.follow(image, Pair(*map(place, eyes)))


@dataclass
class Band:
    """A range of face sizes, and what the picture was when it was last searched for them."""

    sizes_px: tuple[float, float]
    searches: int = 0
    checked_s: float = -math.inf
    searched_whole_s: float = -math.inf
    picture: Array | None = None


class Lookout:
    """Decides where to search on each frame without a face.

    The smallest faces cost as much as all others together, so the two bands take turns.
    """

    def __init__(self, least_px: float, interval_s: float) -> None:
        split_px = least_px * PYRAMID_STEP
        self._bands = [Band((split_px, math.inf)), Band((least_px, split_px))]
        self._interval_s = interval_s

    def is_due(self, clock_s: float, eager: bool) -> bool:
        return eager or any(self._overdue(band, clock_s) for band in self._bands)

    def _overdue(self, band: Band, clock_s: float) -> bool:
        return clock_s - band.checked_s > self._interval_s - _TOLERANCE_S

    def plan(
        self, image: Array, small: Array, clock_s: float, eager: bool
    ) -> list[tuple[Band, Region]]:
        """The searches to make now, the large faces first."""
        if eager:
            due = [min(self._bands, key=lambda band: band.checked_s)]
        else:
            due = [band for band in self._bands if self._overdue(band, clock_s)]
        searches = []
        for order, band in enumerate(due):
            # Bands that fall due together are drawn apart for next time.
            band.checked_s = clock_s - order * self._interval_s / 2
            if eager or clock_s - band.searched_whole_s > _RETRY_UNCHANGED_S:
                region: Region | None = whole(image)
            else:
                region = _changed_region(band, small, image)
            if region:
                searches.append((band, region))
                band.picture, band.searches = small, band.searches + 1
            if region == whole(image):
                band.searched_whole_s = clock_s
        return searches


def _changed_region(band: Band, small: Array, image: Array) -> Region | None:
    if band.picture is None:
        return whole(image)
    threshold = min(_CHANGED_BY, int(small.max()) // 16)
    changed = cv2.absdiff(small, band.picture) > threshold
    x, y, width, height = cv2.boundingRect(changed.view(np.uint8))
    if not width:
        return None
    image_size = np.array(image.shape[1::-1])
    scale, margin_px = image_size / _THUMBNAIL_SIZE, 2 * band.sizes_px[1]
    start = np.maximum((x, y) * scale - margin_px, 0).astype(int)
    end = np.minimum((x + width, y + height) * scale + margin_px, image_size).astype(int)
    return Region(*start.tolist(), *(end - start).tolist())
