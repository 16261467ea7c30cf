"""Labelled faces, and what their mesh says of the lids and the mouth."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from zipfile import BadZipFile

import numpy as np

from livetrack.errors import DataError
from livetrack.images import Array
from livetrack.table_file import read_table

# Face Mesh indices, the person's right first. Lids run from the outer corner to the inner.
UPPER_LIDS = (
    [33, 246, 161, 160, 159, 158, 157, 173, 133],
    [263, 466, 388, 387, 386, 385, 384, 398, 362],
)
LOWER_LIDS = (
    [33, 7, 163, 144, 145, 153, 154, 155, 133],
    [263, 249, 390, 373, 374, 380, 381, 382, 362],
)
IRISES = (468, 473)
UPPER_LIP = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308]
LOWER_LIP = [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308]
_MOUTH_CORNERS, _LIP_TOP, _FOREHEAD, _CHIN = [61, 291], [0, 13], 10, 200

# The mesh never quite shuts: in eye distances, shut eyes measure from 0.02 to 0.07, and narrow
# open ones from 0.04. In between, only the smile or the person's other pictures can tell.
_SURELY_SHUT_GAP, _SURELY_OPEN_GAP, _EXACT_FROM_GAP = 0.048, 0.078, 0.11
_NARROWEST_OPEN_GAP = 0.048
_SHUT_SHARE_OF_USUAL = 0.5
# The mesh reads a full profile as about 68 degrees, and falls short from here on.
_MESH_YAW_TRUE_TO_DEG, _MESH_YAW_SHORTFALL = 47.0, 0.9


@dataclass(frozen=True)
class Labelled:
    """One row of a folder of faces. A `doubtful` mesh gives a face and a pose, but no eyes."""

    path: Path
    person: str
    split: str
    yaw_deg: float
    pitch_deg: float
    mesh: Array
    doubtful: bool = False
    usual_gap: float = 0.0  # Of this person's open eyes, over all their pictures.

    def corners(self, side: int) -> Array:
        """The outer and the inner corner of the right (0) or left (1) eye."""
        return self.mesh[[UPPER_LIDS[side][0], UPPER_LIDS[side][-1]]]

    @property
    def eye_axis(self) -> Array:
        """From the right eye to the left, in space."""
        return np.asarray(self.corners(1).mean(axis=0) - self.corners(0).mean(axis=0))

    @property
    def eye_distance_px(self) -> float:
        """In space, so it does not shrink as the head turns."""
        return float(np.linalg.norm(self.eye_axis))

    @property
    def down(self) -> Array:
        """The unit vector from the forehead to the chin, square to the eyes."""
        across, down = self.eye_axis / self.eye_distance_px, self.mesh[_CHIN] - self.mesh[_FOREHEAD]
        down = down - across * (down @ across)
        return np.asarray(down / np.linalg.norm(down))

    @property
    def forward(self) -> Array:
        """The unit vector along which the face points: x right, y down, z away from the camera."""
        beyond_deg = max(abs(self.yaw_deg) - _MESH_YAW_TRUE_TO_DEG, 0)
        turn_deg = min(abs(self.yaw_deg) + _MESH_YAW_SHORTFALL * beyond_deg, 90)
        yaw, pitch = (
            math.radians(math.copysign(turn_deg, self.yaw_deg)),
            math.radians(self.pitch_deg),
        )
        level = math.cos(pitch)
        return np.array([math.sin(yaw) * level, -math.sin(pitch), -math.cos(yaw) * level])

    def _apart(self, first: int, second: int) -> float:
        return float(np.linalg.norm(self.mesh[first] - self.mesh[second])) / self.eye_distance_px

    def mesh_gap(self, side: int) -> float:
        """The lid gap as the mesh has it, in eye distances."""
        return self._apart(UPPER_LIDS[side][4], LOWER_LIDS[side][4])

    def gap(self, side: int) -> float:
        """The true lid gap in eye distances, or NaN where the mesh cannot tell shut from narrow."""
        gap = self.mesh_gap(side)
        wider = max(gap, self.mesh_gap(1 - side))
        frontal = abs(self.yaw_deg) < 25 and self.pitch_deg > -12
        if frontal and wider < min(_SHUT_SHARE_OF_USUAL * self.usual_gap, _SURELY_OPEN_GAP):
            return 0.0
        if wider > _SURELY_OPEN_GAP or (self.smile > 0.4 and self.lip_gap < 0.28):
            return max(gap - 0.35 * max(_EXACT_FROM_GAP - gap, 0), _NARROWEST_OPEN_GAP)
        return 0.0 if frontal and wider < _SURELY_SHUT_GAP and self.smile < 0.2 else math.nan

    @property
    def lip_gap(self) -> float:
        """Between the middles of the lips, in eye distances."""
        return self._apart(UPPER_LIP[5], LOWER_LIP[5])

    @property
    def mouth_width(self) -> float:
        """In eye distances."""
        return self._apart(*_MOUTH_CORNERS)

    @property
    def smile(self) -> float:
        """From 0 to 1. The scales are the medians of plain faces, and the step to a broad smile."""
        corners, top = self.mesh[_MOUTH_CORNERS].mean(axis=0), self.mesh[_LIP_TOP].mean(axis=0)
        lift = float((top - corners) @ self.down) / self.eye_distance_px
        return float(np.clip((self.mouth_width - 0.85) / 0.3 + (lift + 0.06) / 0.2, 0, 1))


def read_faces(folder: Path) -> list[Labelled]:
    """The rows of `labels.csv`, with their meshes from `mesh.npz`."""
    rows = read_table(folder / "labels.csv", ("file", "person", "split", "yaw_deg", "pitch_deg"))
    try:
        with np.load(folder / "mesh.npz") as archive:
            meshes = dict(zip(archive["files"], archive["points_x16"] / 16, strict=True))
        faces = [
            Labelled(
                row.file(),
                row.text("person"),
                row.choice("split", ("train", "test")),
                row.number("yaw_deg"),
                row.number("pitch_deg"),
                meshes[row.text("file")],
                row.flag("doubtful"),
            )
            for row in rows
        ]
    except DataError:
        raise
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise DataError(
            f"{folder / 'mesh.npz'} must hold `files` and `points_x16` for every face ({error})"
        ) from error
    open_gaps = defaultdict(list)
    for face in faces:
        if (gap := face.mesh_gap(0)) > _SURELY_OPEN_GAP:
            open_gaps[face.person].append(gap)
    return [replace(face, usual_gap=median(open_gaps.get(face.person, [0.0]))) for face in faces]
