"""The eyes that the figure learns from: cut out of their pictures, with any classes they have."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from livetrack.detection.patches import Axes
from livetrack.errors import DataError
from livetrack.figure.classes import CORNERS, EYELIDS
from livetrack.figure.slits import eye_axes
from livetrack.images import Array, grey, read_picture
from livetrack.scoring.folders import read_class_labels
from livetrack.training.faces import LOWER_LIDS, UPPER_LIDS, Labelled, read_faces

PARTS = {"eyelid": EYELIDS, "corner": CORNERS}
UNLABELLED = -1
_FILES = ("labels.csv", "mesh.npz", "eyelids.csv")
# A face without classes is used only if they could be read from it: frontal, large and open.
_MOST_TURN_DEG, _LEAST_WIDTH_PX, _LEAST_OPENING = 20, 33, 0.18
# In eye widths from the middle: room for every patch, turned and shifted.
_CROP_REACH = 1.1
# No view is drawn wider, and larger crops would only fill the memory.
MOST_WIDTH_PX = 90


@dataclass(frozen=True)
class Eye:
    """A grey crop, mirrored to show a right eye. Its lids run from the outer corner to the inner.

    `classes` index the eyelid's and the corner's. Labels are of right eyes only.
    """

    face: Labelled
    is_left: bool
    image: Array
    upper: Array
    lower: Array
    classes: tuple[int, ...]

    @property
    def axes(self) -> Axes:
        """The eye's frame in its crop."""
        return eye_axes(complex(self.upper[-1]), complex(self.upper[0]), False)

    @property
    def width_px(self) -> float:
        """From corner to corner."""
        return abs(self.axes.axis)


def shrunk(image: Array, points: Array, scale: float) -> tuple[Array, Array]:
    """A square picture and points in it, made smaller; never larger."""
    side_px = round(len(image) * min(scale, 1))
    small = cv2.resize(image, (side_px, side_px), interpolation=cv2.INTER_AREA)
    return small, (points + 0.5 + 0.5j) * side_px / len(image) - 0.5 - 0.5j


def _lids(face: Labelled, side: int) -> Array:
    points = face.mesh[[UPPER_LIDS[side], LOWER_LIDS[side]]]
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def _is_legible(face: Labelled) -> bool:
    if max(abs(face.yaw_deg), abs(face.pitch_deg)) > _MOST_TURN_DEG:
        return False
    for upper, lower in (_lids(face, 0), _lids(face, 1)):
        width_px = abs(upper[-1] - upper[0])
        if width_px < _LEAST_WIDTH_PX or max(abs(upper - lower)) < _LEAST_OPENING * width_px:
            return False
    return True


def _cut_out(face: Labelled, classes: tuple[int, ...]) -> Iterator[Eye]:
    picture = grey(read_picture(face.path))
    for side, own in enumerate((classes, (UNLABELLED, UNLABELLED))):
        lids = _lids(face, side)
        outer, inner = lids[0, [0, -1]]
        middle, width_px = np.round((outer + inner) / 2), abs(inner - outer)
        reach_px = int(_CROP_REACH * width_px)
        crop = cv2.getRectSubPix(picture, (2 * reach_px + 1,) * 2, (middle.real, middle.imag))
        lids -= middle
        if side:
            crop, lids = cv2.flip(crop, 1), -lids.conjugate()
        crop, lids = shrunk(crop, lids + reach_px * (1 + 1j), MOST_WIDTH_PX / width_px)
        yield Eye(face, bool(side), crop, lids[0], lids[1], own)


def read_classed_faces(data: Path) -> list[tuple[Labelled, tuple[int, ...]]]:
    """The usable faces of every folder in `data` that has points and classes.

    Classes are few, so they ignore the split.
    """
    folders = [
        one for one in sorted(data.iterdir()) if all((one / name).is_file() for name in _FILES)
    ]
    if not folders:
        raise DataError(f"no folder in {data} has all of {', '.join(_FILES)}; add what is missing")
    found = []
    for folder in folders:
        faces, labels = read_faces(folder), read_class_labels(folder)
        if missing := labels.keys() - {face.path for face in faces}:
            raise DataError(f"{min(missing)} is in eyelids.csv but not in labels.csv; add it there")
        for face in faces:
            row = labels.get(face.path, {})
            if row or (face.split == "train" and _is_legible(face)):
                found.append((face, tuple(_index(part, row.get(part)) for part in PARTS)))
    for column, (part, names) in enumerate(PARTS.items()):
        if absent := set(range(len(names))) - {classes[column] for _, classes in found}:
            raise DataError(f"no eyelids.csv has a {names[min(absent)]} {part}; label some")
    return found


def _index(part: str, name: str | None) -> int:
    names = [str(one) for one in PARTS[part]]
    return names.index(name) if name in names else UNLABELLED


def read_eyes(data: Path) -> list[Eye]:
    """Both eyes of each usable face."""
    return [eye for face, classes in read_classed_faces(data) for eye in _cut_out(face, classes)]


def class_weights(labels: Array) -> Array:
    """Weights with a mean of 1, under which each class counts the same."""
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels])
