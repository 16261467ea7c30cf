import io
import os
import pickle
import shutil
import subprocess
import time
import wave
from contextlib import closing, contextmanager

import cv2
import numpy as np
import pytest
from support import (
    cli,
    environment,
    images_of,
    line_count,
    rows_of,
    start,
    wait_until,
    write_video,
)

import livetrack
from livetrack.loop import Step
from livetrack.output import screen_process
from livetrack.output.screen import key_of, why_no_window
from livetrack.output.sound import AlarmSound

UNLISTED_KEYS = [
    "Up",
    "Down",
    "Home",
    "Prior",
    "F1",
    "F2",
    "KP_Enter",
    "p",
    "ctrl+r",
]


class Shown:
    """A run with a real window, which writes a.csv."""

    def __init__(self, folder, display):
        self.folder, self.display = folder, display

    @contextmanager
    def running(self, *arguments):
        options = ["--csv", "a.csv", "--mute"]
        with start(*arguments, *options, cwd=self.folder, DISPLAY=self.display) as process:
            try:
                wait_until(lambda: self.rows() > 2)
                self.window = wait_until(
                    lambda: self.xdotool("search", "--onlyvisible", "--name", "^livetrack$")
                )[0]
                self.xdotool("mousemove", "--window", self.window, "50", "50")
                self.xdotool("windowfocus", "--sync", self.window)
                yield
                self.xdotool("key", "q")
                assert process.wait(30) == 0
            finally:
                process.kill()

    def xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *arguments],
            capture_output=True,
            text=True,
            env=environment(DISPLAY=self.display),
        ).stdout.split()

    def rows(self):
        return line_count(self.folder / "a.csv")

    def frames(self):
        return [int(row["frame"]) for row in rows_of(self.folder / "a.csv")]

    def snapshot_after(self, *keys):
        self.xdotool("key", "--delay", "200", *keys, "s")
        wait_until(
            lambda: any(path.read_bytes()[-8:-4] == b"IEND" for path in self.folder.glob("*.png"))
        )
        picture = cv2.imread(str(path := next(self.folder.glob("*.png"))))
        path.unlink()
        return picture.astype(int)


@pytest.fixture
def shown(tmp_path, display):
    return Shown(tmp_path, display)


def test_the_keys_of_a_real_window(tmp_path, shown):
    def stage_after(key):
        """The picture and the panel's lower part. Notices and sketches may change by themselves."""
        picture = shown.snapshot_after(key)
        return np.append(picture[50:480, :776], picture[280:480, 776:])

    with shown.running("demo"):
        shown.xdotool("key", "--delay", "60", *UNLISTED_KEYS)
        shown.xdotool("key", "--delay", "300", "r", "a", "Tab", "Left", "r")
        plain, rows = stage_after("space"), shown.rows()
        for key in "mtkh":
            assert np.abs(stage_after(key) - plain).mean() > 1, key
            assert np.array_equal(stage_after(key), plain), key
        assert shown.frames() == list(range(rows - 1))
    (recording,) = set(tmp_path.iterdir()) - {tmp_path / "a.csv"}
    with livetrack.open_source(recording) as source:
        keys = [(frame.set_ahead, frame.next_face) for frame in source]
    assert np.sum(keys, axis=0).tolist() == [1, 1]


def test_the_arrows_seek_and_while_paused_they_step(shown):
    with shown.running("demo"):
        shown.snapshot_after("Right", "Right", "Left", "space")
        before = shown.frames()
        assert [step for step in np.diff(before) if step != 1] == pytest.approx(
            [150, 150, -150], abs=1
        )
        shown.snapshot_after("Right", "Right", "Left", "Left", "Left")
        assert [frame - before[-1] for frame in shown.frames()[len(before) :]] == [1, 2, 1, 0, -1]


def test_a_portrait_video_fits_the_screen_and_follows_a_resize(tmp_path, shown, collins):
    write_video(tmp_path / "a.mp4", [collins.moved(300 + 500j, size=(600, 1400)).image] * 5)
    with shown.running("a.mp4", "--loop"):
        place = dict(
            one.split("=") for one in shown.xdotool("getwindowgeometry", "--shell", shown.window)
        )
        x, y, width, height = (int(place[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        assert 0 <= x < x + width <= 1400
        assert 0 <= y < y + height <= 1000
        assert shown.snapshot_after().shape == (height, width, 3)
        shown.xdotool("windowsize", "--sync", shown.window, "700", "500")
        wait_until(lambda: shown.snapshot_after().shape == (500, 700, 3))


def test_data_is_never_mirrored(tmp_path, display, collins):
    write_video(tmp_path / "a.mp4", [collins.moved(to=200 + 200j).image] * 10)
    (tmp_path / "c.yaml").write_text("window: {mirror: true}")
    shown, plain = (
        cli("a.mp4", "--csv", "-", *more, cwd=tmp_path, DISPLAY=display)
        for more in (["--config", "c.yaml"], ["--no-window"])
    )
    assert (shown.stdout, shown.stderr) == (plain.stdout, plain.stderr)
    assert shown.stdout.count("\n") == 11


@pytest.mark.parametrize(
    ("code", "character"),
    [
        (ord("R"), "r"),
        pytest.param(0x100000 | ord("q"), "q", id="GTK with Num Lock"),
        pytest.param(0x10FF51, "left", id="Left on GTK with Num Lock"),
        pytest.param(0x270000, "right", id="Right on Windows"),
        pytest.param(0xF702, "left", id="Left on macOS"),
        pytest.param(0xFF52, "", id="Up on X11"),
        pytest.param(0x260000, "", id="Up on Windows"),
        pytest.param(0x710000, "", id="F2 on Windows"),
        pytest.param(0xF72B, "", id="End on macOS"),
        pytest.param(0x1000171, "", id="a Hungarian letter"),
    ],
)
def test_only_a_letter_is_taken_for_a_letter(code, character):
    assert key_of(code) == character


def test_the_outputs_are_whole_when_the_display_closes(tmp_path):
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "900x700x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            display = f":{int(server.stdout.readline())}"
            run = start("demo", "--csv", "a.csv", "--video", "a.mp4", cwd=tmp_path, DISPLAY=display)
            wait_until(lambda: line_count(tmp_path / "a.csv") > 10)
        finally:
            server.terminate()
    assert "the display has closed" in run.communicate(timeout=60)[1]
    assert len(images_of(tmp_path / "a.mp4")) == len(rows_of(tmp_path / "a.csv")) < 1350


def raises():
    raise cv2.error("no receiver")


@pytest.mark.parametrize(
    ("platform", "visibility", "closes"),
    [
        ("linux", [1, 0], True),
        ("linux", [1, raises], True),
        ("linux", [raises, raises], False),
        pytest.param("linux", [-1, -1], False, id="GTK"),
        pytest.param("darwin", [1, 0], False, id="minimised"),
    ],
)
def test_closing_is_noticed_where_it_can_be(monkeypatch, platform, visibility, closes):
    answers = iter(visibility)
    monkeypatch.setattr("sys.platform", platform)
    monkeypatch.setattr(cv2, "namedWindow", lambda *_: None)
    monkeypatch.setattr(cv2, "waitKeyEx", lambda _: -1)
    monkeypatch.setattr(
        cv2, "getWindowProperty", lambda *_: one() if callable(one := next(answers)) else one
    )
    monkeypatch.setattr(screen_process, "_main_screen", lambda: (0, 0, 800, 600))
    monkeypatch.setattr(screen_process, "_window_size", lambda _: None)
    requests, replies = io.BytesIO(2 * pickle.dumps((None, None, False))), io.BytesIO()
    screen_process.serve("title", b"", io.BufferedReader(requests), replies)
    expected = (800, 600), (-1, None), None if closes else (-1, None)
    assert replies.getvalue() == b"".join(map(pickle.dumps, expected))


def test_the_advice_for_a_headless_build_removes_every_build(monkeypatch):
    monkeypatch.setattr(cv2, "currentUIFramework", lambda: "")
    monkeypatch.setattr(
        "importlib.metadata.packages_distributions", lambda: {"cv2": ["opencv-python-headless"]}
    )
    assert "uninstall -y opencv-python opencv-python-headless, then" in why_no_window()


@pytest.fixture
def player(tmp_path, monkeypatch):
    """Makes the only sound player out of a line of shell."""

    def install(line):
        (tmp_path / "aplay").write_text(f"#!/bin/sh\nPATH={os.defpath}; cd '{tmp_path}'\n{line}\n")
        (tmp_path / "aplay").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


def sound_until(path, *alarms, muted=False, timeout_s=30):
    state = livetrack.DriverState(alarms=tuple(map(livetrack.EventType, alarms)))
    deadline_s = time.monotonic() + timeout_s
    with closing(AlarmSound(muted)) as sound:
        while not path.exists() and time.monotonic() < deadline_s:
            sound.on_step(Step(None, livetrack.Result(0, False), state, 0))
            time.sleep(0.01)
    return path.exists()


HEAR = 'cp "$1" part && mv part heard.wav'


def test_sleep_sounds_more_urgent_than_any_other_alarm(tmp_path, player):
    def pitch_and_loudness(*alarms):
        assert sound_until(tmp_path / "heard.wav", *alarms)
        with wave.open(str(tmp_path / "heard.wav")) as file:
            samples = np.frombuffer(file.readframes(10**6), "<i2").astype(float)
        (tmp_path / "heard.wav").unlink()
        return np.array([np.mean(np.diff(samples > 0)), samples.std()])

    player(HEAR)
    mild = np.max([pitch_and_loudness(one) for one in ("distraction", "drowsy", "not_visible")], 0)
    for alarm in ("microsleep", "sleep", "unresponsive"):
        assert (pitch_and_loudness("distraction", alarm) > 1.5 * mild).all()


def test_a_muted_alarm_is_silent(tmp_path, player):
    player(HEAR)
    assert not sound_until(tmp_path / "heard.wav", "sleep", muted=True, timeout_s=0.5)


@pytest.mark.parametrize("fault", ["exit 1", "exec sleep 60"])
def test_a_player_that_fails_once_is_named_and_tried_again(tmp_path, player, caplog, fault):
    player(f"if [ ! -e failed ]; then touch failed; {fault}; fi; {HEAR}")
    assert sound_until(tmp_path / "heard.wav", "sleep")
    assert caplog.text.count("cannot be played") == 1
