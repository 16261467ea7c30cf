"""The eye figure's measures: `python benchmarks/eye_figure.py DATA [PART...]`.

`scores`, `clips` and `speed` measure the shipped model, and are the default. `folds` fits the
recipe again for each fold of the training labels, and `folds_untaught` does so with no teacher.
"""

import sys
import time
import zlib
from collections import Counter
from itertools import groupby, islice, pairwise
from pathlib import Path

import cv2
import numpy as np

import livetrack
from livetrack.detection.networks import EyeReading
from livetrack.engine import engine_for
from livetrack.figure.classes import CORNERS, EYELIDS, FigureModel
from livetrack.figure.gathering import Gatherer
from livetrack.images import read_picture
from livetrack.scoring.folders import read_class_labels
from livetrack.scoring.metrics import (
    accuracy_interval,
    balanced_accuracy,
    confusion,
    first_against_rest,
)
from livetrack.threads import use_one_thread

FOLDS = 3
TEACHER = "facebook/dinov2-small"
PARTS = {"eyelid": EYELIDS, "corner": CORNERS}
BEARDED_CLIPS = ("head_turns_partly_out", "long_closure_after_blinks", "look_away_profile")
UNANSWERED = ("unknown", "unknown", 0.0, 0.0)


def as_it_is(image, width_px):
    """The picture unchanged."""
    return image


def small_jpeg(image, width_px):
    """The eye shrunk to 30 px, and saved at JPEG quality 50."""
    scale = min(30 / width_px, 1)
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    content = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 50])[1]
    return cv2.imdecode(content, cv2.IMREAD_UNCHANGED)


def blurred(image, width_px):
    """The eye at its own size, out of focus by a twentieth of its width."""
    return cv2.GaussianBlur(image, (0, 0), width_px / 20)


def reading(eye):
    """A found eye, as the tracker hands it to a gatherer."""
    fields = dict.fromkeys(EyeReading._fields, 0.0)
    points = {"inner": complex(*eye.inner), "outer": complex(*eye.outer)}
    return EyeReading(**fields | points | {"gap": 0.15})


def right_classes(path, spoil, config=None, model=None):
    """The right eye's classes and confidences, by `detect` or by another model at its corners."""
    image = read_picture(path)
    result = livetrack.detect(image, config)
    if result.found and spoil is not as_it_is:
        image = spoil(image, abs(complex(*result.right.inner) - complex(*result.right.outer)))
        result = livetrack.detect(image, config)
    if not result.found:
        return UNANSWERED
    eye = result.right
    if model is None:
        return eye.eyelid, eye.corner, eye.eyelid_confidence, eye.corner_confidence
    gatherer = Gatherer((config or livetrack.Config()).figure, model)
    gatherer.add(image, reading(eye), reading(result.left), 0.0)
    return gatherer.right


def matrix_of(part, labels, answers):
    """The confusion of one part, over the eyes whose label is a class."""
    column, names = list(PARTS).index(part), PARTS[part]
    pairs = [(row[part], one[column]) for row, one in zip(labels, answers, strict=True)]
    return confusion(*zip(*(pair for pair in pairs if pair[0] in names), strict=True), names)


def share(count, total):
    """A share with its 95% Wilson interval."""
    middle, z2 = count / total, 1.96**2
    reach = np.sqrt(z2 * (middle * (1 - middle) + z2 / 4 / total) / total)
    low, high = (middle + z2 / 2 / total + np.array([-reach, reach])) / (1 + z2 / total)
    return f"{middle:.0%} ({max(low, 0):.0%} to {high:.0%})"


def accuracy(matrix):
    """Balanced accuracy with its 95% bootstrap interval."""
    return "{:.2f} ({:.2f} to {:.2f})".format(balanced_accuracy(matrix), *accuracy_interval(matrix))


def report(title, labels, answers):
    """Prints every measure of one set of answers."""
    print(f"\n{title}")
    for column, (part, names) in enumerate(PARTS.items()):
        matrix = matrix_of(part, labels, answers)
        answered = share(matrix[:, :-1].sum(), matrix.sum())
        print(f"  {part}: {accuracy(matrix)}; answered {answered}; {matrix.tolist()}")
        given = [
            (one[2 + column], one[column] == row[part])
            for row, one in zip(labels, answers, strict=True)
            if row[part] in names and one[column] in names
        ]
        for low, high in pairwise((0, 0.7, 0.85, 1)):
            if band := [pair for pair in given if low < pair[0] <= high]:
                said, right = np.mean(band, axis=0)
                print(f"    said {said:.2f}, right {right:.2f}, of {len(band)}")
    matrix = matrix_of("eyelid", labels, answers)
    print(f"  single against double: {accuracy(first_against_rest(matrix))}")
    print(f"  doubles called single: {share(matrix[1:, 0].sum(), matrix[1:].sum())}")


def _conditions():
    signs = livetrack.load_config(figure={"rule": "signs"})
    yield from ((spoil.__doc__, spoil, None) for spoil in (as_it_is, small_jpeg, blurred))
    yield "The paper's signs.", as_it_is, signs


def scores(data):
    """The shipped model on the scoring set."""
    labels = read_class_labels(data / "eyelids-real")
    for title, spoil, config in _conditions():
        report(title, labels.values(), [right_classes(path, spoil, config) for path in labels])


def folds(data, teacher=TEACHER, course=None):
    """Cross-validated by person: a held-out person teaches neither the network nor the teacher."""
    from livetrack.training.figure import fit_figure, prepare_course

    random = np.random.default_rng(0)
    course = course or prepare_course(data, 1.0, random, teacher)
    fold_of = {eye.face.path: zlib.crc32(eye.face.person.encode()) % FOLDS for eye in course.eyes}
    eye_folds = np.array([fold_of[eye.face.path] for eye in course.eyes])
    # Fewer steps for fewer eyes, so that each is shown as often as in the whole fit.
    fitted = [
        FigureModel(fit_figure(course, eye_folds != fold, 1 - 1 / FOLDS, random))
        for fold in range(FOLDS)
    ]
    labels = {}
    for folder in sorted({path.parent for path in fold_of}):
        labels |= read_class_labels(folder)
    for title, spoil, config in _conditions():
        answers = [right_classes(path, spoil, config, fitted[fold_of[path]]) for path in labels]
        report(f"Cross-validated. {title}", labels.values(), answers)


def folds_untaught(data):
    """The same, with no teacher."""
    folds(data, None)


def eyelid_runs(clip):
    """For each eye, its eyelid classes in order, each with the frames for which it was shown."""
    results = [one for one in livetrack.replay(clip).results if one.found]
    runs = {}
    for side in ("right", "left"):
        eyes = [getattr(one, side) for one in results]
        shown = [str(eye.eyelid) for eye in eyes if eye.state != "unknown"]
        runs[side] = [(name, len(list(frames))) for name, frames in groupby(shown)]
    return runs


def clips(data):
    """What is shown live, and in each frame alone for the man whose crease is high."""
    for clip in sorted([*data.glob("clips/*"), *data.glob("cabin/*")]):
        if clip.suffix != ".csv":
            print(clip.name, eyelid_runs(clip))
        if clip.stem in BEARDED_CLIPS:
            with livetrack.open_source(clip) as frames:
                results = [livetrack.detect(frame.image) for frame in frames]
            eyes = [eye for one in results if one.found for eye in (one.right, one.left)]
            print("  as stills:", dict(Counter(str(eye.eyelid) for eye in eyes)))


def speed(data):
    """Gathering's share of a tracked frame over 10 s, and of `detect`; the best of five runs."""
    config = livetrack.Config()
    with livetrack.open_source(data / "clips" / "webcam_1080p_flv.flv") as frames:
        images = [frame.image for frame in islice(frames, 50)]
    images = (images + images[::-1]) * 3
    runs = []
    for _ in range(5):
        tracker, gatherer = livetrack.Tracker(), Gatherer(config.figure, engine_for(config).figure)
        runs.append([])
        for index, image in enumerate(images):
            start = time.perf_counter()
            result = tracker.update(image, index / 30)
            tracked = time.perf_counter()
            eyes = reading(result.right), reading(result.left)
            again = time.perf_counter()
            gatherer.add(image, *eyes, 1 / 30 if index else 0.0)
            runs[-1].append((tracked - start, time.perf_counter() - again))
    frame_us, gather_us = np.min(runs, axis=0).T * 1e6
    print(f"gathering: {gather_us.mean():.1f} us of a mean frame of {frame_us.mean():.0f} us")
    print(f"  first frame or still: {gather_us[0]:.0f} us of {frame_us[0]:.0f} us")
    print(f"  longest later: {gather_us[1:].max():.0f} us; {sum(gather_us > 100)} frames read")


if __name__ == "__main__":
    use_one_thread()
    parts = {part.__name__: part for part in (scores, clips, speed, folds, folds_untaught)}
    for name in sys.argv[2:] or ("scores", "clips", "speed"):
        parts[name](Path(sys.argv[1]))
