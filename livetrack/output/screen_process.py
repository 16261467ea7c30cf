"""The process that owns the window. It is run by its path, and imports nothing of livetrack.

It first writes the screen's size. Each request on standard input is a pickle of three things: the
offset and shape of a picture in the shared memory, a size for the window, and whether to fill the
screen. The first two may be None. The answer is the code of a key (-1 for none) and the window's
size, or None once the user has closed the window. The process ends with its input.
"""

import io
import os
import pickle
import signal
import sys
from multiprocessing.shared_memory import SharedMemory
from typing import BinaryIO

import cv2
import mss
import numpy as np

# A small laptop's, for a display that will not tell.
_USUAL_SCREEN = (0, 0, 1366, 768)
_TITLE_BAR_PX = 30


def _main_screen() -> tuple[int, int, int, int]:
    """Its left, top, width and height, which OpenCV cannot tell."""
    try:
        with mss.MSS() as screens:
            main = screens.primary_monitor
    except mss.ScreenShotError:
        return _USUAL_SCREEN
    return main["left"], main["top"], main["width"], main["height"]


def _visibility(title: str) -> float:
    try:
        return cv2.getWindowProperty(title, cv2.WND_PROP_VISIBLE)
    except cv2.error:  # Qt raises once its last window is gone.
        return 0.0


def _window_size(title: str) -> tuple[int, ...] | None:
    # macOS gives the picture's size, not the window's, and scales the picture itself.
    try:
        return None if sys.platform == "darwin" else tuple(cv2.getWindowImageRect(title)[2:])
    except cv2.error:
        return None


def serve(title: str, pixels: memoryview, requests: io.BufferedReader, answers: BinaryIO) -> None:
    """Shows pictures until the requests end."""
    cv2.namedWindow(title, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
    # Only now: an X server resets when its last client leaves, and would refuse the window.
    left, top, width, height = _main_screen()
    pickle.dump((width, height), answers)
    was_visible = was_full = False
    while requests.peek(1):
        place, size, is_full = pickle.load(requests)
        if place:
            cv2.imshow(title, np.ndarray(place[1], np.uint8, pixels, place[0]))
        if size:
            cv2.resizeWindow(title, *size)
            spare_x, spare_y = width - size[0], max(height - size[1] - _TITLE_BAR_PX, 0)
            cv2.moveWindow(title, left + spare_x // 2, top + spare_y // 2)
        if is_full != was_full:
            mode = cv2.WINDOW_FULLSCREEN if is_full else cv2.WINDOW_NORMAL
            cv2.setWindowProperty(title, cv2.WND_PROP_FULLSCREEN, mode)
            was_full = is_full
        key, visibility = cv2.waitKeyEx(1), _visibility(title)
        was_visible |= visibility > 0
        # GTK always says -1 (https://github.com/opencv/opencv/issues/25346), and macOS says 0 for
        # a window that is only minimised.
        is_closed = was_visible and visibility == 0 and sys.platform != "darwin"
        pickle.dump(None if is_closed else (key, _window_size(title)), answers)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    private_output = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # Whatever a toolkit prints must not pass for an answer.
    cv2.setNumThreads(1)  # Sharing out one copy of a picture costs more than it saves.
    shared = SharedMemory(sys.argv[2])
    assert shared.buf is not None
    serve(sys.argv[1], shared.buf, os.fdopen(0, "rb"), private_output)
