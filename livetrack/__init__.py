"""Real-time webcam eye tracking and driver awareness.

tracker = livetrack.Tracker()
with livetrack.open_source(0) as frames:
    for frame in frames:
        print(tracker.update(frame.image, frame.time_s))
"""

import importlib
from typing import TYPE_CHECKING

from livetrack import opencv_settings  # noqa: F401  It must come before OpenCV.

if TYPE_CHECKING:
    from livetrack.capture.opening import open_source
    from livetrack.capture.recorder import Recorder
    from livetrack.capture.source import Source
    from livetrack.config import Config
    from livetrack.config_file import load_config
    from livetrack.driver.monitor import DriverMonitor
    from livetrack.errors import (
        ConfigError,
        DataError,
        ImageError,
        LivetrackError,
        ModelError,
        OutputError,
        SourceError,
    )
    from livetrack.output.overlay import draw
    from livetrack.replaying import Replay, replay
    from livetrack.results import (
        Corner,
        Direction,
        DriverState,
        Event,
        EventType,
        Eye,
        Eyelid,
        EyeState,
        Frame,
        Gaze,
        Head,
        Level,
        Mouth,
        Point,
        Reason,
        Region,
        Result,
        Sign,
    )
    from livetrack.summary import Summary
    from livetrack.tracking.still import detect, detect_all
    from livetrack.tracking.tracker import Tracker

__all__ = [
    "Config",
    "ConfigError",
    "Corner",
    "DataError",
    "Direction",
    "DriverMonitor",
    "DriverState",
    "Event",
    "EventType",
    "Eye",
    "EyeState",
    "Eyelid",
    "Frame",
    "Gaze",
    "Head",
    "ImageError",
    "Level",
    "LivetrackError",
    "ModelError",
    "Mouth",
    "OutputError",
    "Point",
    "Reason",
    "Recorder",
    "Region",
    "Replay",
    "Result",
    "Sign",
    "Source",
    "SourceError",
    "Summary",
    "Tracker",
    "detect",
    "detect_all",
    "draw",
    "load_config",
    "open_source",
    "replay",
]

# Where the names above live. They load on first use, so that the command can answer Ctrl-C
# while OpenCV and NumPy are still loading. What nearly every program needs comes first.
_MODULES = (
    "errors",
    "results",
    "tracking.tracker",
    "tracking.still",
    "driver.monitor",
    "config_file",
    "capture.opening",
    "capture.recorder",
    "replaying",
    "output.overlay",
)

if not TYPE_CHECKING:  # Or type checkers would accept any name.

    def __getattr__(name):
        for home in _MODULES if name in __all__ else ():
            if hasattr(module := importlib.import_module(f"livetrack.{home}"), name):
                return globals().setdefault(name, getattr(module, name))
        raise AttributeError(f"module 'livetrack' has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
