"""Samples for the networks: cell moments with named targets, kept on disk between tries."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from livetrack.errors import writing
from livetrack.images import Array
from livetrack.training.targets import Target
from livetrack.training.workers import run_jobs

Job = TypeVar("Job")

# Inputs are kept as int8, a quarter of the memory. Moments seldom pass 3.5.
INPUT_STEP = 1 / 36


class Samples(NamedTuple):
    """A row of inputs for each sample, and a column for each target. NaN teaches nothing."""

    inputs: Array
    targets: dict[str, Array]


class Batch:
    """The samples that one job draws, for any of the networks."""

    def __init__(self) -> None:
        self._inputs: defaultdict[str, list[Array]] = defaultdict(list)
        self._targets: defaultdict[str, list[Target]] = defaultdict(list)

    def add(self, network: str, inputs: Array, targets: Sequence[Target]) -> None:
        """A target for each row of inputs."""
        self._inputs[network].append(np.rint(inputs / INPUT_STEP).clip(-127, 127).astype(np.int8))
        self._targets[network] += targets

    def save(self, path: Path) -> None:
        """The file is whole or absent, so a stopped run can be resumed."""
        arrays = {network: np.concatenate(rows) for network, rows in self._inputs.items()}
        for network, targets in self._targets.items():
            for name in sorted({name for target in targets for name in target}):
                column = [target.get(name, math.nan) for target in targets]
                arrays[f"{network}.{name}"] = np.array(column, np.float32)
        with writing(path):
            np.savez(unfinished := path.with_suffix(".part.npz"), allow_pickle=False, **arrays)
            unfinished.replace(path)


def _draw_once(
    work: Callable[[Job, Generator], Batch], task: tuple[Path, Job], random: Generator
) -> None:
    path, job = task
    if not path.exists():
        work(job, random).save(path)


def draw(
    folder: Path, work: Callable[[Job, Generator], Batch], jobs: Sequence[Job], random: Generator
) -> list[Path]:
    """A file of samples for each job. Those that the folder already holds are kept."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{index}.npz" for index in range(len(jobs))]
    title, tasks = f"drawing {folder.name.partition('-')[0]}", list(zip(paths, jobs, strict=True))
    for _ in run_jobs(title, partial(_draw_once, work), tasks, random):
        pass
    return paths


def load(paths: Sequence[Path], network: str) -> Samples:
    """One network's samples from all the files."""
    inputs, columns = [], []
    for path in paths:
        with np.load(path) as arrays:
            if network in arrays:
                inputs.append(arrays[network])
                own = [key for key in arrays if key.startswith(f"{network}.")]
                columns.append({key.partition(".")[2]: arrays[key] for key in own})
    absent = [np.full(len(rows), np.nan, np.float32) for rows in inputs]
    targets = {
        name: np.concatenate([one.get(name, nan) for one, nan in zip(columns, absent, strict=True)])
        for name in {name for one in columns for name in one}
    }
    return Samples(np.concatenate(inputs) if inputs else np.zeros((0, 0), np.int8), targets)
