"""Deciding that outputs may be written, before any of them is touched."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import cv2

from livetrack.errors import OutputError, writing
from livetrack.images import Array

STANDARD_OUTPUT = "-"
_WRITABLE_PICTURES = (".bmp", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp")


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_outputs(
    outputs: Mapping[str, str | None], inputs: Iterable[Path], overwrite: bool
) -> None:
    """`outputs` maps each option to the path given for it, if any."""
    named = {option: name for option, name in outputs.items() if name is not None}
    piped = [option for option, name in named.items() if name == STANDARD_OUTPUT]
    if len(piped) > 1:
        raise OutputError(
            f"{' and '.join(piped)} cannot share standard output; name a file for one"
        )
    if piped and piped[0] not in ("--csv", "--events"):
        raise OutputError(f"{piped[0]} cannot go to standard output; name a file")
    paths = {option: Path(name) for option, name in named.items() if option not in piped}
    inputs = list(inputs)
    for index, (option, path) in enumerate(paths.items()):
        with writing(path):
            if any(_same_file(path, source) for source in inputs):
                raise OutputError(
                    f"{option} would write over the input {path}; choose another name"
                )
            if any(_same_file(path, other) for other in list(paths.values())[:index]):
                raise OutputError(f"two outputs are both {path}; give each its own name")
            _check_place(path, overwrite)


def _check_place(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise OutputError(f"{path} is a folder; name a file in it")
    if path.is_file() and not overwrite:
        raise OutputError(f"{path} exists; choose another name, or add --overwrite")
    if not path.parent.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {path.parent}; create it")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise OutputError(f"cannot write {path}: permission denied; choose another place")


def check_picture_name(name: str | None) -> None:
    """Refuses a name whose ending is no format that holds colour."""
    if name is not None and Path(name).suffix.lower() not in _WRITABLE_PICTURES:
        raise OutputError(f"{name} does not name a kind of picture; end it in .png or .jpg")


def write_picture(path: Path, image: Array) -> None:
    """Writes the format that the name's ending stands for."""
    with writing(path):
        path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def unused_path(stem: str, suffix: str) -> Path:
    """The name in the working directory, numbered if it is taken."""
    path, number = Path(stem + suffix), 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}{suffix}")
    return path
