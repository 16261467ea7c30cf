"""What counts as an image, and reading one from a file."""

from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from livetrack.errors import ImageError, SourceError

Array: TypeAlias = NDArray[Any]

MAX_SIDE_PX = 8192
MAX_PIXELS = 8192 * 4320
PICTURE_SUFFIXES = frozenset({
    ".bmp", ".dib", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm",
    ".tif", ".tiff", ".webp",
})  # fmt: skip


def check_size(width_px: float, height_px: float) -> None:
    """Refuses a frame past the limit, before memory is spent on it."""
    if max(width_px, height_px) > MAX_SIDE_PX or width_px * height_px > MAX_PIXELS:
        raise ImageError(
            f"a frame of {width_px:.0f}x{height_px:.0f} is past the limit of 8K (8192x4320); "
            "scale it down first"
        )


def checked(image: object) -> Array:
    """The image as a contiguous array, or an ImageError that says what is wrong with it."""
    if not isinstance(image, np.ndarray):
        raise ImageError(
            f"an image must be a NumPy array, not {type(image).__name__}; "
            "read files with livetrack.open_source"
        )
    if image.dtype != np.uint8:
        raise ImageError(f"an image must be uint8, not {image.dtype}; convert it to 0..255")
    shape = image.shape
    if not image.size or len(shape) < 2 or shape[2:] not in ((), (3,), (1,)):
        raise ImageError(
            f"an image must have the shape (height, width) or (height, width, 3), not {shape}; "
            "pass one grey or BGR frame"
        )
    check_size(shape[1], shape[0])
    return np.ascontiguousarray(image[..., 0] if shape[2:] == (1,) else image)


def grey(image: Array) -> Array:
    """The image with one channel; itself if it has one."""
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def colour(image: Array) -> Array:
    """The image as BGR; itself if it is."""
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def resample(image: Array, x: Array, y: Array) -> Array:
    """The image's values at coordinates, which are broadcast against each other."""
    x, y = (np.ascontiguousarray(part, np.float32) for part in np.broadcast_arrays(x, y))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _stated_size(path: Path) -> tuple[int, int]:
    """From the header, so that a huge picture is refused before it is unpacked."""
    import imagesize  # Slow to load, and videos do not need it.

    with path.open("rb") as file:
        width, height = imagesize.get(file)
    return width, height


def _eight_bits(image: Array) -> Array:
    """Sensors store 10, 12 or 14 bits in 16, so the range is the least that holds the values."""
    if image.dtype == np.uint8:
        return image
    image = np.nan_to_num(image, posinf=0).clip(min=0)
    highest = float(image.max())
    if image.dtype.kind == "f" and highest <= 1:
        return cv2.convertScaleAbs(image.astype(np.float32), alpha=255)
    bits = max(int(highest).bit_length(), 8)
    return np.asarray(image // 2 ** (bits + bits % 2 - 8), np.uint8)


def read_picture(path: Path) -> Array:
    """A picture file as an upright 8-bit image, grey or BGR."""
    # imread cannot open non-ASCII names on Windows: https://github.com/opencv/opencv/issues/18305
    try:
        check_size(*_stated_size(path))
        flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
        image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}; check the path") from error
    except ImageError as error:
        raise ImageError(f"{path}: {error}") from None
    except cv2.error:
        image = None
    if image is None:
        raise SourceError(f"{path} is not a picture, or is damaged; save it as PNG or JPEG")
    return checked(_eight_bits(image))
