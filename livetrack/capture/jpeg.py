"""A camera's own JPEG pictures, whose grey can be decoded without their colour.

That grey differs by rounding from the grey of the decoded colour. So the loop tracks it whether or
not colour is wanted too, and a lossless recording keeps the JPEG itself.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from livetrack.images import Array
from livetrack.results import Frame

_START = b"\xff\xd8"
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def turned(image: Array, turn_deg: int) -> Array:
    """Clockwise, by a multiple of 90 degrees."""
    return cv2.rotate(image, _TURNS[turn_deg]) if turn_deg else image


def jpeg_in(read: Array) -> bytes:
    """The JPEG that a capture gave undecoded, as one row of bytes; empty for a picture."""
    is_row = read.ndim == 2 and len(read) == 1
    return read.tobytes() if is_row and read[0, :2].tobytes() == _START else b""


def decode(jpeg: bytes, in_colour: bool) -> Array | None:
    """None if it is too damaged."""
    flags = cv2.IMREAD_COLOR if in_colour else cv2.IMREAD_GRAYSCALE
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)


@dataclass(frozen=True, slots=True)
class JpegFrame(Frame):
    """A frame whose image is this JPEG, decoded and then turned by `turn_deg`."""

    jpeg: bytes = b""
    turn_deg: int = 0

    def __post_init__(self) -> None:
        # Whoever drops the image means to keep no picture.
        if self.image is None:
            object.__setattr__(self, "jpeg", b"")


def tracked_image(frame: Frame) -> Array | None:
    """What the tracker is given of a frame."""
    if not isinstance(frame, JpegFrame) or frame.image is None or frame.image.ndim == 2:
        return frame.image
    grey = decode(frame.jpeg, in_colour=False)
    return None if grey is None else turned(grey, frame.turn_deg)
