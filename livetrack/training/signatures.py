"""Fitting the signature: the directions of the cell moments that best tell faces apart."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.linalg import eigh

from livetrack.detection.patches import FACE
from livetrack.detection.reader import describe
from livetrack.images import Array
from livetrack.training.cells import Arrays, Material, face_jobs
from livetrack.training.portraits import portrait
from livetrack.training.samples import jitter
from livetrack.training.scenes import face_scene
from livetrack.training.workers import run_jobs

_SCENES_PER_FACE = 20
_DIRECTIONS = 64
_SHRINKAGE = 0.1


def draw_views(material: Material, random: Generator) -> list[Array]:
    """For each face, its moments in several scenes where it is in clear view."""
    views = []
    for face in map(portrait, material.faces):
        count = max(round(_SCENES_PER_FACE * material.effort), 4)
        scenes = [face_scene(face, material.backgrounds, random, True) for _ in range(count)]
        rows = [
            describe(scene.image, FACE, [jitter(scene.pair, 0.015, random).axes()])[0]
            for scene in scenes
            if abs(scene.forward) < 0.5 and all(eye.visible for eye in scene.eyes)
        ]
        if len(rows) > 1:
            views.append(np.array(rows))
    return views


def train_signature(material: Material, random: Generator) -> Arrays:
    jobs = face_jobs(replace(material, faces=material.faces[::2]), 40)
    views = [rows for job in run_jobs("drawing views", draw_views, jobs, random) for rows in job]
    means = np.array([rows.mean(axis=0) for rows in views])
    changes = np.concatenate([rows - mean for rows, mean in zip(views, means, strict=True)])
    within = (changes.T @ changes / len(changes)).astype(float)
    within += _SHRINKAGE * np.trace(within) / len(within) * np.eye(len(within))
    _, directions = eigh(np.cov(means.T), within)
    projection = directions[:, -_DIRECTIONS:].T.astype(np.float16)
    return {"projection": projection, "offset": projection.astype(np.float32) @ means.mean(axis=0)}
