"""livetrack's accuracy beside its peers': `python benchmarks/accuracy.py DATA [PART...]`."""

import sys
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from arena import HERE, contest, print_head, print_row
from hardships import HARDSHIPS

import livetrack
from livetrack.images import colour, grey, read_picture
from livetrack.scoring.folders import detect_centres, read_portraits
from livetrack.scoring.metrics import eye_errors
from livetrack.training.faces import read_faces
from livetrack.training.lids import move_lids
from livetrack.training.material import Material
from livetrack.training.portraits import CANVAS, portrait, tone_at
from livetrack.training.turning import turn

STILLS = ("livetrack still", "mediapipe still")


def shares(found, truth, limits=(0.05, 0.25), rows=slice(None)):
    worse = eye_errors(found, truth, offset_free=True).max(axis=1)[rows]
    return " / ".join(f"{100 * np.mean(worse <= limit):.1f}" for limit in limits)


def peers(data):
    names, bioid = (*STILLS, "dlib", "haar"), read_portraits(data / "bioid")
    runs = contest(names, (colour(read_picture(path)) for path in bioid.paths))
    print_head("", *names)
    print_row(
        "BioID within 0.05 / 0.10 / 0.25 d, %",
        *(shares(run.eyes, bioid.eyes, (0.05, 0.1, 0.25)) for run in runs.values()),
    )
    runs = contest(
        names, (colour(read_picture(path)) for path in sorted((data / "no-faces").iterdir()))
    )
    print_row("Eyes found in `no-faces`", *(run.found.sum() for run in runs.values()))


def hardships(data):
    """Every third BioID picture."""
    bioid = read_portraits(data / "bioid")
    originals = [
        (grey(read_picture(path)), eyes)
        for path, eyes in zip(bioid.paths[::3], bioid.eyes[::3], strict=True)
    ]
    print_head("BioID within 0.05 / 0.25 d, %", *STILLS)
    for title, harden in HARDSHIPS.items():
        images, truth = zip(*(harden(*original) for original in originals), strict=True)
        print_row(
            title,
            *(
                shares(run.eyes, np.array(truth))
                for run in contest(STILLS, map(colour, images)).values()
            ),
        )


def groups(data):
    """The pictures are grey, so the cheek's brightness stands in for skin tone."""
    faces = read_portraits(data / "faces")
    images = [grey(read_picture(path)) for path in faces.paths]
    cheeks = [eyes + 0.5j * (eyes[1] - eyes[0]) for eyes in faces.eyes]
    tones = np.array(
        [
            sum(tone_at(image, at, 5) for at in pair)
            for image, pair in zip(images, cheeks, strict=True)
        ]
    )
    third = np.searchsorted(np.quantile(tones, [1 / 3, 2 / 3]), tones)
    wearers = (HERE / "spectacles.txt").read_text().splitlines()
    chosen = {
        f"{name} cheeks": third == index
        for index, name in enumerate(("darkest", "middle", "lightest"))
    }
    chosen["spectacles"] = np.array([path.name in wearers for path in faces.paths])
    chosen["turned over 20 degrees"] = abs(faces.poses_deg[:, 0]) > 20
    runs = contest(STILLS, map(colour, images))
    print_head("Test faces within 0.05 / 0.25 d, %", *STILLS)
    for title, rows in chosen.items():
        print_row(
            f"{title} ({rows.sum()})",
            *(shares(run.eyes, faces.eyes, rows=rows) for run in runs.values()),
        )


def held_out(data):
    return [portrait(face) for face in read_faces(data / "faces") if face.split == "test"]


def turned_pose_errors(data):
    """The share found and the mean yaw and pitch errors, on test faces turned 20 to 50 degrees."""
    random = np.random.default_rng(0)
    faces = [
        turn(
            face,
            random.choice([-1, 1]) * random.uniform(20, 50)
            - np.degrees(np.arcsin(face.forward[0])),
            random.uniform(-15, 15),
        )
        for face in held_out(data)
        if abs(face.forward[0]) < 0.3
    ]
    _, poses = detect_centres(
        (cv2.convertScaleAbs(face.image) for face in faces), livetrack.Config()
    )
    x, y, z = np.array([face.forward for face in faces]).T
    errors = abs(poses - np.degrees([np.arctan2(x, -z), np.arcsin(-y)]).T)
    return np.isfinite(errors[:, 0]).mean(), *np.nanmean(errors, axis=0)


def state_shares(data):
    """Of test faces' eyes, the share called open as they are, and closed once redrawn shut."""
    random, right = np.random.default_rng(0), {"open": [], "closed": []}
    for face in held_out(data):
        if all(eye.visible and eye.gap > 0.05 for eye in face.eyes):
            shut = face.image.copy()
            for eye in face.eyes:
                move_lids(shut, eye, CANVAS.eye_distance_px, 1.0, 0j, random)
            for state, image in (("open", face.image), ("closed", shut)):
                result = livetrack.detect(cv2.convertScaleAbs(image))
                right[state].append(
                    result.found and result.left.state == result.right.state == state
                )
    return np.mean(right["open"]), np.mean(right["closed"])


def confidences(data):
    """(confidence, is right) of each eye answered in drawn scenes of the test faces."""
    faces = [face for path in data.glob("*/mesh.npz") for face in read_faces(path.parent)]
    tested = [face for face in faces if face.split == "test" and not face.doubtful]
    material = Material(tested, [], sorted((data / "no-faces").iterdir()))
    readings = []
    for _, scene in material.scenes(4, np.random.default_rng(0)):
        result = livetrack.detect(scene.image)
        for eye, truth in zip((result.right, result.left), scene.eyes, strict=True):
            state = "closed" if truth.gap < 0.022 else "open" if truth.gap > 0.042 else None
            if eye and eye.state != "unknown" and state:
                readings.append((eye.confidence, eye.state == state and truth.visible is not False))
    return np.array(readings)


def calibration(data):
    given, right = confidences(data).T
    print_head("Confidence given", "eyes", "mean", "right")
    for low, high in pairwise((0, 0.5, 0.7, 0.85, 0.95, 1)):
        rows = (given > low) & (given <= high)
        print_row(
            f"{low} to {high}", rows.sum(), f"{given[rows].mean():.2f}", f"{right[rows].mean():.2f}"
        )


def drawn(data):
    print(
        "\nTurned on their mesh: {:.1%} found; mean error yaw {:.1f}, pitch {:.1f} degrees".format(
            *turned_pose_errors(data)
        )
    )
    print("Both eyes' state right: {:.1%} open, {:.1%} redrawn shut".format(*state_shares(data)))


if __name__ == "__main__":
    for part in (peers, hardships, groups, drawn, calibration):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
