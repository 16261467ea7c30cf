"""Scores as `livetrack evaluate` prints them."""

from collections.abc import Iterator, Mapping

import numpy as np

from livetrack.images import Array
from livetrack.scoring.folders import CLASS_NAMES, Portraits
from livetrack.scoring.metrics import (
    BlinkScore,
    accuracy_interval,
    balanced_accuracy,
    eye_errors,
    first_against_rest,
)

LIMITS = (0.05, 0.10, 0.25)


def centre_lines(truth: Portraits, eyes: Array, poses_deg: Array) -> Iterator[str]:
    yield f"Eye centres in {len(eyes)} pictures; d is the distance between the eyes"
    yield f"  {'worse eye within':<18}" + "".join(f"{limit:>8.2f} d" for limit in LIMITS)
    for title, offset_free in (("raw", False), ("offset-free", True)):
        worse = eye_errors(eyes, truth.eyes, offset_free).max(axis=1)
        yield f"  {title:<18}" + "".join(f"{np.mean(worse <= limit):>10.2%}" for limit in LIMITS)
    if truth.poses_deg is not None and np.isfinite(poses_deg).any():
        yaw, pitch = np.nanmean(abs(poses_deg - truth.poses_deg), axis=0)
        yield f"Head pose, mean error: yaw {yaw:.1f} degrees, pitch {pitch:.1f} degrees"


def matcher_lines(truth: Portraits, picks: Mapping[str, Array]) -> Iterator[str]:
    yield f"The pair that each matcher picks, within {LIMITS[-1]} d"
    yield f"  {'matcher':<12}{'both found':>12}{'one missed':>12}{'both missed':>13}"
    for name, eyes in picks.items():
        missed = (eye_errors(eyes, truth.eyes) > LIMITS[-1]).sum(axis=1)
        none, one, both = (np.mean(missed == count) for count in range(3))
        yield f"  {name:<12}{none:>12.1%}{one:>12.1%}{both:>13.1%}"


def blink_line(score: BlinkScore) -> str:
    counts = f"{score.matched} matched, {score.false} false, {score.missed} missed"
    return f"Blinks: F1 {score.f1:.3f} ({counts})"


def _accuracy(matrix: Array) -> str:
    low, high = accuracy_interval(matrix)
    return f"{balanced_accuracy(matrix):.2f} (95% interval {low:.2f} to {high:.2f})"


def class_lines(part: str, matrix: Array) -> Iterator[str]:
    if not matrix.sum():
        return
    answered = f"{matrix[:, :-1].sum() / matrix.sum():.0%} of {matrix.sum()} answered"
    yield f"{part.title()}: balanced accuracy {_accuracy(matrix)}, {answered}"
    if part == "eyelid":
        yield f"  single against double: {_accuracy(first_against_rest(matrix))}"
    names = CLASS_NAMES[part]
    yield f"  {'label / answer':<15}" + "".join(f"{name:>9}" for name in (*names, "unknown"))
    for name, counts in zip(names, matrix, strict=True):
        yield f"  {name:<15}" + "".join(f"{count:>9}" for count in counts)
