"""Picture files, and folders of them."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from livetrack.capture.source import Source
from livetrack.config import CaptureConfig
from livetrack.errors import ImageError, SourceError
from livetrack.images import PICTURE_SUFFIXES, read_picture
from livetrack.results import Frame

_log = logging.getLogger("livetrack")


def pictures_in(folder: Path) -> list[Path]:
    """In the order a person would number them: 2 before 10."""

    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    found = [path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES]
    return sorted(sorted(path for path in found if not path.name.startswith(".")), key=natural)


class Pictures(Source):
    """One picture, or the frames of a video kept as a folder of pictures."""

    def __init__(self, path: Path, config: CaptureConfig) -> None:
        super().__init__(str(path), config.rotate_deg)
        self.is_still = not path.is_dir()
        self.can_seek, self._first_index = not self.is_still, 0
        self._paths = [path] if self.is_still else pictures_in(path)
        self._still = read_picture(path) if self.is_still else None
        if not self._paths:
            raise SourceError(f"{path} holds no pictures; name a video, or a folder of frames")
        fps = config.fps_or_usual
        if config.fps is None and len(self._paths) > 1:
            _log.warning("%s is taken as %g pictures a second; if it is not, give --fps", path, fps)
        self.fps, self.expected_frames, self._step_s = fps, len(self._paths), 1 / fps

    def _rewind(self, time_s: float) -> None:
        self._first_index = min(max(int(time_s / self._step_s), 0), len(self._paths) - 1)

    def _read(self) -> Iterator[Frame]:
        unreadable = 0
        for index, path in enumerate(self._paths[self._first_index :], self._first_index):
            image = self._still
            try:
                image = read_picture(path) if image is None else image
            except (SourceError, ImageError) as error:
                _log.warning("skipping frame %d: %s", index, error)
                unreadable += 1
                self.lost_s += self._step_s
            yield Frame(image, round(index * self._step_s, 6), index)
        if unreadable == len(self._paths):
            raise SourceError(f"no picture in {self.name} can be read; save them as PNG or JPEG")
