"""Running livetrack over a labelled folder. What is scored follows from the labels it holds."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from livetrack.capture.files import pictures_in
from livetrack.config import Config, MatcherName
from livetrack.detection.matcher import Search, whole
from livetrack.engine import engine_for
from livetrack.errors import DataError
from livetrack.images import Array, read_picture
from livetrack.replaying import replay
from livetrack.results import Corner, EventType, Eyelid
from livetrack.scoring.metrics import (
    MISSED,
    BlinkScore,
    GazeScore,
    best_threshold,
    confusion,
    score_blinks,
    score_gaze,
)
from livetrack.table_file import Row, read_table
from livetrack.threads import on_one_thread
from livetrack.tracking.still import detect

Item = TypeVar("Item")

CLASS_NAMES = {
    part: [str(member) for member in kind if member != "unknown"]
    for part, kind in (("eyelid", Eyelid), ("corner", Corner))
}
UNSURE = "unsure"
_CLOSURES = (EventType.BLINK, EventType.LONG_CLOSURE, EventType.MICROSLEEP)


def progress(items: Iterable[Item], title: str) -> Iterable[Item]:
    """With a bar, on a terminal."""
    return tqdm(items, title, leave=False, disable=None)


@dataclass(frozen=True)
class Portraits:
    """Pictures with their eye centres, (picture, right then left), and their pose if labelled."""

    paths: list[Path]
    eyes: Array
    poses_deg: Array | None


def read_portraits(folder: Path) -> Portraits:
    """Where the table has a `split`, only the test rows; and none that is `doubtful`."""
    rows = read_table(folder / "labels.csv", ("file", "right_x", "right_y", "left_x", "left_y"))
    if "split" in rows[0].cells:
        rows = [row for row in rows if row.choice("split", ("train", "test")) == "test"]
        if not rows:
            raise DataError(f"no row in {folder / 'labels.csv'} has the split `test`; mark some")
    rows = [row for row in rows if not row.flag("doubtful")] or rows
    for row in rows:
        if row.point("right") == row.point("left"):
            raise row.error("both eyes are at the same point; mend or remove the row")
    poses = None
    if {"yaw_deg", "pitch_deg"} <= rows[0].cells.keys():
        poses = np.array([(row.number("yaw_deg"), row.number("pitch_deg")) for row in rows])
    eyes = np.array([(row.point("right"), row.point("left")) for row in rows])
    return Portraits([row.file() for row in rows], eyes, poses)


def detect_centres(images: Iterable[Array], config: Config) -> tuple[Array, Array]:
    """The eye centres and pose that `detect` gives for each picture, or NaN."""
    eyes, poses = [], []
    for image in images:
        result = detect(image, config)
        eyes.append(
            [complex(eye.x, eye.y) if eye else MISSED for eye in (result.right, result.left)]
        )
        poses.append(
            (result.head.yaw_deg, result.head.pitch_deg) if result.head else (math.nan,) * 2
        )
    return np.array(eyes), np.array(poses)


def pictures(paths: list[Path], title: str) -> Iterable[Array]:
    """Read one by one, with a progress bar."""
    return map(read_picture, progress(paths, title))


@on_one_thread
def pick_all(paths: list[Path], config: Config, name: MatcherName) -> Array:
    """The pair that the matcher itself ranks first, however unsure, before anything refines it."""
    matcher = engine_for(replace(config, detection=replace(config.detection, matcher=name))).matcher
    sizes_px = (config.detection.min_eye_distance_px, math.inf)
    picks = (matcher.pick(image, Search(whole(image), sizes_px)) for image in pictures(paths, name))
    return np.array([pick or (MISSED, MISSED) for pick in picks])


def count_found(folder: Path, config: Config) -> tuple[int, int]:
    """In how many of the pictures eyes are found, and how many there are."""
    paths = pictures_in(folder)
    return sum(detect(image, config).found for image in pictures(paths, folder.name)), len(paths)


def blink_score(folder: Path, config: Config) -> BlinkScore:
    """Over all the clips beside `blinks.csv`."""
    truth: dict[Path, list[tuple[int, int]]] = defaultdict(list)
    for row in read_table(folder / "blinks.csv", ("file", "first_frame", "last_frame")):
        truth[row.file()].append(_frame_span(row))
    # A clip without a row has no blinks.
    suffixes = {path.suffix for path in truth}
    clips = sorted({*truth, *(path for path in folder.iterdir() if path.suffix in suffixes)})
    scores = []
    for path in progress(clips, "blinks"):
        run = replay(path, config)
        times_s = [result.time_s for result in run.results]
        spans = [
            (bisect_left(times_s, event.start_s), bisect_left(times_s, event.end_s))
            for event in run.events
            if event.type in _CLOSURES and event.end_s is not None
        ]
        found = [(first, max(first, reopened - 1)) for first, reopened in spans]
        scores.append(score_blinks(found, truth[path], len(times_s)))
    return BlinkScore(*np.sum(scores, axis=0).tolist())


def _frame_span(row: Row) -> tuple[int, int]:
    first, last = row.number("first_frame"), row.number("last_frame")
    if not (0 <= first <= last and first.is_integer() and last.is_integer()):
        raise row.error("the frames must be whole numbers from 0, the first not after the last")
    return int(first), int(last)


def read_class_labels(folder: Path) -> dict[Path, dict[str, str]]:
    """The eyelid and corner of each picture in `eyelids.csv`."""
    return {
        row.file(): {
            part: row.choice(part, [*names, UNSURE]) for part, names in CLASS_NAMES.items()
        }
        for row in read_table(folder / "eyelids.csv", ("file", *CLASS_NAMES))
    }


def class_confusions(folder: Path, config: Config) -> dict[str, Array]:
    """For the eyelid and the corner of the right eye."""
    labels = read_class_labels(folder)
    eyes = [detect(image, config).right for image in pictures(list(labels), "classes")]
    matrices = {}
    for part, names in CLASS_NAMES.items():
        judged = [
            (row[part], eye)
            for row, eye in zip(labels.values(), eyes, strict=True)
            if row[part] != UNSURE
        ]
        answers = [getattr(eye, part, "") for _, eye in judged]
        matrices[part] = confusion([truth for truth, _ in judged], answers, names)
    return matrices


def yawn_score(folder: Path, config: Config) -> tuple[float, float]:
    """The balanced accuracy of the best threshold on the mouth's openness, and that threshold."""
    rows = read_table(folder / "yawns.csv", ("file", "yawn"))
    is_yawn = np.array([row.flag("yawn") for row in rows])
    if is_yawn.all() or not is_yawn.any():
        raise DataError(f"{folder / 'yawns.csv'} needs both yawns and other frames; add some")
    mouths = [
        detect(image, config).mouth for image in pictures([row.file() for row in rows], "yawns")
    ]
    return best_threshold(
        np.array([mouth.openness if mouth else -np.inf for mouth in mouths]), is_yawn
    )


def gaze_score(folder: Path, config: Config) -> GazeScore:
    """Of `detect`'s gaze against `gaze.csv`."""
    rows = read_table(folder / "gaze.csv", ("file", "person", "gaze_yaw_deg", "gaze_pitch_deg"))
    truth = [(row.number("gaze_yaw_deg"), row.number("gaze_pitch_deg")) for row in rows]
    gazes = [detect(image, config).gaze for image in pictures([row.file() for row in rows], "gaze")]
    found = [(gaze.yaw_deg, gaze.pitch_deg) if gaze else (math.nan,) * 2 for gaze in gazes]
    return score_gaze(
        np.array(found), np.array(truth), np.array([row.text("person") for row in rows])
    )
