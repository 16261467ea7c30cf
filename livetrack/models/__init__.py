"""The fitted models: plain arrays in .npz files, each checked against its hash."""

import hashlib
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from livetrack.errors import ModelError
from livetrack.images import Array

SHIPPED = Path(__file__).parent
FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def load(folder: Path, name: str) -> dict[str, Array]:
    path = folder / f"{name}.npz"
    fix = "reinstall livetrack" if folder == SHIPPED else "run `livetrack train` again"
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        version, digest = manifest["format_version"], manifest["sha256"][path.name]
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {error.filename}: {error.strerror}; {fix}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder / MANIFEST} is damaged or omits {path.name}; {fix}") from error
    if version != FORMAT_VERSION:
        raise ModelError(f"{folder} holds models of format {version}; upgrade livetrack")
    if hashlib.sha256(content).hexdigest() != digest:
        raise ModelError(f"the model {path} is damaged (its hash is wrong); {fix}")
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)


def save(folder: Path, name: str, arrays: Mapping[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / f"{name}.npz", allow_pickle=False, **arrays)
    digests = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(folder.glob("*.npz"))
    }
    manifest = {"format_version": FORMAT_VERSION, "sha256": digests}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
