"""What every matcher offers the tracker."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeAlias

from livetrack.detection.networks import EyeReading
from livetrack.detection.patches import Axes, Location, Pair, Patch
from livetrack.images import Array
from livetrack.results import Region

PitPair: TypeAlias = tuple[complex | None, complex | None]


class Survey(NamedTuple):
    """The terrain of one predicted region, and the pits that were taken from it."""

    axes: Axes
    patch: Patch
    picture: Array
    layers: Array
    pits: Sequence[complex]  # In the axes.
    chosen: PitPair  # Those taken for the right eye and the left.


class Match(NamedTuple):
    """A face, measured in one frame."""

    logit: float  # Log odds that this is a face.
    location: Location  # Between the corners of each visible eye, which no gaze or blink moves.
    forward: complex
    right: EyeReading
    left: EyeReading
    survey: Survey | None = None  # Of the predicted region; a search has none.
    is_carried: bool = False  # `logit` and `forward` are those of an earlier frame.

    @property
    def shows_an_eye(self) -> bool:
        """Whether either eye is more likely in sight than not."""
        return self.right.visible_logit > 0 or self.left.visible_logit > 0


class Effort(Enum):
    """How faint a face a search should find. The fainter, the more false leads it must follow."""

    QUICK = auto()
    USUAL = auto()
    THOROUGH = auto()


class Search(NamedTuple):
    """Where to look for faces, and for what range of eye distances."""

    region: Region
    sizes_px: tuple[float, float]
    # A search starts from the right eye. In the mirror it starts from the left, if that is hidden.
    is_mirrored: bool = False
    effort: Effort = Effort.THOROUGH


class Matcher(Protocol):
    """Decides which pits are eyes."""

    def search(self, image: Array, search: Search, known: Sequence[Axes]) -> Iterator[list[Match]]:
        """The faces, but for the `known`. Larger ones come first."""

    def follow(
        self, image: Array, predicted: Location, last: Match | None = None, may_carry: bool = False
    ) -> Match | None:
        """The face in the region around a prediction. `last` is its match in the frame before."""

    def pick(self, image: Array, search: Search) -> Pair | None:
        """The pair that the matcher itself ranks first, however unsure. This is what is scored."""


def region_around(axes: Axes, reach: float, image: Array) -> Region:
    """The square `reach` eye distances to each side of a face's centre, cut to the image."""
    centre, reach_px = axes.origin + 0.3j * axes.axis, reach * abs(axes.axis)
    height, width = image.shape[:2]
    left = min(max(int(centre.real - reach_px), 0), width - 1)
    top = min(max(int(centre.imag - reach_px), 0), height - 1)
    right = max(min(int(centre.real + reach_px), width), left + 1)
    bottom = max(min(int(centre.imag + reach_px), height), top + 1)
    return Region(left, top, right - left, bottom - top)


def whole(image: Array) -> Region:
    """The region that is all of the image."""
    return Region(0, 0, image.shape[1], image.shape[0])


def bounds(regions: Sequence[Region]) -> Region:
    """The least region that holds them all."""
    x, y = min(one.x for one in regions), min(one.y for one in regions)
    right = max(one.x + one.width for one in regions)
    return Region(x, y, right - x, max(one.y + one.height for one in regions) - y)


def lies_on(other: Axes, face: Axes) -> bool:
    """Whether `other` is the same face again, or a part of it: no two faces overlap so far."""
    at = face.from_image(other.origin)
    return abs(at.real) < 0.8 and -0.7 < at.imag < 1.6 and abs(other.axis) < 2 * abs(face.axis)
