"""What a thumbnail of the frame tells: why no face is seen, and what has changed."""

from typing import TypeAlias

import cv2
import numpy as np

from livetrack.images import Array, grey
from livetrack.results import Reason, Region

Part: TypeAlias = tuple[slice, slice]

_WIDTH_PX, _HEIGHT_PX = 64, 48
# Grey levels: the brightest part of a picture too dark to read, and the range of a blank one.
_DARK_BELOW, _BLANK_BELOW = 24, 6


def thumbnail(image: Array) -> Array:
    """A small grey copy, with most of the noise averaged out."""
    size = (2 * _WIDTH_PX, 2 * _HEIGHT_PX)
    samples = grey(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST))
    small = cv2.resize(samples, (_WIDTH_PX, _HEIGHT_PX), interpolation=cv2.INTER_AREA)
    return cv2.blur(small, (2, 2))


def brightness(image: Array) -> float:
    """The mean of a few hundred pixels."""
    return float(sum(cv2.mean(cv2.resize(image, (24, 18), interpolation=cv2.INTER_NEAREST))))


def why_no_face(small: Array) -> Reason:
    """`no_face`, unless the picture is too dark or too blank to show one."""
    darkest, brightest, _, _ = cv2.minMaxLoc(small)
    if brightest < _DARK_BELOW:
        return Reason.TOO_DARK
    return Reason.NO_CONTRAST if brightest - darkest < _BLANK_BELOW else Reason.NO_FACE


def part_of(region: Region, image: Array) -> Part:
    """The pixels of the thumbnail that a region of the image touches."""
    height, width = image.shape[:2]
    top, left = region.y * _HEIGHT_PX // height, region.x * _WIDTH_PX // width
    bottom = (region.y + region.height - 1) * _HEIGHT_PX // height + 1
    return np.s_[top:bottom, left : (region.x + region.width - 1) * _WIDTH_PX // width + 1]


def correlation(first: Array, second: Array) -> float:
    """From -1 to 1, and 0 if either is blank."""
    first, second = (first - first.mean()).ravel(), (second - second.mean()).ravel()
    return float(
        first @ second / np.sqrt((first @ first + first.size) * (second @ second + first.size))
    )
