"""The fitted models: plain arrays in .npz files, each checked against its hash."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from livetrack.errors import ModelError
from livetrack.images import Array
from livetrack.models import format_1

Arrays: TypeAlias = dict[str, Array]

SHIPPED = Path(__file__).parent
FORMAT_VERSION = 2
MANIFEST = "manifest.json"
NAMES = ("search", "face", "eye", "mouth", "identity", "figure", "hu", "histogram")


def _fix(folder: Path) -> str:
    return "reinstall livetrack" if folder == SHIPPED else "run `livetrack train` again"


def read(path: Path) -> bytes:
    """A file of a model folder."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}; {_fix(path.parent)}") from error


def load(folder: Path, name: str) -> Arrays:
    """One model, in today's format. What a folder of format 1 lacks comes from the shipped."""
    path = folder / f"{name}.npz"
    try:
        manifest = json.loads(read(folder / MANIFEST))
        version = manifest["format_version"]
        if version == 1 and name in format_1.LACKING:
            return load(SHIPPED, name)
        digest = manifest["sha256"][path.name]
    except (ValueError, KeyError, TypeError) as error:
        problem = f"{folder / MANIFEST} is damaged or omits {path.name}"
        raise ModelError(f"{problem}; {_fix(folder)}") from error
    if version not in (1, FORMAT_VERSION):
        raise ModelError(f"{folder} holds models of format {version}; upgrade livetrack")
    content = read(path)
    if hashlib.sha256(content).hexdigest() != digest:
        raise ModelError(f"the model {path} is damaged (its hash is wrong); {_fix(folder)}")
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return format_1.migrated(name, dict(arrays)) if version == 1 else dict(arrays)


def save(folder: Path, name: str, arrays: Mapping[str, Any]) -> None:
    """Writes one model, and the manifest of all that the folder then holds."""
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays)
    digests = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(folder.glob("*.npz"))
    }
    manifest = {"format_version": FORMAT_VERSION, "sha256": digests}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
