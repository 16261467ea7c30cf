"""Advice at the end of a run that came to nothing."""

import logging

from livetrack.capture.source import Source
from livetrack.capture.video import Video
from livetrack.summary import Summary

_log = logging.getLogger("livetrack")


def hint_if_faceless(source: Source, summary: Summary) -> None:
    """Names the causes that a player hides, when a whole video held no face."""
    if isinstance(source, Video) and summary.frames and not summary.frames_found:
        _log.warning(
            "no face was found in %s. If it lies on its side, give --rotate. Only the first video "
            "track is read; for a dashcam's second: ffmpeg -i IN -map 0:v:1 -c copy OUT.mp4",
            source.name,
        )
