"""What each departure from the paper gains: `python benchmarks/methods.py DATA`.

It fits models of its own, so it needs the extra `train`, and some minutes.
"""

import math
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from arena import print_head, print_row

from livetrack.detection.descriptors import hu_descriptor
from livetrack.detection.label_matcher import CLASSES, LabelClassifier, Mixture
from livetrack.detection.matcher import Search, whole
from livetrack.images import read_picture
from livetrack.scoring.folders import read_portraits
from livetrack.scoring.metrics import eye_errors
from livetrack.threads import use_one_thread
from livetrack.training.label_classes import Method, train_label_matcher
from livetrack.training.material import read_material


def hu_only(patches):
    return hu_descriptor(patches)[:, :35]


class OneLook(LabelClassifier):
    def label_again(self, image, first):
        return first


class AsPrinted(OneLook):
    """Equations 7 and 8: each patch must be nearest its own class, and the nearest pair wins."""

    def __init__(self, descriptor, arrays):
        self.descriptor, self.classes = descriptor, [Mixture(arrays, name) for name in CLASSES]

    def rank(self, one):
        return one.logit

    def logits(self, patches):
        right, left = (
            np.hstack([one.squared_distances(self.descriptor(eye)) for one in self.classes])
            for eye in patches
        )
        passed = (right.argmin(axis=1) == 0) & (left.argmin(axis=1) == 1)
        return np.where(passed, -np.sqrt(right[:, 0] + left[:, 1]), -np.inf)


def hu_steps(data):
    material = read_material(data, 1.0)
    material = replace(material, faces=material.faces[::5])
    faces, bioid = read_portraits(data / "faces"), read_portraits(data / "bioid")
    studio = [
        row
        for row in zip(faces.paths, faces.eyes, strict=True)
        if row[0].name.startswith(("london", "canada"))
    ]
    webcam = list(zip(bioid.paths, bioid.eyes, strict=True))[::10]

    def score(title, matcher):
        shares = []
        for rows in (studio, webcam):
            images = (read_picture(path) for path, _ in rows)
            matches = [matcher.search(one, Search(whole(one), (28, math.inf)))[0] for one in images]
            errors = eye_errors(
                np.array([match.pair for match in matches]), np.array([eyes for _, eyes in rows])
            )
            shares.append(
                np.mean(
                    (errors.max(axis=1) <= 0.25) & np.isfinite([match.logit for match in matches])
                )
            )
        print_row(title, *(f"{share:.0%}" for share in shares))

    steps = {
        "Ranked by likelihood ratio": Method(hu_only, 1, 1, 0, False),
        "A mixture for each class": Method(hu_only, hard_rounds=0, discriminative=False),
        "Hard negatives": Method(hu_only, discriminative=False),
        "Each region's area, centroid and spread": Method(hu_descriptor, discriminative=False),
        "Mixtures moved to tell the classes apart": Method(hu_descriptor),
    }
    print_head("Both eyes within 0.25 d", "london and canada", "BioID, every tenth")
    for title, method in steps.items():
        arrays = train_label_matcher(method, material, np.random.default_rng(0))
        if method.eye_components == 1:
            score("As printed", AsPrinted(method.descriptor, arrays))
        score(title, OneLook(method.descriptor, arrays))
    score("A second look at the best eight", LabelClassifier(method.descriptor, arrays))


if __name__ == "__main__":
    use_one_thread()
    hu_steps(Path(sys.argv[1]))
