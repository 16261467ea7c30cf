"""Ctrl-C, SIGTERM and a closing terminal, which must all leave the outputs whole."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from livetrack.loop import Controls

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]
# A closing terminal may send its signal twice, and a finger may slip.
_INSISTING_AFTER_S = 2.0
_CTRL_CLOSE_EVENT = 2


@contextmanager
def handling_signals(handle: Callable[[int], None]) -> Iterator[None]:
    """Hands every request to end to `handle`, except a hang-up that `nohup` has turned off."""
    before = {
        number: signal.signal(number, lambda received, _: handle(received))
        for number in _SIGNALS
        if not (number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN)
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def stopping_on_signals(controls: Controls) -> Iterator[list[int]]:
    """A signal lets the frame finish. A later one breaks into whatever holds that up."""
    received: list[int] = []
    first_s = 0.0

    def stop(number: int) -> None:
        nonlocal first_s
        first_s = first_s if received else time.perf_counter()
        received.append(number)
        controls.stop = True
        if time.perf_counter() - first_s > _INSISTING_AFTER_S:
            raise KeyboardInterrupt

    with handling_signals(stop), _outliving_the_console(controls):
        yield received


@contextmanager
def _outliving_the_console(controls: Controls) -> Iterator[None]:
    """Windows ends a process as soon as its handler of a closing console returns, or after 5 s."""
    if sys.platform != "win32":
        yield
    else:
        import ctypes

        done = threading.Event()

        def handle(event: int) -> bool:
            if event >= _CTRL_CLOSE_EVENT:
                controls.stop = True
                done.wait()
            return False

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(handle)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            done.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
