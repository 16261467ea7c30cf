"""Labelled faces, each resampled into one standard frame with a depth map."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np
from scipy.interpolate import griddata

from livetrack.detection.patches import Axes, Patch
from livetrack.errors import DataError
from livetrack.images import Array, grey, read_picture
from livetrack.scoring.labels import read_table

# Face Mesh indices, the person's right eye first. Lids run from the outer corner to the inner.
UPPER_LIDS = (
    [33, 246, 161, 160, 159, 158, 157, 173, 133],
    [263, 466, 388, 387, 386, 385, 384, 398, 362],
)
LOWER_LIDS = (
    [33, 7, 163, 144, 145, 153, 154, 155, 133],
    [263, 249, 390, 373, 374, 380, 381, 382, 362],
)
IRISES = (468, 473)
_SURFACE_POINTS = 468

CANVAS = Patch(288, 304, 80.0, 143.5 + 124j)
DEPTH_STEP_PX = 4
_BACK_OF_HEAD = 1.15  # Eye distances behind the eyes.


@dataclass(frozen=True)
class Labelled:
    """One row of a folder of faces."""

    path: Path
    source: str
    person: str
    split: str
    yaw_deg: float
    pitch_deg: float
    mesh: Array

    def corners(self, side: int) -> Array:
        return self.mesh[[UPPER_LIDS[side][0], UPPER_LIDS[side][-1]]]

    @property
    def eye_axis(self) -> Array:
        return np.asarray(self.corners(1).mean(axis=0) - self.corners(0).mean(axis=0))

    @property
    def eye_distance_px(self) -> float:
        """In space, so it does not shrink as the head turns."""
        return float(np.linalg.norm(self.eye_axis))

    def gap(self, side: int) -> float:
        lids = self.mesh[UPPER_LIDS[side][4]] - self.mesh[LOWER_LIDS[side][4]]
        gap = float(np.linalg.norm(lids)) / self.eye_distance_px
        # The mesh never quite shuts: eyes that are shut in the picture measure up to 0.06.
        return float(np.clip((gap - 0.058) * 2.2, 0, gap))


@dataclass(frozen=True)
class EyeShape:
    """Points are x + iy on the canvas; the gap is in eye distances."""

    upper: Array
    lower: Array
    iris: complex
    gap: float
    visible: bool | None = True

    @property
    def middle(self) -> complex:
        return complex(self.upper[0] + self.upper[-1]) / 2


@dataclass(frozen=True)
class Portrait:
    image: Array  # float32, on the canvas
    eyes: tuple[EyeShape, ...]
    forward: Array  # Unit vector: x right, y down, z away from the camera.
    depth_px: Array  # One value for every DEPTH_STEP_PX
    outside_px: Array  # Distance from the face's outline, on the same grid
    eye_distance_px: float = CANVAS.eye_distance_px

    def with_eye(self, side: int, eye: EyeShape) -> "Portrait":
        return replace(self, eyes=(*self.eyes[:side], eye, *self.eyes[side + 1 :]))


def read_faces(folder: Path) -> list[Labelled]:
    columns = ("file", "source", "person", "split", "yaw_deg", "pitch_deg")
    rows = read_table(folder / "labels.csv", columns)
    try:
        with np.load(folder / "mesh.npz") as archive:
            meshes = dict(zip(archive["files"], archive["points_x16"] / 16, strict=True))
        return [
            Labelled(
                row.file(),
                row.text("source").lower(),
                row.text("person"),
                row.choice("split", ("train", "test")),
                row.number("yaw_deg"),
                row.number("pitch_deg"),
                meshes[row.text("file")],
            )
            for row in rows
        ]
    except DataError:
        raise
    except (OSError, ValueError, KeyError, BadZipFile) as error:
        raise DataError(
            f"{folder / 'mesh.npz'} must hold `files` and `points_x16` for every face ({error})"
        ) from error


def forward_vector(yaw_deg: float, pitch_deg: float) -> Array:
    yaw, pitch = math.radians(yaw_deg), math.radians(pitch_deg)
    level = math.cos(pitch)
    return np.array([math.sin(yaw) * level, -math.sin(pitch), -math.cos(yaw) * level])


def portrait(face: Labelled, canvas: Patch = CANVAS) -> Portrait:
    """The face on the canvas, with its eyes level."""
    middle = (face.corners(0).mean(axis=0) + face.corners(1).mean(axis=0)) / 2
    direction = complex(*face.eye_axis[:2])
    direction /= abs(direction)
    frame = Axes(complex(*middle[:2]), direction * face.eye_distance_px)
    image = canvas.cut(grey(read_picture(face.path)), [frame], 3).astype(np.float32)
    local = (face.mesh[:, 0] + 1j * face.mesh[:, 1] - frame.origin) / frame.axis
    points = local * canvas.eye_distance_px + canvas.anchor
    depths = (face.mesh[:, 2] - middle[2]) / face.eye_distance_px * canvas.eye_distance_px
    forward = forward_vector(face.yaw_deg, face.pitch_deg)
    levelled = complex(*forward[:2]) / direction
    eyes = tuple(
        EyeShape(points[UPPER_LIDS[side]], points[LOWER_LIDS[side]], points[iris], face.gap(side))
        for side, iris in enumerate(IRISES)
    )
    if _wears_sunglasses(image, eyes, canvas.eye_distance_px):
        eyes = tuple(replace(eye, visible=None) for eye in eyes)
    depth, outside = _depth_map(points[:_SURFACE_POINTS], depths[:_SURFACE_POINTS], canvas)
    forward = np.array([levelled.real, levelled.imag, forward[2]])
    return Portrait(image, eyes, forward, depth, outside, canvas.eye_distance_px)


def tone_at(image: Array, point: complex, side_px: int = 9) -> float:
    return float(cv2.getRectSubPix(image, (side_px, side_px), (point.real, point.imag)).mean())


def _wears_sunglasses(image: Array, eyes: tuple[EyeShape, ...], eye_distance_px: float) -> bool:
    """The mesh guesses at eyes behind dark lenses; such guesses must not be learned."""
    return all(
        tone_at(image, eye.middle + 0.17j * eye_distance_px)
        < 0.5 * tone_at(image, eye.middle + 0.6j * eye_distance_px)
        for eye in eyes
    )


def _depth_map(points: Array, depths_px: Array, canvas: Patch) -> tuple[Array, Array]:
    """The mesh's depth on a grid, falling away outside the face as a skull does."""
    shape = (canvas.height_px // DEPTH_STEP_PX, canvas.width_px // DEPTH_STEP_PX)
    y, x = (np.indices(shape) + 0.5) * DEPTH_STEP_PX - 0.5
    known = np.column_stack((points.real, points.imag))
    inside = griddata(known, depths_px, (x, y))
    beyond = np.isnan(inside)
    outside_px = cv2.distanceTransform(beyond.astype(np.uint8), cv2.DIST_L2, 3) * DEPTH_STEP_PX
    edge = cv2.blur(griddata(known, depths_px, (x, y), method="nearest"), (5, 5))
    back_px = np.maximum(_BACK_OF_HEAD * canvas.eye_distance_px, edge)
    depth = np.where(beyond, np.minimum(edge + 1.1 * outside_px, back_px), inside)
    return cv2.GaussianBlur(depth.astype(np.float32), (0, 0), 0.7), outside_px
