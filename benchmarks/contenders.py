"""livetrack and its peers behind one call. Each runs in a process of its own, timed alike.

As a script, this serves one contender: it reads requests for frames from standard input, and
answers with the CPU time, the eyes and the mouth's openness. It must import in the peers'
environment too.
"""

import os
import pickle
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np


class Contender(NamedTuple):
    """Only `find` is timed, so the peers get their colour conversion free."""

    prepare: Callable
    find: Callable
    eyes_of: Callable
    mouth_of: Callable = lambda *_: None


def livetrack_contender(still, matcher="cells", faces=1):
    import livetrack

    config = livetrack.load_config(detection={"matcher": matcher}, tracking={"max_faces": faces})
    tracker = livetrack.Tracker(config)

    def eyes_of(result, _):
        enough = result.found and len(result.others) == faces - 1
        return enough and [complex(eye.x, eye.y) for eye in (result.right, result.left)]

    find = (lambda image, _: livetrack.detect(image, config)) if still else tracker.update
    return Contender(
        np.copy, find, eyes_of, lambda result, _: result.mouth and result.mouth.openness
    )


def mediapipe_contender(still, faces=1):
    import mediapipe

    mesh = mediapipe.solutions.face_mesh.FaceMesh(
        static_image_mode=still, refine_landmarks=True, max_num_faces=faces
    )

    def points(found, image, *indices):
        marks = (found.multi_face_landmarks[0].landmark[index] for index in indices)
        return [complex(p.x * image.shape[1] - 0.5, p.y * image.shape[0] - 0.5) for p in marks]

    def eyes_of(found, image):
        if len(found.multi_face_landmarks or ()) < faces:
            return None
        return points(found, image, 468, 473)

    def mouth_of(found, image):
        upper_lip, lower_lip, right, left = points(found, image, 13, 14, 468, 473)
        return abs(lower_lip - upper_lip) / abs(left - right)

    return Contender(
        lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGB),
        lambda image, _: mesh.process(image),
        eyes_of,
        mouth_of,
    )


def to_grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def dlib_contender(carry_box):
    import dlib
    import face_recognition_models

    detector = dlib.get_frontal_face_detector()
    predictor = dlib.shape_predictor(face_recognition_models.pose_predictor_model_location())
    box = None

    def find(image, _):
        nonlocal box
        if box is None or not carry_box:
            box = max(detector(image), key=lambda found: found.area(), default=None)
        if box is None:
            return None
        shape = predictor(image, box)
        nose = shape.part(30)
        box = dlib.centered_rect(nose, box.width(), box.height())
        return shape

    def eyes_of(shape, _):
        return (
            shape
            and np.array([complex(p.x, p.y) for p in shape.parts()])[36:48]
            .reshape(2, 6)
            .mean(1)
            .tolist()
        )

    return Contender(to_grey, find, eyes_of)


def haar_contender():
    faces, eyes = (
        cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_{name}.xml")
        for name in ("frontalface_default", "eye")
    )

    def find(image, _):
        for x, y, side, _ in sorted(
            faces.detectMultiScale(image, 1.1, 5, minSize=(60, 60)), key=lambda box: -box[2]
        ):
            boxes = sorted(
                eyes.detectMultiScale(image[y : y + side * 3 // 5, x : x + side]),
                key=lambda box: -box[2],
            )
            if len(boxes) > 1:
                centres = [
                    complex(x + u + (w - 1) / 2, y + v + (h - 1) / 2) for u, v, w, h in boxes[:2]
                ]
                return sorted(centres, key=lambda centre: centre.real)
        return None

    return Contender(to_grey, find, lambda found, _: found)


CONTENDERS = {
    "livetrack": lambda: livetrack_contender(still=False),
    "livetrack still": lambda: livetrack_contender(still=True),
    "livetrack hu": lambda: livetrack_contender(still=False, matcher="hu"),
    "livetrack three": lambda: livetrack_contender(still=False, faces=3),
    "mediapipe three": lambda: mediapipe_contender(still=False, faces=3),
    "mediapipe": lambda: mediapipe_contender(still=False),
    "mediapipe still": lambda: mediapipe_contender(still=True),
    "dlib": lambda: dlib_contender(carry_box=False),
    "dlib, box carried": lambda: dlib_contender(carry_box=True),
    "haar": haar_contender,
}


def serve(name):
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # The peers print.
    prepare, find, eyes_of, mouth_of = CONTENDERS[name]()
    while sys.stdin.buffer.peek(1):
        path, times_s = pickle.load(sys.stdin.buffer)
        rows = []
        for frame, time_s in zip(np.load(path).values(), times_s, strict=True):
            image = prepare(frame)
            started_s = time.process_time()
            found = find(image, time_s)
            cpu_s, eyes = time.process_time() - started_s, eyes_of(found, image) or None
            rows.append((cpu_s, eyes, eyes and mouth_of(found, image)))
        pickle.dump(rows, answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
