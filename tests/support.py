"""Pictures, clips and scripted drivers for the tests."""

import csv
import os
import subprocess
import sys
import time
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
import pytest

import livetrack

ROOT = Path(__file__).parents[1]
RECORDINGS = ROOT / "recordings"
DATA = Path(os.environ.get("LIVETRACK_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the labelled data")
COMMAND = [sys.executable, "-m", "livetrack"]


class Shot(NamedTuple):
    image: np.ndarray
    right: complex
    left: complex

    def __repr__(self):
        return f"Shot({self.right}, {self.left})"

    @property
    def distance_px(self):
        return abs(self.left - self.right)

    def moved(self, to=320 + 200j, distance_px=None, roll_deg=0, size=(640, 480)):
        turn = (distance_px or self.distance_px) * np.exp(1j * np.radians(roll_deg))
        turn /= self.left - self.right
        shift = to - turn * (self.left + self.right) / 2
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        smooth = cv2.GaussianBlur(self.image, (0, 0), 0.35 / abs(turn))
        image = cv2.warpAffine(smooth, matrix, size, borderValue=(120, 120, 120))
        return Shot(image, turn * self.right + shift, turn * self.left + shift)

    def painted(self, *centres, width=0.7, height=0.45, tone=(140, 160, 200)):
        image, half = self.image.copy(), complex(width, height) * self.distance_px / 2
        for centre in centres:
            start, end = ((round(p.real), round(p.imag)) for p in (centre - half, centre + half))
            cv2.rectangle(image, start, end, tone, -1)
        return self._replace(image=image)

    def error(self, result):
        """The worse eye's error, in eye distances."""
        if not result.found:
            return np.inf
        right, left = (complex(eye.x, eye.y) for eye in (result.right, result.left))
        return max(abs(right - self.right), abs(left - self.left)) / self.distance_px


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def truth_of(name):
    return [
        Shot(
            None, *(complex(float(row[f"{s}_x"]), float(row[f"{s}_y"])) for s in ("right", "left"))
        )
        for row in rows_of(RECORDINGS / f"{name}.csv")
    ]


def images_of(path, count=None):
    with livetrack.open_source(path) as frames:
        return [frame.image for frame in islice(frames, count)]


def frame_of(name, index):
    return truth_of(name)[index]._replace(
        image=images_of(RECORDINGS / f"{name}.mp4", index + 1)[-1]
    )


def track(images, fps=30, config=None):
    tracker = livetrack.Tracker(config)
    return [tracker.update(image, index / fps) for index, image in enumerate(images)]


def noisy(image, count, sigma=3.0):
    random = np.random.default_rng(0)
    for _ in range(count):
        noise = random.standard_normal(image.shape[:2], np.float32) * sigma
        yield np.clip(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) + noise, 0, 255).astype(np.uint8)


def write_video(path, images, times_s=None, codec="libx264", rotation_deg=0, container=None):
    images = list(images)
    with av.open(str(path), "w", format=container) as video:
        stream = video.add_stream(codec, 30, options={"g": "10", "bf": "0"})
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if times_s:
            stream.codec_context.time_base = Fraction(1, 3000)
        if rotation_deg:
            stream.set_display_rotation(rotation_deg)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = round(times_s[index] * 3000) if times_s else index
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def environment(**changes):
    kept = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    return kept | changes


def cli(*arguments, cwd=None, **changes):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment(**changes), timeout=600
    )


def start(*arguments, cwd=None, **changes):
    command, pipe = [*COMMAND, *map(str, arguments)], subprocess.PIPE
    return subprocess.Popen(
        command, stdout=pipe, stderr=pipe, text=True, cwd=cwd, env=environment(**changes)
    )


def assert_refused(run, *words):
    errors = [line for line in run.stderr.splitlines() if not line.startswith("livetrack: opening")]
    assert run.returncode != 0
    assert len(errors) == 1, run.stderr
    for word in words:
        assert word in errors[0]


def wait_until(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)
    return value


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


def raised(events):
    return [str(event.type) for event in events if event.end_s is None]


def ended(events):
    return [str(event.type) for event in events if event.end_s is not None]
