"""Running jobs on local processes or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any, TypeAlias

from livetrack.batch.jobs import Job, SummaryRow, analyze, running_jobs
from livetrack.capture.source import redact
from livetrack.errors import LivetrackError

_log = logging.getLogger("livetrack")

Finished: TypeAlias = Generator[tuple[Job, SummaryRow], None, None]

_MOST_WINDOWS_PROCESSES = 61  # ProcessPoolExecutor refuses more.
_SCHEDULER_TIMEOUT_S = 10
# Long enough for a nanny or an autoscaler to bring a worker back.
_WORKER_WAIT_S = 60
_POLL_S = 0.5


def _row_of(result: Callable[[], SummaryRow]) -> SummaryRow:
    try:
        return result()
    except Exception as error:
        return {"error": f"its worker failed ({type(error).__name__}: {error})"}


@contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """Workers started meanwhile inherit this, so none prints a traceback while it still loads."""
    if sys.platform == "win32":
        yield
    else:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it, even after SIGKILL."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        for job in list(running_jobs):
            job.remove_drafts()
        os._exit(1)


def run_locally(jobs: Sequence[Job], processes: int) -> Finished:
    """Each job with its row, as they finish. Cores that no job would have help to decode."""
    cores_each = max(min(processes, os.cpu_count() or 1) // len(jobs), 1)
    most = _MOST_WINDOWS_PROCESSES if sys.platform == "win32" else processes
    context, interrupted = multiprocessing.get_context("spawn"), []
    with ProcessPoolExecutor(min(processes, len(jobs), most), context, _start_worker) as executor:
        try:
            with _holding_back_ctrl_c():
                futures = {executor.submit(analyze, job, cores_each): job for job in jobs}
            for future in as_completed(futures):
                if isinstance(future.exception(), BrokenExecutor) and len(jobs) > 1:
                    interrupted.append(futures[future])
                else:
                    yield futures[future], _row_of(future.result)
        except BaseException:
            # The pool sees them gone, and fails the jobs that are left.
            for worker in multiprocessing.active_children():
                worker.kill()
            raise
    # One crash breaks a whole pool. Halving finds the job that caused it, and finishes the rest.
    for half in (interrupted[::2], interrupted[1::2]):
        if half:
            yield from run_locally(half, processes)


def run_on_cluster(jobs: Sequence[Job], address: str) -> Finished:
    """Each job with its row, as they finish. It gives up when the cluster cannot go on."""
    try:
        from distributed import Client
    except ImportError as error:
        raise LivetrackError(
            "--scheduler needs the extra `cluster`; run pip install '.[cluster]'"
        ) from error
    # It logs a traceback for each lost connection.
    logging.getLogger("distributed").handlers = [logging.NullHandler()]
    logging.getLogger("distributed").propagate = False
    try:
        client = Client(address, timeout=_SCHEDULER_TIMEOUT_S)
    except (OSError, ValueError, RuntimeError) as error:
        raise LivetrackError(
            f"no Dask scheduler answers at {redact(address)}; check the address"
        ) from error
    with client:
        futures = {client.submit(analyze, job, pure=False): job for job in jobs}
        alone_since_s: float | None = None
        while futures:
            time.sleep(_POLL_S)
            done = [future for future in futures if future.done()]
            has_workers = _has_workers(client, address)
            for future in done:
                yield futures.pop(future), _row_of(future.result)
            if has_workers or not futures:
                alone_since_s = None
            elif alone_since_s is None:
                alone_since_s = time.monotonic()
                _log.warning("the Dask scheduler has no workers; waiting %d s", _WORKER_WAIT_S)
            elif time.monotonic() - alone_since_s > _WORKER_WAIT_S:
                raise LivetrackError(
                    "the Dask scheduler has no workers; start one with `dask worker`, and run again"
                )


def _has_workers(client: Any, address: str) -> bool:
    try:
        return bool(client.sync(client.scheduler.ncores, callback_timeout=_WORKER_WAIT_S))
    except (OSError, RuntimeError, AttributeError) as error:  # A closed client has no `scheduler`.
        raise LivetrackError(
            f"the Dask scheduler at {redact(address)} is gone; run again to finish the rest"
        ) from error
