"""An eye in a few parameters."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from livetrack.figure import slits
from livetrack.figure.classes import FigureModel, Outline
from livetrack.images import Array
from livetrack.results import Corner, Eyelid, EyeState, Result
from livetrack.threads import on_one_thread

# Rows over the lash line in which each class's crease is looked for, in the slits' patch.
CREASE_RANGES_PX = {Eyelid.NARROW: (2, 5), Eyelid.CLEAR: (5, 14)}


@dataclass(frozen=True)
class Parameters:
    """All that a sketch is drawn from. The five strips run from the outer corner to the inner."""

    eyelid: Eyelid
    eyelid_confidence: float
    corner: Corner
    corner_confidence: float
    orientations_deg: tuple[float, ...]
    peaks: tuple[float, ...]
    eyelid_scores: tuple[float, ...]
    corner_scores: tuple[float, ...]
    crease_height: float | None = None
    lower_lid_depth: float | None = None


class Figure(NamedTuple):
    """An eye's parameters, and where it is in its picture."""

    parameters: Parameters
    image: Array
    inner: complex
    outer: complex
    is_left: bool


def _rounded(values: Array) -> tuple[float, ...]:
    return tuple(round(value, 3) for value in values.tolist())


def _crease_height(lid: slits.LidSlits, eyelid: Eyelid) -> float | None:
    """Of the deepest valley in the middle strips: where falling edges turn to rising ones."""
    if eyelid not in CREASE_RANGES_PX:
        return None
    least_px, most_px = CREASE_RANGES_PX[eyelid]
    valleys = np.gradient(lid.profiles[1:-1].mean(axis=0))
    heights_px = -slits.PROFILE_OFFSETS_PX
    within = (heights_px >= least_px) & (heights_px <= most_px)
    return float(heights_px[within][valleys[within].argmax()] / slits.EYE_WIDTH_PX)


def lower_lid_depth(outline: Outline) -> float:
    """How far the middle of the lower lid lies under the corners, in eye widths."""
    return float(outline.lower[len(outline.lower) // 2].imag)


@on_one_thread
def describe_eyes(image: Array, result: Result, model: FigureModel) -> dict[str, Figure]:
    """The figure of the `right` and `left` eye, each only if it is open."""
    figures = {}
    for side, eye in (("right", result.right), ("left", result.left)):
        if eye and eye.state is EyeState.OPEN:
            place = complex(*eye.inner), complex(*eye.outer), side == "left"
            projections, outline = model.measure(image, slits.eye_axes(*place))
            parameters = Parameters(
                eye.eyelid,
                round(eye.eyelid_confidence, 3),
                eye.corner,
                round(eye.corner_confidence, 3),
                _rounded(projections.lid.orientations_deg),
                _rounded(projections.lid.peaks),
                _rounded(model.lid.scores(projections.lid_vector)),
                _rounded(model.corner.scores(projections.corner_vector)),
                _crease_height(projections.lid, eye.eyelid),
                round(lower_lid_depth(outline), 3) if outline else None,
            )
            figures[side] = Figure(parameters, image, *place)
    return figures
