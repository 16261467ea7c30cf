"""Finding the recordings, and running their jobs on local processes or a Dask cluster."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeAlias

from livetrack.batch.jobs import Job, SummaryRow, analyze
from livetrack.capture.source import is_address, redact
from livetrack.errors import LivetrackError

Executors: TypeAlias = Callable[[], AbstractContextManager[Executor]]

VIDEO_SUFFIXES = frozenset({
    ".3gp", ".avi", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv",
    ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv",
})  # fmt: skip
_SCHEDULER_TIMEOUT_S = 10
_WORKER_WAIT_S = 60


def find_recordings(names: Sequence[str]) -> dict[str, str]:
    """Maps each recording's absolute path to the name it is shown by.

    A folder stands for the videos anywhere under it or, if there are none, for its own pictures.
    """
    found: dict[str, str] = {}
    for name in names:
        if is_address(name):
            found[name] = redact(name)
            continue
        videos = sorted(
            Path(folder, file)
            for folder, _, files in os.walk(name)
            for file in files
            if Path(file).suffix.lower() in VIDEO_SUFFIXES and not file.startswith(".")
        )
        for path in videos or [Path(name)]:
            found.setdefault(os.path.abspath(path), str(path))
    return found


@contextmanager
def local_processes(count: int) -> Iterator[Executor]:
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as executor:
        try:
            yield executor
        except BaseException:
            executor.shutdown(wait=False, cancel_futures=True)
            for worker in multiprocessing.active_children():
                worker.terminate()
            raise


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise LivetrackError(
            "--scheduler needs the extra `cluster`; run pip install '.[cluster]'"
        ) from error
    try:
        client = Client(address, timeout=_SCHEDULER_TIMEOUT_S)
    except (OSError, ValueError, RuntimeError) as error:
        raise LivetrackError(
            f"no Dask scheduler answers at {redact(address)}; check the address"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_S)
        except TimeoutError as error:
            raise LivetrackError(
                "the Dask scheduler has no workers; start one with `dask worker`"
            ) from error
        yield client.get_executor(pure=False)


def run_jobs(jobs: Sequence[Job], executors: Executors) -> Iterator[tuple[Job, SummaryRow]]:
    """Each job with its row, as they finish."""
    interrupted = []
    with executors() as executor:
        futures = {executor.submit(analyze, job): job for job in jobs}
        for future in as_completed(futures):
            try:
                row = future.result()
            except Exception as error:
                if isinstance(error, BrokenExecutor) and len(jobs) > 1:
                    interrupted.append(futures[future])
                    continue
                row = {"error": f"its worker failed ({type(error).__name__}: {error})"}
            yield futures[future], row
    # One crash breaks a whole pool. Halving finds the job that caused it, and finishes the rest.
    for half in (interrupted[::2], interrupted[1::2]):
        if half:
            yield from run_jobs(half, executors)
