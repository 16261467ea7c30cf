"""A sheet of the pictures on which the eye centres were worst."""

import numpy as np

from livetrack.detection.patches import Pair, Patch
from livetrack.images import Array, colour, read_picture
from livetrack.output.pen import GREEN, RED, Pen
from livetrack.scoring.folders import Portraits
from livetrack.scoring.metrics import eye_errors

_TILE = Patch(240, 160, 110.0, 119.5 + 70j)
_COLUMNS, _MOST_TILES = 5, 20


def failure_sheet(truth: Portraits, found: Array) -> Array:
    """Green rings are the labels; red dots are what was found."""
    errors = eye_errors(found, truth.eyes).max(axis=1)
    worst = np.argsort(-errors, kind="stable")[:_MOST_TILES]
    tiles = [_tile(truth, found, index, errors[index]) for index in worst]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _COLUMNS)
    return np.vstack(
        [np.hstack(tiles[at : at + _COLUMNS]) for at in range(0, len(tiles), _COLUMNS)]
    )


def _tile(truth: Portraits, found: Array, index: int, error: float) -> Array:
    frame = Pair(*truth.eyes[index].tolist()).axes()
    pen = Pen(colour(_TILE.cut(read_picture(truth.paths[index]), [frame])), 1.0)
    for eyes, radius_px, tint in ((truth.eyes[index], 6, GREEN), (found[index], 2.5, RED)):
        for eye in eyes[np.isfinite(eyes)].tolist():
            at = _TILE.anchor + frame.from_image(eye) * _TILE.eye_distance_px
            pen.circle(at, radius_px, tint, filled=tint is RED)
    verdict = f"{error:.2f} d" if np.isfinite(error) else "missed"
    pen.text(f"{verdict}  {truth.paths[index].name}", 8 + 146j, 9, backed=True)
    return pen.canvas
