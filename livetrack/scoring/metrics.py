"""The measures themselves: eye centres, blinks, yawns, gaze and classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from livetrack.images import Array

MISSED = complex("nan+nanj")
_EDGE_FRAMES = 3
_BOOTSTRAP_ROUNDS = 2000


def eye_errors(found: Array, truth: Array, offset_free: bool = False) -> Array:
    """Each eye's error over the true distance between the eyes. A miss is infinitely far.

    Both arrays are (picture, eye) of x + iy. `offset_free` first takes off the median offset,
    which is a matter of convention between labellers.
    """
    offsets = found - truth
    if offset_free and np.isfinite(offsets).any():
        offsets -= complex(np.nanmedian(offsets.real), np.nanmedian(offsets.imag))
    errors = abs(offsets) / abs(truth[:, 1] - truth[:, 0])[:, None]
    return np.where(np.isnan(errors), np.inf, errors)


class BlinkScore(NamedTuple):
    """Counts of blinks."""

    matched: int
    false: int
    missed: int

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.matched / max(2 * self.matched + self.false + self.missed, 1)


def score_blinks(
    found: Sequence[tuple[int, int]], truth: Sequence[tuple[int, int]], frames: int
) -> BlinkScore:
    """Matches spans of frames (inclusive) one to one by overlap.

    An unmatched event at either end of the clip is ignored: blinks cut there have no label.
    """
    unmatched, false = sorted(truth), 0
    for first, last in sorted(found):
        hit = next((span for span in unmatched if span[0] <= last and first <= span[1]), None)
        if hit:
            unmatched.remove(hit)
        else:
            false += first > _EDGE_FRAMES and last < frames - 1 - _EDGE_FRAMES
    return BlinkScore(len(truth) - len(unmatched), false, len(unmatched))


def best_threshold(values: Array, is_true: Array) -> tuple[float, float]:
    """The best balanced accuracy of `values >= threshold`, and that threshold."""
    thresholds = np.append(np.unique(values[np.isfinite(values)]), np.inf)
    missed, rejected = (
        np.searchsorted(np.sort(part), thresholds) / len(part)
        for part in (values[is_true], values[~is_true])
    )
    accuracies = (1 - missed + rejected) / 2
    return float(accuracies.max()), float(thresholds[accuracies.argmax()])


class GazeScore(NamedTuple):
    """Each person's mean is taken off first. The slope is of measured against true pitch."""

    answered: float
    yaw_error_deg: float
    pitch_error_deg: float
    pitch_slope: float


def score_gaze(found: Array, truth: Array, people: Array) -> GazeScore:
    """Both arrays are (picture, yaw then pitch), and a miss is NaN."""
    answered = np.isfinite(found[:, 0])
    if not answered.any():
        return GazeScore(0.0, np.nan, np.nan, np.nan)
    found, truth, people = found[answered], truth[answered], people[answered]
    for person in np.unique(people):
        for angles in (found, truth):
            angles[people == person] -= angles[people == person].mean(axis=0)
    slope = found[:, 1] @ truth[:, 1] / (truth[:, 1] @ truth[:, 1] or np.nan)
    yaw_deg, pitch_deg = abs(found - truth).mean(axis=0).tolist()
    return GazeScore(float(answered.mean()), yaw_deg, pitch_deg, float(slope))


def confusion(truth: Sequence[str], answers: Sequence[str], classes: Sequence[str]) -> Array:
    """Rows are true classes and columns answers; the last column counts those not answered."""
    matrix = np.zeros((len(classes), len(classes) + 1), int)
    for true, answer in zip(truth, answers, strict=True):
        matrix[classes.index(true), classes.index(answer) if answer in classes else -1] += 1
    return matrix


def balanced_accuracy(matrix: Array) -> Array:
    """The mean recall over the classes that got any answer. Takes a stack of matrices too."""
    answered = matrix[..., :-1].sum(axis=-1)
    recalls = np.diagonal(matrix, axis1=-2, axis2=-1) / np.maximum(answered, 1)
    return np.asarray(recalls.sum(axis=-1) / np.maximum((answered > 0).sum(axis=-1), 1))


def accuracy_interval(matrix: Array) -> tuple[float, float]:
    """The 95% bootstrap interval of the balanced accuracy."""
    random = np.random.default_rng(0)
    draws = random.multinomial(matrix.sum(), matrix.ravel() / matrix.sum(), _BOOTSTRAP_ROUNDS)
    low, high = np.quantile(balanced_accuracy(draws.reshape(-1, *matrix.shape)), [0.025, 0.975])
    return float(low), float(high)


def first_against_rest(matrix: Array) -> Array:
    """Merges all classes but the first."""
    merged = np.add.reduceat(matrix, [0, 1], axis=0)
    return np.add.reduceat(merged, [0, 1, matrix.shape[1] - 1], axis=1)
