"""Scores as `livetrack evaluate` prints them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from livetrack.images import Array
from livetrack.scoring.events import EventScore
from livetrack.scoring.folders import CLASS_NAMES, Portraits
from livetrack.scoring.metrics import (
    BlinkScore,
    GazeScore,
    accuracy_interval,
    balanced_accuracy,
    eye_errors,
    first_against_rest,
)

LIMITS = (0.05, 0.10, 0.25)


def centre_lines(truth: Portraits, eyes: Array, poses_deg: Array) -> Iterator[str]:
    """Eye centres, and the pose if it is labelled."""
    yield f"Eye centres in {len(eyes)} pictures; d is the distance between the eyes"
    yield f"  {'worse eye within':<18}" + "".join(f"{limit:>8.2f} d" for limit in LIMITS)
    for title, offset_free in (("raw", False), ("offset-free", True)):
        worse = eye_errors(eyes, truth.eyes, offset_free).max(axis=1)
        yield f"  {title:<18}" + "".join(f"{np.mean(worse <= limit):>10.2%}" for limit in LIMITS)
    if truth.poses_deg is not None and np.isfinite(poses_deg).any():
        yaw, pitch = np.nanmean(abs(poses_deg - truth.poses_deg), axis=0)
        yield f"Head pose, mean error: yaw {yaw:.1f} degrees, pitch {pitch:.1f} degrees"


def matcher_lines(truth: Portraits, picks: Mapping[str, Array]) -> Iterator[str]:
    """A row for each matcher's picks."""
    yield f"The pair that each matcher picks, within {LIMITS[-1]} d"
    yield f"  {'matcher':<12}{'both found':>12}{'one missed':>12}{'both missed':>13}"
    for name, eyes in picks.items():
        missed = (eye_errors(eyes, truth.eyes) > LIMITS[-1]).sum(axis=1)
        none, one, both = (np.mean(missed == count) for count in range(3))
        yield f"  {name:<12}{none:>12.1%}{one:>12.1%}{both:>13.1%}"


def blink_line(score: BlinkScore) -> str:
    """F1, with its counts."""
    counts = f"{score.matched} matched, {score.false} false, {score.missed} missed"
    return f"Blinks: F1 {score.f1:.3f} ({counts})"


def _accuracy(matrix: Array) -> str:
    low, high = accuracy_interval(matrix)
    return f"{balanced_accuracy(matrix):.2f} (95% interval {low:.2f} to {high:.2f})"


def class_lines(part: str, matrix: Array) -> Iterator[str]:
    """The accuracy of the eyelid or the corner, and its confusion matrix."""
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


def yawn_line(accuracy: float, threshold: float) -> str:
    """Frames told apart by the mouth's openness."""
    return f"Yawn frames: balanced accuracy {accuracy:.3f}, from an openness of {threshold:.2f}"


def gaze_line(score: GazeScore) -> str:
    """Errors, slope and the share answered."""
    return (
        f"Gaze, each person's mean off: mean error yaw {score.yaw_error_deg:.1f} degrees, pitch "
        f"{score.pitch_error_deg:.1f} degrees; vertical slope {score.pitch_slope:.2f}; "
        f"{score.answered:.0%} answered"
    )


def event_lines(score: EventScore) -> Iterator[str]:
    """A row for each type, then each mistake."""
    yield f"Events: {score.clips_right} of {score.clips} clips right, over {score.duration_s:.0f} s"
    yield f"  {'type':<18}  found  missed  false  false an hour  delay, s"
    for kind in score.types:
        found, missed, false = score.counts(kind)
        rate = 3600 * false / score.duration_s if score.duration_s else 0.0
        delay = f"{np.mean(score.delays_s[kind]):.1f}" if found else "-"
        yield f"  {kind:<18}{found:>7}{missed:>8}{false:>7}{rate:>15.1f}{delay:>10}"
    for path, is_miss, kind, start_s, end_s in score.mistakes:
        verdict = "missed" if is_miss else "false"
        yield f"  {path.name}: {verdict} {kind}, {start_s:.1f} to {end_s:.1f} s"


def sweep_lines(setting: str, values: Sequence[str], scores: Sequence[EventScore]) -> Iterator[str]:
    """A row for each value of the setting."""
    yield f"Events for each {setting}: found / missed / false"
    yield f"  {'value':<8}" + "".join(f"{kind:>18}" for kind in scores[0].types) + "   clips right"
    for value, score in zip(values, scores, strict=True):
        cells = (" / ".join(map(str, score.counts(kind))) for kind in score.types)
        right = f"{score.clips_right} of {score.clips}"
        yield f"  {value:<8}" + "".join(f"{cell:>18}" for cell in cells) + f"{right:>14}"
