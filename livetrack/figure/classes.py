"""From one view of one eye to its principal component scores and the evidence for its classes."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from livetrack.detection.patches import Axes
from livetrack.figure.convolutions import ConvolutionalNetwork
from livetrack.figure.discriminants import Discriminants
from livetrack.figure.slits import Slits, slits_of
from livetrack.images import Array
from livetrack.results import Corner, Eyelid

# In the order of the paper's tables: first component negative; both positive; second negative.
EYELIDS = (Eyelid.SINGLE, Eyelid.NARROW, Eyelid.CLEAR)
CORNERS = (Corner.ROUND, Corner.SHARP, Corner.DOWN)
# The lids' margins, each from the outer corner to the inner. The upper includes both corners.
UPPER_POINTS, LOWER_POINTS = 5, 3
# What the network gives. Lengths are in eye widths, and the blur is a Gaussian's sigma.
OUTPUTS = (
    *(f"{name}_logit" for name in (*EYELIDS, *CORNERS)),
    "log_blur",
    *(f"lid{point}_{axis}" for point in range(UPPER_POINTS + LOWER_POINTS) for axis in "xy"),
)
# The blur at which a class keeps half its confidence. `single` goes first: a crease that shows
# through blur is there, but one that does not may be there too. A sharp eye 50 px wide reads
# 0.013, and one of 30 px in a coarse JPEG 0.019.
_HIDING_BLUR = ((0.027, 0.04, 0.04), (0.04, 0.04, 0.04))
# Steep enough to leave a sharp picture's confidence alone.
_HIDING_POWER = 6
# In eye widths: how much more the upper lid arches than the lower, in 99% of the labelled single
# eyelids, however narrow. A flatter lid is lowered, which smooths its crease away.
_LEAST_ARCH = 0.03


class Evidence(NamedTuple):
    """What is seen of an eye: `logits` by (eyelid or corner, class), and its blur if measured."""

    logits: Array
    blur: float = 0.0
    is_lid_lowered: bool = False

    def confidences(self) -> list[list[float]]:
        """The chance of each class, less the chance that blur hides the answer."""
        rows = []
        for logits, limits in zip(self.logits.tolist(), _HIDING_BLUR, strict=True):
            odds = [math.exp(logit - max(logits)) for logit in logits]
            hiding = [1 + (self.blur / limit) ** _HIDING_POWER for limit in limits]
            rows.append([one / sum(odds) / less for one, less in zip(odds, hiding, strict=True)])
        return rows


class Outline(NamedTuple):
    """Points on the lids' margins, as x + iy in eye widths from the middle of the corners."""

    upper: Array
    lower: Array


class Components:
    """The principal components of the lid's projections, or of the corner's."""

    def __init__(self, arrays: Mapping[str, Array], name: str) -> None:
        self.mean, self.components = arrays[f"{name}_mean"], arrays[f"{name}_components"]
        self.spreads, self.class_scores = arrays[f"{name}_spreads"], arrays[f"{name}_class_scores"]

    def scores(self, vector: Array) -> Array:
        """In standard deviations."""
        return np.asarray((vector - self.mean) @ self.components.T / self.spreads)

    def sign_logits(self, vector: Array) -> Array:
        """The paper's rule. The winner is the class that the two signs name."""
        first, second = 2 * self.scores(vector)[:2]
        return np.array((-first, min(first, second), min(first, -second)))


class EyeNetwork:
    """Reads the classes, the blur and the outline of an eye from its pixels."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._network = ConvolutionalNetwork(arrays)
        self._order = np.array([self._network.outputs.index(name) for name in OUTPUTS])
        self.patch = self._network.patch

    def read(self, patch: Array) -> tuple[Evidence, Outline]:
        """`patch` is grey, and cut as `self.patch`."""
        outputs = self._network(patch)[self._order]
        points = outputs[7:].view(np.complex64)
        upper, lower = points[:UPPER_POINTS], points[UPPER_POINTS:]
        arch = -float((upper[UPPER_POINTS // 2] + lower[LOWER_POINTS // 2]).imag)
        evidence = Evidence(outputs[:6].reshape(2, 3), math.exp(outputs[6]), arch < _LEAST_ARCH)
        return evidence, Outline(upper, lower)

    def look(self, image: Array, axes: Axes) -> tuple[Evidence, Outline]:
        """The same, for the eye at `axes` in a picture."""
        return self.read(self.patch.cut(image, [axes], 3))


class FigureModel:
    """The arrays of figure.npz. A format-1 file has no `network`, and classifies by the slits."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.lid, self.corner = Components(arrays, "lid"), Components(arrays, "corner")
        self.arrays = arrays
        self._classifier = EyeNetwork(arrays) if "readout" in arrays else Discriminants(arrays)
        self.network = self._classifier if isinstance(self._classifier, EyeNetwork) else None

    def measure(self, image: Array, axes: Axes) -> tuple[Slits, Outline | None]:
        """The slit projections of an eye, and the outline that led them to its lashes."""
        outline = self.network.look(image, axes)[1] if self.network else None
        return slits_of(image, axes, outline.upper if outline else None), outline

    def evidence(self, image: Array, axes: Axes, rule: str) -> Evidence:
        """Of one eye, by `figure.rule`."""
        if rule == "signs":
            slits = self.measure(image, axes)[0]
            lid = self.lid.sign_logits(slits.lid_vector)
            return Evidence(np.array([lid, self.corner.sign_logits(slits.corner_vector)]))
        if isinstance(self._classifier, EyeNetwork):
            return self._classifier.look(image, axes)[0]
        return Evidence(self._classifier.logits(slits_of(image, axes)))
