"""Makes the test clips: photographs, animated by a script, with their true eye positions.

Run `python recordings/make.py` with the extra `dev` installed. The portraits are in the public
domain: Eileen Collins (NASA; shipped by scikit-image) and Grace Hopper (US Navy; by matplotlib).
"""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from matplotlib import cbook
from skimage import data

from livetrack.images import Array
from livetrack.training.lids import move_lids
from livetrack.training.portraits import EyeShape

FPS = 30
ENLARGEMENT = 4


@dataclass(frozen=True)
class Sitter:
    """Model-labelled, right eye first: outer corner, lid top, inner corner, lid bottom, iris."""

    load: Callable[[], Array]
    eyes: tuple[tuple[complex, ...], ...]


@dataclass(frozen=True)
class Script:
    """Each track is (time in seconds, value) pairs, joined smoothly."""

    name: str
    sitter: Sitter
    size: tuple[int, int]
    seconds: float
    eye_distance_px: list[tuple[float, float]]
    place: list[tuple[float, complex]]  # Of the point between the eyes, in shares of the frame.
    roll_deg: list[tuple[float, float]]
    light: list[tuple[float, float]]
    closures_s: list[tuple[float, float]]


COLLINS = Sitter(
    lambda: data.astronaut()[..., ::-1],
    (
        (194.7 + 100.4j, 202.3 + 97.1j, 212.8 + 103.2j, 202.9 + 104j, 203 + 100.6j),
        (255.3 + 103.8j, 247.8 + 99.2j, 236.5 + 104.4j, 246.1 + 106.4j, 246.1 + 103j),
    ),
)
HOPPER = Sitter(
    lambda: cv2.imread(cbook.get_sample_data("grace_hopper.jpg", False)),
    (
        (204.5 + 192.9j, 219.1 + 185.3j, 243.1 + 192.6j, 224.2 + 196.8j, 222.1 + 190.8j),
        (323.1 + 187.6j, 308.5 + 181.9j, 287.6 + 191.6j, 306.2 + 191.9j, 305.7 + 187j),
    ),
)
MIDDLE = 0.5 + 0.42j
SCRIPTS = (
    Script(
        "motion", HOPPER, (640, 480), 8,
        eye_distance_px=[(0, 70), (4, 70), (5.5, 130), (7, 36), (8, 60)],
        place=[(0, MIDDLE), (0.8, 0.25 + 0.35j), (1.3, 0.75 + 0.5j), (2, MIDDLE)],
        roll_deg=[(0, 0), (2, 0), (2.7, 28), (3.7, -28), (4.3, 0)],
        light=[(0, 1), (1, 0.4), (3, 1.25), (5, 0.7), (8, 1)],
        closures_s=[],
    ),
    Script(
        "closures", COLLINS, (640, 480), 10,
        eye_distance_px=[(0, 78), (10, 84)],
        place=[(0, MIDDLE), (5, 0.54 + 0.44j), (10, 0.47 + 0.42j)],
        roll_deg=[(0, -3), (10, 3)],
        light=[(0, 1)],
        closures_s=[(1.0, 1.2), (2.0, 2.2), (3.0, 3.7), (5.0, 9.0)],
    ),
    Script(
        "leaving", HOPPER, (640, 480), 7,
        eye_distance_px=[(0, 72)],
        place=[(0, MIDDLE), (1, MIDDLE), (2, -0.4 + 0.42j), (4, -0.4 + 0.42j), (5, MIDDLE)],
        roll_deg=[(0, 0)],
        light=[(0, 1)],
        closures_s=[],
    ),
)  # fmt: skip


def along(track: list, time_s: float) -> complex:
    """A track's value at a time."""
    times_s, values = zip(*track, strict=True)
    whole, part = divmod(np.interp(time_s, times_s, range(len(track))), 1)
    return np.interp(whole + (1 - np.cos(np.pi * part)) / 2, range(len(track)), values)


def closing_at(script: Script, time_s: float) -> float:
    """The lids are fully shut through each closure, and take 0.1 s to get there and back."""
    outside_s = min(
        (max(start - time_s, time_s - end) for start, end in script.closures_s), default=1
    )
    return float(np.clip(1 - outside_s / 0.1, 0, 1))


def enlarged(point: complex, factor: float) -> complex:
    """Where a point of a photograph lies once that is enlarged."""
    return (point + 0.5 + 0.5j) * factor - 0.5 - 0.5j


def eye_shape(points: tuple[complex, ...], factor: float = ENLARGEMENT) -> EyeShape:
    """The lids through a sitter's five points."""
    outer, top, inner, bottom, iris = (enlarged(point, factor) for point in points)
    share = np.linspace(0, 1, 9)
    chord, arch = outer + (inner - outer) * share, 4 * share * (1 - share)
    upper, lower = (chord + 1j * (lid - chord[4]).imag * arch for lid in (top, bottom))
    return EyeShape(upper, lower, iris, gap=0.13)


def pose(
    photo: Array, eyes: list[EyeShape], closing: float, glance: complex = 0j
) -> tuple[Array, list[EyeShape]]:
    """The photograph with its lids lowered and its irises moved, and where the eyes then are."""
    if not (closing or glance):
        return photo, eyes
    unit_px = abs(eyes[1].iris - eyes[0].iris)
    channels = [channel.astype(np.float32) for channel in cv2.split(photo)]
    for channel in channels:
        moved = [
            move_lids(channel, eye, unit_px, closing, glance, np.random.default_rng(4))
            for eye in eyes
        ]
    return cv2.convertScaleAbs(cv2.merge(channels)), moved


def frames(script: Script) -> Iterator[tuple[Array, list[complex], float]]:
    """Each picture, with its eye centres and how far the lids are shut."""
    photo = cv2.resize(
        script.sitter.load(), None, fx=ENLARGEMENT, fy=ENLARGEMENT, interpolation=cv2.INTER_CUBIC
    )
    eyes = [eye_shape(points) for points in script.sitter.eyes]
    middle, axis = (eyes[0].iris + eyes[1].iris) / 2, eyes[1].iris - eyes[0].iris
    wall = np.median(photo[0], axis=0).tolist()
    random = np.random.default_rng(0)
    for index in range(round(script.seconds * FPS)):
        time_s = index / FPS
        closing = closing_at(script, time_s)
        picture, posed = pose(photo, eyes, closing)
        place = along(script.place, time_s)
        turn = (
            along(script.eye_distance_px, time_s)
            * np.exp(1j * np.radians(along(script.roll_deg, time_s)))
            / axis
        )
        shift = complex(place.real * script.size[0], place.imag * script.size[1]) - turn * middle
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        smooth = cv2.GaussianBlur(picture, (0, 0), 0.4 / abs(turn))
        frame = cv2.warpAffine(smooth, matrix, script.size, borderValue=wall)
        lit = frame * along(script.light, time_s) + random.normal(0, 1, (*frame.shape[:2], 1))
        yield (
            np.clip(lit, 0, 255).astype(np.uint8),
            [turn * eye.iris + shift for eye in posed],
            closing,
        )


def write(
    name: str, size: tuple[int, int], shots: Iterator[tuple[Array, list[complex], float]]
) -> None:
    """The video and its CSV, beside this script."""
    folder = Path(__file__).parent
    with (
        av.open(folder / f"{name}.mp4", "w") as video,
        (folder / f"{name}.csv").open("w", newline="") as file,
    ):
        stream = video.add_stream("libx264", FPS, options={"crf": "24", "threads": "1"})
        stream.width, stream.height = size
        truth = csv.writer(file, lineterminator="\n")
        truth.writerow(["frame", "time_s", "right_x", "right_y", "left_x", "left_y", "closing"])
        for index, (frame, (right, left), closing) in enumerate(shots):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
            values = (right.real, right.imag, left.real, left.imag, closing)
            truth.writerow([index, f"{index / FPS:.4f}", *(f"{value:.2f}" for value in values)])
        video.mux(stream.encode())


if __name__ == "__main__":
    for each in SCRIPTS:
        write(each.name, each.size, frames(each))
