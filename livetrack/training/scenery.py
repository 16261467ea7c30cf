"""Scenes without faces, and what a cheap camera does to any scene."""

import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from livetrack.detection.patches import Axes, Patch
from livetrack.images import Array, grey, read_picture

_NOISE_SIDE_PX = 1024


def log_uniform(random: Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


@cache
def _mirrored_outwards(path: Path) -> Array:
    return np.pad(grey(read_picture(path)), 200, mode="reflect")


def background(paths: Sequence[Path], shape: tuple[int, ...], random: Generator) -> Array:
    """A random view of a random picture."""
    picture = _mirrored_outwards(paths[int(random.integers(len(paths)))])
    height, width = picture.shape
    angle = int(random.integers(4)) * np.pi / 2 + random.normal(0, 0.05)
    if random.random() < 0.4:
        angle = random.uniform(0, 2 * np.pi)
    frame = Axes(
        complex(random.uniform(250, width - 250), random.uniform(250, height - 250))
        if min(height, width) > 500
        else complex(width, height) / 2,
        log_uniform(random, 0.35, 1.8) * np.exp(1j * angle),
        bool(random.integers(2)),
    )
    view = Patch(shape[1], shape[0], 1.0, complex(shape[1], shape[0]) / 2).cut(picture, [frame], 1)
    if random.random() < 0.1:
        # Symmetry makes anything look more like a face.
        half = shape[1] // 2
        view[:, -half:] = view[:, half - 1 :: -1]
    return np.asarray(255 - view if random.random() < 0.2 else view, np.float32)


def add_clutter(image: Array, random: Generator) -> Array:
    """Draws text, checks, boxes and pairs of dots, which pits alone would take for eyes."""
    canvas = image.astype(np.uint8)
    height, width = canvas.shape
    if random.random() < 0.3:
        canvas[:] = random.integers(256)
    for _ in range(random.integers(3, 30)):
        x, y, tone = (int(random.integers(limit)) for limit in (width, height, 256))
        size, line_px = int(log_uniform(random, 4, 70)), int(random.integers(1, 6))
        kind = random.integers(6)
        if kind == 0:
            text = "".join(random.choice(list(string.ascii_letters + "0869oOeQ@  "), 12))
            font = int(random.integers(8))
            cv2.putText(canvas, text, (x - 60, y), font, size / 25, tone, line_px, cv2.LINE_AA)
        elif kind == 1:
            rows, columns = np.indices(canvas[y : y + 5 * size, x : x + 5 * size].shape)
            checks = (rows // size * random.integers(2) + columns // size) % 2 == 0
            canvas[y : y + 5 * size, x : x + 5 * size][checks] = tone
        elif kind == 2:
            corner = (x + size * int(random.integers(1, 4)), y + size)
            cv2.rectangle(canvas, (x, y), corner, tone, int(random.choice([-1, line_px])))
        elif kind == 3:
            end = (int(random.integers(width)), int(random.integers(height)))
            cv2.line(canvas, (x, y), end, tone, line_px, cv2.LINE_AA)
        else:
            axes = (size // 3 + 1, int(size * random.uniform(0.1, 0.35)) + 1)
            fill, apart = int(random.choice([-1, -1, line_px])), int(size * random.uniform(1, 2.5))
            for dot in range(random.integers(2, 4)):
                centre = (x + dot * apart, y)
                cv2.ellipse(canvas, centre, axes, 0, 0, 360, tone // 3, fill, cv2.LINE_AA)
    return canvas.astype(np.float32)


def night_video(scene: Array, unit_px: float, random: Generator) -> tuple[Array, float]:
    """Like `photograph`, for a dashboard camera in the dark.

    It overexposes the face, smears its noise away along with faint detail, and sharpens the rest.
    """
    knee = log_uniform(random, 0.5, 3.5)
    image: Array = 1 - cv2.exp(np.maximum(scene, 0) * np.float32(-knee / 255))
    image *= random.uniform(110, 270) / (1 - np.exp(-knee))
    image = cv2.GaussianBlur(image, (0, 0), log_uniform(random, 0.003, 0.018) * unit_px)
    noise = random.uniform(1, 7)
    shot = _with_noise(image, noise, random)
    shot = cv2.bilateralFilter(shot, 5, noise * random.uniform(1, 4), 3)
    sharpness = random.uniform(0, 1.2)
    shot = cv2.addWeighted(shot, 1 + sharpness, cv2.blur(shot, (3, 3)), -sharpness, 0)
    return _compressed(shot, log_uniform(random, 25, 90)), noise / 2


def _with_noise(image: Array, noise: float, random: Generator) -> Array:
    height, width = image.shape
    y, x = random.integers(_NOISE_SIDE_PX - height), random.integers(_NOISE_SIDE_PX - width)
    image += _noise()[y : y + height, x : x + width] * np.float32(noise)
    return cv2.convertScaleAbs(np.maximum(image, 0))


def _compressed(shot: Array, quality: float) -> Array:
    encoded = cv2.imencode(".jpg", shot, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal((_NOISE_SIDE_PX,) * 2, np.float32)


def photograph(
    scene: Array, unit_px: float, trouble: float, random: Generator
) -> tuple[Array, float]:
    """The scene through a webcam, and the noise that it added, in grey levels.

    Blur is scaled to `unit_px`, the distance between the eyes. `trouble` runs from 0 to 1.
    """
    image: Array = cv2.pow(np.maximum(scene, 0) / np.float32(255), log_uniform(random, 0.55, 1.8))
    gain = (
        log_uniform(random, 0.08, 0.5)
        if random.random() < 0.15 * trouble
        else random.uniform(0.5, 1.3)
    )
    image *= 255 * gain
    image += random.uniform(-8, 35) * gain
    if random.random() < 0.55:
        sigma_px = (
            log_uniform(random, 0.006, 0.07 if random.random() < 0.2 * trouble else 0.03) * unit_px
        )
        image = cv2.GaussianBlur(image, (0, 0), sigma_px)
    if random.random() < 0.15 * trouble:
        streak_px = 2 * int(random.uniform(0.01, 0.07) * unit_px) + 1
        image = cv2.blur(image, (streak_px, 1) if random.random() < 0.6 else (1, streak_px))
    if random.random() < 0.2:
        image += (image - cv2.blur(image, (3, 3))) * random.uniform(0.3, 1.5)
    noise = (
        log_uniform(random, 4, 22) * gain**0.5
        if random.random() < 0.25 * trouble
        else random.uniform(0, 3)
    )
    shot = _with_noise(image, noise, random)
    if random.random() < 0.35:
        shot = _compressed(shot, log_uniform(random, 10 if trouble else 50, 90))
    return shot, noise
