"""Giving the same decoded frames to several contenders in turn, on one core."""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from livetrack.scoring.metrics import MISSED

HERE = Path(__file__).parent
RECORDINGS = HERE.parent / "recordings"
PEERS = HERE / ".venv-peers"
PEER_PACKAGES = ("mediapipe==0.10.21", "dlib-bin", "face_recognition_models", "setuptools<80")
FRAMES_PER_TURN = 30
# These would tie BLAS to an older kernel, and have a checkout compiled anew at each launch.
UNUSUAL_SETTINGS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in UNUSUAL_SETTINGS}


class Run(NamedTuple):
    cpu_s: np.ndarray
    eyes: np.ndarray
    mouths: np.ndarray

    @property
    def found(self):
        return np.isfinite(self.eyes[:, 0])


def python_for(name):
    if name.startswith("livetrack"):
        return sys.executable
    if not (PEERS / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([PEERS / "bin" / "pip", "install", "-q", *PEER_PACKAGES], check=True)
        (PEERS / "ready").touch()
    return PEERS / "bin" / "python"


@contextmanager
def one_core():
    """Child processes inherit it."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def contest(names, images, fps=30):
    """A `Run` for each named contender."""
    rows, images, count = {name: [] for name in names}, iter(images), 0
    with ExitStack() as stack, one_core():
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "frames.npz"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        servers = {
            name: stack.enter_context(
                subprocess.Popen(
                    [python_for(name), HERE / "contenders.py", name], env=ENVIRONMENT, **pipes
                )
            )
            for name in names
        }
        while turn := list(islice(images, FRAMES_PER_TURN)):
            np.savez(path, *turn)
            times_s = [(count + index) / fps for index in range(len(turn))]
            count += len(turn)
            for name, server in servers.items():
                pickle.dump((str(path), times_s), server.stdin)
                server.stdin.flush()
                rows[name] += pickle.load(server.stdout)
    return {
        name: Run(
            np.array([cpu_s for cpu_s, _, _ in got]),
            np.array([eyes or [MISSED] * 2 for _, eyes, _ in got]),
            np.array([mouth or 0 for _, _, mouth in got]),
        )
        for name, got in rows.items()
    }


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_head(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
