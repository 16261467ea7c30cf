"""What macOS needs before OpenCV can open a camera. Elsewhere these do nothing."""

import importlib
import logging
import sys
import time
from typing import Any

from livetrack.errors import SourceError

_log = logging.getLogger("livetrack")

_NOT_DETERMINED, _AUTHORIZED = 0, 3  # AVAuthorizationStatus
_ANSWER_TIMEOUT_S, _POLL_S = 120.0, 0.1


def _framework() -> Any:
    """PyObjC's AVFoundation, which the camera lister installs on a Mac."""
    return importlib.import_module("AVFoundation") if sys.platform == "darwin" else None


def ask_for_camera_permission() -> None:
    """Asks, and waits for the answer. OpenCV asks too, but fails 0.1 s later."""
    if not (framework := _framework()):
        return
    cameras, video = framework.AVCaptureDevice, framework.AVMediaTypeVideo
    if cameras.authorizationStatusForMediaType_(video) == _NOT_DETERMINED:
        _log.warning("waiting for you to allow the camera, in the dialog that macOS shows")
        cameras.requestAccessForMediaType_completionHandler_(video, lambda _: None)
    deadline_s = time.monotonic() + _ANSWER_TIMEOUT_S
    while (status := cameras.authorizationStatusForMediaType_(video)) != _AUTHORIZED:
        if status != _NOT_DETERMINED or time.monotonic() > deadline_s:
            raise SourceError(
                "macOS gives no permission to use the camera; allow your terminal under "
                "System Settings > Privacy & Security > Camera, then restart the terminal"
            )
        notice_devices()
        time.sleep(_POLL_S)


def notice_devices() -> None:
    """Lets macOS update its list of cameras, which it does on the main thread's run loop only."""
    if framework := _framework():
        framework.NSRunLoop.currentRunLoop().runUntilDate_(framework.NSDate.date())
