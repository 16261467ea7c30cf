"""Keeping small matrix products on one thread: BLAS would spin others that only get in the way."""

import os
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import cv2
from threadpoolctl import OpenBLASController, ThreadpoolController

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


@cache
def _blas_libraries() -> list[Any]:
    """OpenCV's wheels carry a BLAS of their own, which nothing here calls."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [blas for blas in libraries if "opencv" not in Path(blas.filepath).parent.name]


def on_one_thread(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
    """Limits BLAS during the call only, so that the user's own code keeps its threads."""

    @wraps(function)
    def limited(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Value:
        # threadpoolctl's own context manager would add a tenth to a tracked frame.
        before = [(blas, n) for blas in _blas_libraries() if (n := blas.get_num_threads()) != 1]
        if not before:
            return function(*args, **kwargs)
        for blas, _ in before:
            blas.set_num_threads(1)
        try:
            return function(*args, **kwargs)
        finally:
            for blas, count in before:
                blas.set_num_threads(count)
            # Or else threadpoolctl would ignore the limits that the user's other threads set.
            OpenBLASController.clear_controlling_thread()

    return limited


def use_one_thread(opencv_threads: int = 1) -> None:
    """For processes that are ours alone. With more for OpenCV, decoding runs beside tracking."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For copies that load later, such as SciPy's.
    cv2.setNumThreads(opencv_threads)
    for blas in _blas_libraries():
        blas.set_num_threads(1)
