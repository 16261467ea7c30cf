"""Seeking and looping. The window's keys for them are in test_window.py."""

import json
import signal

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import RECORDINGS, start, write_video

import livetrack
from livetrack.loop import Controls, Output, run

CLOSURES = RECORDINGS / "closures.mp4"
IMAGES = [np.full((48, 64, 3), 2 * number, np.uint8) for number in range(120)]
VARYING_S = np.cumsum([0] + [0.1] * 40 + [0.02] * 79).tolist()
CONFIG = livetrack.load_config(capture={"fps": 30})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seek")
    for name in ("a.mp4", "a.ts", "a.avi"):
        write_video(folder / name, IMAGES)
    for name in ("varying.mp4", "varying.mkv"):
        write_video(folder / name, IMAGES, VARYING_S)
    write_video(folder / "raw.h264", IMAGES, container="h264")
    (folder / "pictures").mkdir()
    with livetrack.Recorder(folder / "recording.mkv") as recorder:
        for index, image in enumerate(IMAGES):
            recorder.add(livetrack.Frame(image, 1 + VARYING_S[index], index))
            cv2.imwrite(str(folder / "pictures" / f"{index}.png"), image)
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "a.mp4",
        "a.ts",
        "a.avi",
        "varying.mp4",
        "varying.mkv",
        "raw.h264",
        "pictures",
        "recording.mkv",
    ],
)
@settings(max_examples=8)
@given(st.lists(st.floats(-1, 8), min_size=1, max_size=3))
def test_a_seek_lands_on_the_frame_that_a_player_shows(folder, name, targets_s):
    def marks(frames):
        return [(frame.time_s, int(frame.image[0, 0, 0])) for frame in frames]

    with livetrack.open_source(folder / name, CONFIG) as source:
        every = marks(source)
        for target_s in targets_s:
            source.seek(target_s)
            first = max(sum(time_s <= target_s for time_s, _ in every) - 1, 0)
            assert marks(source) == every[first:]
        assert source.lost_s == 0


@pytest.mark.parametrize(
    ("at_s", "to_s", "alarms"),
    [
        pytest.param(3.5, 8.5, [], id="from one closure into another"),
        pytest.param(6.5, 5.2, ["microsleep", "microsleep", "sleep"], id="back within a closure"),
        pytest.param(0.5, 9.5, [], id="over a long stretch"),
    ],
)
def test_nothing_is_measured_across_a_seek(at_s, to_s, alarms):
    controls, events, steps = Controls(), [], []

    class Seeker(Output):
        on_events = staticmethod(events.extend)

        def on_step(self, step):
            steps.append((step.frame.index, step.frame.time_s))
            if len(steps) == round(30 * at_s) + 1:
                controls.seek_s = to_s

    with livetrack.open_source(CLOSURES) as source:
        summary = run(source, livetrack.Config(), [Seeker()], controls)
    assert [one.type for one in events if one.end_s is None] == alarms
    assert [one.type for one in events if one.is_alarm and one.end_s] == alarms
    assert all(time_s == pytest.approx(index / 30, abs=1e-5) for index, time_s in steps)
    assert summary.duration_s == pytest.approx(at_s + 299 / 30 - to_s, abs=1e-5)


def test_every_pass_of_a_loop_gives_the_same_events():
    count = len(livetrack.replay(CLOSURES).events)
    with start(CLOSURES, "--no-window", "--loop", "--events", "-") as looping:
        events = [json.loads(looping.stdout.readline()) for _ in range(2 * count)]
        looping.send_signal(signal.SIGINT)
        looping.communicate()
    assert events[:count] == events[count:]
    assert looping.returncode == 0
