"""The process that owns the window. It is run by its path, and imports nothing of livetrack.

For each pickle on standard input (a picture, or None) it answers with the code of a key, -1 for
none, or None once the user has closed the window. It ends with its input.
"""

import io
import os
import pickle
import signal
import sys
from typing import BinaryIO

import cv2


def _visibility(title: str) -> float:
    try:
        return cv2.getWindowProperty(title, cv2.WND_PROP_VISIBLE)
    except cv2.error:  # Qt raises once its last window is gone.
        return 0.0


def serve(title: str, requests: io.BufferedReader, answers: BinaryIO) -> None:
    """Shows pictures until the requests end."""
    cv2.namedWindow(title, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    was_visible = False
    while requests.peek(1):
        if (picture := pickle.load(requests)) is not None:
            cv2.imshow(title, picture)
        key, visibility = cv2.waitKeyEx(1), _visibility(title)
        was_visible |= visibility > 0
        # GTK always says -1 (https://github.com/opencv/opencv/issues/25346), and macOS says 0 for
        # a window that is only minimised.
        is_closed = was_visible and visibility == 0 and sys.platform != "darwin"
        pickle.dump(None if is_closed else key, answers)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    private_output = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # Whatever a toolkit prints must not pass for an answer.
    serve(sys.argv[1], os.fdopen(0, "rb"), private_output)
