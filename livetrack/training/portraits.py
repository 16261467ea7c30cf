"""Labelled faces, each resampled into one standard frame with a depth map."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.interpolate import griddata

from livetrack.detection.patches import Axes, Patch
from livetrack.images import Array, grey, read_picture
from livetrack.training.faces import IRISES, LOWER_LIDS, LOWER_LIP, UPPER_LIDS, UPPER_LIP, Labelled

CANVAS = Patch(288, 304, 80.0, 143.5 + 112j)
DEPTH_STEP_PX = 4
_SURFACE_POINTS = 468
_BACK_OF_HEAD = 1.15  # Eye distances behind the eyes.


@dataclass(frozen=True)
class EyeShape:
    """Points are x + iy on the canvas. The gap is in eye distances, and NaN if not known.

    `visible` is None where that is arguable. Only `exact` points are taught.
    """

    upper: Array
    lower: Array
    iris: complex
    gap: float
    visible: bool | None = True
    exact: bool = True

    @property
    def middle(self) -> complex:
        """Half way between the corners."""
        return complex(self.upper[0] + self.upper[-1]) / 2


@dataclass(frozen=True)
class MouthShape:
    """The inner edges of the lips on the canvas. The gap and the width are in eye distances."""

    upper: Array
    lower: Array
    gap: float
    width: float
    smile: float
    visible: bool | None = True

    @property
    def middle(self) -> complex:
        """Half way between the lips."""
        return complex(self.upper[len(self.upper) // 2] + self.lower[len(self.lower) // 2]) / 2

    @property
    def openness(self) -> float:
        """About 1 in a full yawn. A laugh is as high as a small yawn, but wider, so counts less."""
        return self.gap / 0.65 * math.sqrt(0.8 / max(self.width, 0.65))


@dataclass(frozen=True)
class Portrait:
    """A face on the canvas. Unit vectors have x to the right, y down and z away from the camera."""

    image: Array  # float32
    eyes: tuple[EyeShape, ...]
    mouth: MouthShape
    forward: Array
    down: Array
    depth_px: Array  # One value for every DEPTH_STEP_PX
    outside_px: Array  # Distance from the face's outline, on the same grid

    def with_eye(self, side: int, eye: EyeShape) -> "Portrait":
        """A copy with the right (0) or left (1) eye replaced."""
        return replace(self, eyes=(*self.eyes[:side], eye, *self.eyes[side + 1 :]))

    @property
    def roll(self) -> complex:
        """The direction on the canvas that is level for the head, of length one."""
        across = -1j * complex(*self.down[:2])
        return across / abs(across)


def portrait(face: Labelled, canvas: Patch = CANVAS) -> Portrait:
    """The face upright on the canvas."""
    middle = (face.corners(0).mean(axis=0) + face.corners(1).mean(axis=0)) / 2
    direction = -1j * complex(*face.down[:2])
    direction /= abs(direction)
    axes = Axes(complex(*middle[:2]), direction * face.eye_distance_px)
    image = canvas.cut(grey(read_picture(face.path)), [axes], 3).astype(np.float32)
    local = (face.mesh[:, 0] + 1j * face.mesh[:, 1] - axes.origin) / axes.axis
    points = local * canvas.eye_distance_px + canvas.anchor
    depths = (face.mesh[:, 2] - middle[2]) / face.eye_distance_px * canvas.eye_distance_px
    eyes = tuple(
        EyeShape(points[UPPER_LIDS[side]], points[LOWER_LIDS[side]], points[iris], face.gap(side))
        for side, iris in enumerate(IRISES)
    )
    if _wears_sunglasses(image, eyes, canvas.eye_distance_px):
        eyes = tuple(replace(eye, gap=math.nan, visible=None, exact=False) for eye in eyes)
    elif face.doubtful:
        eyes = tuple(replace(eye, visible=None, exact=False) for eye in eyes)
    lips = points[UPPER_LIP], points[LOWER_LIP]
    mouth = MouthShape(*lips, face.lip_gap, face.mouth_width, face.smile)

    def upright(vector: Array) -> Array:
        levelled = complex(*vector[:2]) / direction
        return np.array([levelled.real, levelled.imag, vector[2]])

    depth, outside = _depth_map(points[:_SURFACE_POINTS], depths[:_SURFACE_POINTS], canvas)
    return Portrait(image, eyes, mouth, upright(face.forward), upright(face.down), depth, outside)


def tone_at(image: Array, point: complex, side_px: int = 9) -> float:
    """The mean grey level of a square."""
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
