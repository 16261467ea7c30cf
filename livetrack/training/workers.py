"""Spreading seeded jobs over processes. The results do not depend on how many there are."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from tqdm import tqdm

from livetrack.threads import use_one_thread

Job = TypeVar("Job")
Product = TypeVar("Product")


def run_jobs(
    title: str, work: Callable[[Job, Generator], Product], jobs: Sequence[Job], random: Generator
) -> Iterator[Product]:
    """The product of each job, in order."""
    generators = [np.random.default_rng(seed) for seed in random.integers(2**63, size=len(jobs))]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(mp_context=context, initializer=use_one_thread) as pool:
        yield from tqdm(pool.map(work, jobs, generators), title, len(jobs), disable=None)


def chunks(items: Sequence[Job], size: int) -> list[Sequence[Job]]:
    """The items in runs of `size`."""
    return [items[start : start + size] for start in range(0, len(items), size)]
