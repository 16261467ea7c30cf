"""An eye in a few parameters."""

from dataclasses import dataclass
from typing import NamedTuple

from livetrack.figure.classes import FigureModel, corner_vector, lid_vector
from livetrack.figure.gathering import slits_of
from livetrack.images import Array
from livetrack.results import Corner, Eyelid, EyeState, Result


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


class Figure(NamedTuple):
    parameters: Parameters
    image: Array
    inner: complex
    outer: complex
    is_left: bool


def _rounded(values: Array) -> tuple[float, ...]:
    return tuple(round(value, 3) for value in values.tolist())


def describe_eyes(image: Array, result: Result, model: FigureModel) -> dict[str, Figure]:
    """The figure of the `right` and `left` eye, each only if it is open."""
    figures = {}
    for side, eye in (("right", result.right), ("left", result.left)):
        if eye and eye.state is EyeState.OPEN:
            view = image, complex(*eye.inner), complex(*eye.outer), side == "left"
            slits = slits_of(*view)
            parameters = Parameters(
                eye.eyelid,
                round(eye.eyelid_confidence, 3),
                eye.corner,
                round(eye.corner_confidence, 3),
                _rounded(slits.lid.orientations_deg),
                _rounded(slits.lid.peaks),
                _rounded(model.lid.scores(lid_vector(slits))),
                _rounded(model.corner.scores(corner_vector(slits))),
            )
            figures[side] = Figure(parameters, *view)
    return figures
