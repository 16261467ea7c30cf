"""Turning a portrait in space on its depth map."""

import math
from dataclasses import replace

import cv2
import numpy as np

from livetrack.images import Array, resample
from livetrack.training.portraits import CANVAS, DEPTH_STEP_PX, Portrait


def _to_grid(pixels: Array | float) -> Array:
    return np.asarray((pixels + 0.5) / DEPTH_STEP_PX - 0.5)


def _turn_rows(depth: Array, pivot: float, angle: float) -> tuple[Array, Array]:
    """Turns each row about the pivot. Gives the column each cell now shows, and its new depth."""
    rows, columns = depth.shape
    if angle < 0:
        source, turned = _turn_rows(depth[:, ::-1], columns - 1 - pivot, -angle)
        return columns - 1 - source[:, ::-1], turned[:, ::-1]
    x = np.arange(columns) - pivot
    # The running maximum hides what has turned behind nearer parts.
    moved = np.maximum.accumulate(x * math.cos(angle) - depth * math.sin(angle), axis=1)
    # Laid end to end, far apart, all rows are inverted by one call.
    apart = 8.0 * columns * np.arange(rows)[:, None]
    wanted = np.clip(x, moved[:, :1], moved[:, -1:]) + apart
    source = np.interp(wanted, (moved + apart).ravel(), np.tile(x, rows)) + pivot
    turned = (x * math.sin(angle) + depth * math.cos(angle)).astype(np.float32)
    return source, resample(turned, source, np.arange(rows)[:, None])


def turn(face: Portrait, yaw_deg: float, pitch_deg: float) -> Portrait:
    """Turns the head towards the image's right, then up."""
    yaw, down = math.radians(yaw_deg), -math.radians(pitch_deg)
    pivot = CANVAS.anchor
    depth = face.depth_px / DEPTH_STEP_PX
    column, depth = _turn_rows(depth, float(_to_grid(pivot.real)), yaw)
    row, depth = (part.T for part in _turn_rows(depth.T, float(_to_grid(pivot.imag)), down))
    column = resample(column.astype(np.float32), np.arange(row.shape[1]), row)
    size = face.image.shape[::-1]
    x, y = (cv2.resize((grid + 0.5) * DEPTH_STEP_PX - 0.5, size) for grid in (column, row))
    cos, sin = math.cos(yaw), math.sin(yaw)
    rotation = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    cos, sin = math.cos(down), math.sin(down)
    rotation = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ rotation

    def moved(points: Array) -> Array:
        z = resample(face.depth_px, _to_grid(points.real)[None], _to_grid(points.imag)[None])[0]
        turned = rotation @ np.array([(points - pivot).real, (points - pivot).imag, z])
        return np.asarray(turned[0] + 1j * turned[1] + pivot)

    eyes = tuple(
        replace(eye, upper=moved(eye.upper), iris=moved(np.array([eye.iris]))[0])
        for eye in face.eyes
    )
    mouth = replace(face.mouth, upper=moved(face.mouth.upper), lower=moved(face.mouth.lower))
    return replace(
        face,
        image=resample(face.image, x, y),
        eyes=eyes,
        mouth=mouth,
        down=rotation @ face.down,
        forward=rotation @ face.forward,
        depth_px=np.ascontiguousarray(depth * DEPTH_STEP_PX),
        outside_px=resample(face.outside_px, column, row),
    )
