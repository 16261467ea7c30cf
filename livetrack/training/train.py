"""Fitting every model, each from a seed of its own."""

import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.random import Generator

from livetrack import models
from livetrack.capture.files import pictures_in
from livetrack.detection.label_matcher import DESCRIPTORS
from livetrack.errors import DataError, writing
from livetrack.threads import use_one_thread
from livetrack.training.cells import Arrays, Material, train_cells
from livetrack.training.figure import read_classes, train_figure
from livetrack.training.label_classes import Method, train_label_matcher
from livetrack.training.portraits import read_faces
from livetrack.training.signatures import train_signature

_MODEL_NAMES = ("search", "face", "eye", "identity", "figure", *DESCRIPTORS)


def read_material(folder: Path, effort: float) -> Material:
    faces = [face for face in read_faces(folder / "faces") if face.split == "train"]
    scenes = folder / "backgrounds"
    backgrounds = pictures_in(scenes) if scenes.is_dir() else []
    if not faces:
        raise DataError(f"no face in {folder / 'faces'} has the split `train`; mark some")
    if not backgrounds:
        raise DataError(f"{scenes} holds no pictures; add some scenes without faces")
    return Material(faces, backgrounds, effort)


def train(folder: Path, material: Material, out: Path, seed: int, parts: Collection[str]) -> None:
    """Parts that are not fitted are kept as they are in `out`, or else copied from the shipped."""
    use_one_thread()  # The workers have the other cores, and spinning threads would starve them.
    classed = read_classes(folder / "faces") if "figure" in parts else []

    def random(part: str) -> Generator:
        return np.random.default_rng([seed, zlib.crc32(part.encode())])

    def save(name: str, arrays: Arrays) -> None:
        with writing(out):
            models.save(out, name, arrays)

    if "cells" in parts:
        for name, arrays in train_cells(material, np.random.default_rng(seed)).items():
            save(name, arrays)
    for name in _MODEL_NAMES:
        if name == "identity" and name in parts:
            save(name, train_signature(material, random(name)))
        elif name == "figure" and name in parts:
            save(name, train_figure(classed, material, out, random(name)))
        elif name in parts:
            save(name, train_label_matcher(Method(DESCRIPTORS[name]), material, random(name)))
        elif not (out / f"{name}.npz").exists():
            save(name, models.load(models.SHIPPED, name))
