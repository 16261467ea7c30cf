"""Fitting the eye figure: the network, the principal components and the sketch's averages."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from livetrack.figure.classes import EyeNetwork
from livetrack.images import Array
from livetrack.training.figure_components import fit_components
from livetrack.training.figure_eyes import (
    UNLABELLED,
    Eye,
    class_weights,
    read_classed_faces,
    read_eyes,
)
from livetrack.training.figure_fitting import Lessons, Schedule, fit_network, one_torch_thread
from livetrack.training.figure_samples import Kind, Views, draw_views
from livetrack.training.figure_teacher import likenesses, load_teacher, taught_shares

# The temperatures are those that cross-validation found. Without a teacher the few labels are
# soon learned by heart, so the fit is shorter and its confidence is cooled more.
_TAUGHT, _UNTAUGHT = Schedule(3600, (0.9, 1.15)), Schedule(1350, (1.2, 2.0))
_LEAST_STEPS = 20
# The shares of a batch: labelled eyes, eyes that the teacher classed, and each changed `Kind`.
_TAUGHT_MIX, _UNTAUGHT_MIX = (0.38, 0.35, 0.09, 0.1, 0.08), (0.62, 0.0, 0.15, 0.15, 0.08)


class Course(NamedTuple):
    """All that a fit draws on. `alike` is the teacher's view of the eyes, if there is one."""

    eyes: Sequence[Eye]
    views: Views
    alike: Array | None


def _lessons(course: Course, usable: Array) -> Lessons:
    eyes, views, alike = course
    targets = np.zeros((len(eyes), 2, 3)) if alike is None else taught_shares(alike, eyes, usable)
    weights = np.zeros(len(eyes))
    for part, labels in enumerate(np.array([eye.classes for eye in eyes]).T):
        known = usable & (labels != UNLABELLED)
        targets[known, part] = np.eye(3)[labels[known]]
        weights[known] += class_weights(labels[known]) / known.sum()
    targets, weights, usable = targets[views.eyes], weights[views.eyes], usable[views.eyes]
    as_found = views.kinds == Kind.AS_FOUND
    targets[~as_found, 0] = np.eye(3)[views.drawn_eyelids[~as_found]]
    targets[views.kinds == Kind.STRETCHED, 1] = 0  # The stretch bends the corner.
    groups = (
        as_found * weights,
        as_found & usable & (weights == 0),
        usable & (views.kinds == Kind.CREASED),
        usable & (views.kinds == Kind.REDRAWN),
        usable & (views.kinds == Kind.STRETCHED),
    )
    mix = _UNTAUGHT_MIX if alike is None else _TAUGHT_MIX
    chances = np.array(mix) @ [group / (group.sum() or 1) for group in groups]
    chances /= chances.sum()
    # Each class weighs the same in all, so that the network favours none.
    totals = np.tensordot(chances, targets, 1) + 1e-9
    return Lessons(chances, targets * totals.mean(axis=1, keepdims=True) / totals)


def prepare_course(data: Path, effort: float, random: Generator, teacher: str | None) -> Course:
    """Reads the eyes, draws views of them and shows them to the teacher."""
    eyes = read_eyes(data)
    with one_torch_thread():
        alike = likenesses(teacher, eyes) if teacher else None
    return Course(eyes, draw_views(eyes, effort, random), alike)


def fit_figure(course: Course, usable: Array, effort: float, random: Generator) -> dict[str, Array]:
    """The arrays of figure.npz, from the eyes marked `usable`."""
    schedule = _UNTAUGHT if course.alike is None else _TAUGHT
    schedule = schedule._replace(steps=max(round(schedule.steps * effort), _LEAST_STEPS))
    arrays = fit_network(course.views, _lessons(course, usable), schedule, random)
    eyes = list(compress(course.eyes, usable))
    return arrays | fit_components(eyes, EyeNetwork(arrays))


def check_figure_inputs(data: Path, teacher: str | None) -> None:
    """Raises now what `train_figure` would raise after the other models' long training."""
    read_classed_faces(data)
    if teacher:
        load_teacher(teacher)


def train_figure(
    data: Path, effort: float, random: Generator, teacher: str | None
) -> dict[str, Array]:
    """The arrays of figure.npz, from every folder in `data` with points and classes.

    The other models play no part: eyes are cut at their labelled corners, with jitter.
    """
    course = prepare_course(data, effort, random, teacher)
    return fit_figure(course, np.ones(len(course.eyes), bool), effort, random)
