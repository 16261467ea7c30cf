"""From the paths that the user names to the recordings under them."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from livetrack.batch.summary_table import is_summary
from livetrack.capture.opening import local_path
from livetrack.capture.source import redact
from livetrack.images import PICTURE_SUFFIXES

_log = logging.getLogger("livetrack")

VIDEO_SUFFIXES = frozenset({
    ".264", ".265", ".3g2", ".3gp", ".asf", ".avc", ".avi", ".dav", ".divx", ".dv", ".f4v", ".flv",
    ".h264", ".h265", ".hevc", ".ivf", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv",
    ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv", ".qt", ".ts", ".vob",
    ".webm", ".wmv", ".y4m",
})  # fmt: skip
# What lies beside videos as a matter of course, our own outputs among it.
_USUAL_SUFFIXES = PICTURE_SUFFIXES | {".csv", ".html", ".json", ".jsonl", ".md", ".txt", ".yaml"}


def find_recordings(names: Sequence[str]) -> dict[str, str]:
    """Maps each recording's absolute path or address to the name it is shown by.

    A folder stands for the videos anywhere under it, links included. Any folder that holds
    pictures and has no video under it is the frames of one recording. A saved table counts only
    when it is named, since those beside a video are mostly its own.
    """
    found: dict[str, tuple[str, str]] = {}
    passed_over: Counter[str] = Counter()
    for name in names:
        if (path := local_path(name)) is None:
            found[name] = name, redact(name)
            continue
        if len(names) > 1 and path.name == "summary.csv" and path.is_file() and is_summary(path):
            continue  # It comes with `results/*.csv`.
        inside = sorted(_under(path, set(), passed_over)) if path.is_dir() else []
        if path.is_dir() and not inside and any(path.glob("*.[cC][sS][vV]")):
            _log.warning(
                "%s has no videos; to analyse its tables, name each: %s", name, path / "*.csv"
            )
        for one in inside or [path]:
            # A folder may be reached by several links, but two links to one file are two names.
            place = os.path.join(os.path.realpath(one.parent), one.name)
            found.setdefault(place, (os.path.abspath(one), str(one)))
    if passed_over:
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in passed_over.most_common(8))
        _log.warning("not taken for videos: %s; if one is, name the file itself", kinds)
    return dict(found.values())


def _under(folder: Path, visited: set[Path], passed_over: Counter[str]) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError:
        yield folder  # Its row will say why.
        return
    has_pictures = has_videos = False
    for entry in entries:
        path = Path(entry.path)
        suffix, is_hidden = path.suffix.lower(), entry.name.startswith(".")
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            for inner in _under(path, visited, Counter() if is_hidden else passed_over):
                is_video = inner.suffix.lower() in VIDEO_SUFFIXES
                has_videos |= is_video
                if is_video or not is_hidden:  # Hidden pictures are thumbnails.
                    yield inner
        elif suffix in VIDEO_SUFFIXES and not is_hidden:
            has_videos = True
            yield path
        elif not is_hidden:
            has_pictures |= suffix in PICTURE_SUFFIXES
            if suffix not in _USUAL_SUFFIXES:
                passed_over[suffix or "with no ending"] += 1
    if has_pictures and not has_videos:
        yield folder
