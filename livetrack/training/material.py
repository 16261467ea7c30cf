"""What there is to learn from: every labelled folder under one directory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from numpy.random import Generator

from livetrack.capture.files import pictures_in
from livetrack.errors import DataError
from livetrack.table_file import read_table
from livetrack.training.faces import Labelled, read_faces
from livetrack.training.portraits import portrait
from livetrack.training.scenes import ORDINARY, SHOTS_PER_POSE, Mix, Scene, face_scenes
from livetrack.training.workers import chunks

_BACKGROUNDS = "backgrounds"


@dataclass(frozen=True)
class Profile:
    """A face in full profile. `nose_x` is 1 if it points to the image's right, or -1."""

    path: Path
    nose_x: int


@dataclass(frozen=True)
class Material:
    """The training split. `effort` scales the number of scenes drawn from it."""

    faces: Sequence[Labelled]
    profiles: Sequence[Profile]
    backgrounds: Sequence[Path]
    effort: float = 1.0

    def in_jobs(self, faces_per_job: int) -> list["Material"]:
        """The faces, dealt out."""
        return [replace(self, faces=faces) for faces in chunks(self.faces, faces_per_job)]

    def scenes(
        self, per_face: float, random: Generator, mix: Mix = ORDINARY
    ) -> Iterator[tuple[Labelled, Scene]]:
        """On average `per_face` scenes of an ordinary face, at full effort."""
        for face in self.faces:
            poses = int(per_face * _worth(face) * self.effort / SHOTS_PER_POSE + random.random())
            if poses:
                upright = portrait(face)
                for _ in range(poses):
                    for scene in face_scenes(upright, self.backgrounds, random, mix):
                        yield face, scene


def _worth(face: Labelled) -> float:
    """Small pictures have rough labels. Turned heads, narrow eyes and wide mouths are rare."""
    worth = 0.4 if face.eye_distance_px < 42 else 1.5 if face.eye_distance_px > 110 else 1.0
    worth *= 0.6 if face.doubtful else 1
    worth *= 1.3 if abs(face.yaw_deg) > 20 or abs(face.pitch_deg) > 18 else 1
    worth *= 2 if face.gap(0) < 0.07 else 1
    return worth * (3 if face.lip_gap > 0.35 else 1)


def _read_profiles(folder: Path) -> list[Profile]:
    return [
        Profile(row.file(), 1 if row.choice("nose_towards", ("left", "right")) == "right" else -1)
        for row in read_table(folder / "profiles.csv", ("file", "split", "nose_towards"))
        if row.choice("split", ("train", "test")) == "train"
    ]


def read_material(data: Path, effort: float) -> Material:
    """Faces come from each folder with `mesh.npz`, and profiles from each with `profiles.csv`."""
    meshed = sorted(path.parent for path in data.glob("*/mesh.npz"))
    if not meshed:
        raise DataError(f"no folder in {data} holds labels.csv and mesh.npz; see docs/training.md")
    faces = [face for folder in meshed for face in read_faces(folder) if face.split == "train"]
    if not faces:
        raise DataError(f"no face in {data} has the split `train`; mark some")
    scenes = data / _BACKGROUNDS
    backgrounds = pictures_in(scenes) if scenes.is_dir() else []
    if not backgrounds:
        raise DataError(f"{scenes} holds no pictures; add some scenes without faces")
    tables = sorted(data.glob("*/profiles.csv"))
    profiles = [profile for table in tables for profile in _read_profiles(table.parent)]
    return Material(faces, profiles, backgrounds, effort)
