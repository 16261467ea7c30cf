import subprocess
import threading

import cv2
import numpy as np
import pytest
from support import RECORDINGS, environment, line_count, seen, start, wait_until

import livetrack
from livetrack.capture import devices
from livetrack.loop import Controls, Step, run
from livetrack.output.recording import RecordingSwitch
from livetrack.output.sound import AlarmSound
from livetrack.output.window import Window, why_no_window
from livetrack.testing import FakeCamera


def test_the_keys_of_a_real_window(tmp_path, display):
    def xdotool(*arguments):
        command = ["xdotool", *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, env=environment(DISPLAY=display)
        ).stdout.split()

    def snapshot_after(key):
        xdotool("key", "--delay", "200", key, "s")
        wait_until(
            lambda: any(path.read_bytes()[-8:-4] == b"IEND" for path in tmp_path.glob("*.png"))
        )
        picture = cv2.imread(str(next(tmp_path.glob("*.png"))))
        next(tmp_path.glob("*.png")).unlink()
        return picture[60:].astype(int)

    with start("demo", "--csv", "a.csv", "--mute", cwd=tmp_path, DISPLAY=display) as process:
        try:
            window = wait_until(
                lambda: xdotool("search", "--onlyvisible", "--name", "^livetrack$")
            )[0]
            xdotool("mousemove", "--window", window, "50", "50", "windowfocus", "--sync", window)
            xdotool("key", "--delay", "300", "r", "a", "r")
            plain = snapshot_after("space")
            rows = line_count(tmp_path / "a.csv")
            for key in "mtkh":
                assert np.abs(snapshot_after(key) - plain).mean() > 1, key
                assert np.array_equal(snapshot_after(key), plain), key
            assert line_count(tmp_path / "a.csv") == rows
            xdotool("key", "q")
            assert process.wait(30) == 0
        finally:
            process.kill()
    with livetrack.open_source(next(tmp_path.glob("*.mkv"))) as source:
        assert sum(frame.set_ahead for frame in source) == 1


def raises():
    raise cv2.error("no receiver")


@pytest.mark.parametrize(
    ("visibility", "key", "stops"),
    [
        ([1, 0], -1, True),
        ([-1], -1, False),
        ([1, raises], -1, True),
        ([raises], -1, False),
        ([1], 27, True),
        ([1], ord("m"), False),
    ],
)
def test_closing_is_noticed_where_it_can_be_and_data_is_never_mirrored(
    monkeypatch, visibility, key, stops
):
    answers, threads = iter(visibility), set()

    def visible(*_):
        answer = next(answers, visibility[-1])
        return answer() if callable(answer) else answer

    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(cv2, "namedWindow", lambda *_: None)
    monkeypatch.setattr(cv2, "imshow", lambda *_: threads.add(threading.current_thread()))
    monkeypatch.setattr(cv2, "waitKey", lambda _: key)
    monkeypatch.setattr(cv2, "getWindowProperty", visible)
    config, controls, sound, clip = (
        livetrack.Config(),
        Controls(),
        AlarmSound(True),
        RECORDINGS / "closures.mp4",
    )
    with livetrack.open_source(clip) as source:
        window = Window(source, config, controls, RecordingSwitch(config.record, False), sound)
        summary = run(source, config, [window], controls)
    sound.close()
    assert (summary != livetrack.replay(clip).summary) == stops
    assert threads == {threading.main_thread()}


def test_a_headless_build_is_explained(monkeypatch):
    monkeypatch.setattr(cv2, "currentUIFramework", lambda: "")
    assert "headless" in why_no_window()


@pytest.mark.parametrize("muted", [False, True])
def test_an_alarm_plays_a_sound_unless_muted(tmp_path, monkeypatch, muted):
    player = tmp_path / "aplay"
    player.write_text(f'#!/bin/sh\n/bin/cp "$1" "{tmp_path}/heard.wav"\n')
    player.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    sound = AlarmSound(muted)
    sound.on_step(
        Step(None, seen(0), livetrack.DriverState(alarms=(livetrack.EventType.SLEEP,)), 0)
    )
    if sound._playing:
        sound._playing.wait()
    sound.close()
    assert [path.read_bytes()[:4] for path in tmp_path.glob("*.wav")] == (
        [] if muted else [b"RIFF"]
    )


def test_cameras_are_listed_with_their_mode(monkeypatch):
    monkeypatch.setattr(devices, "connect_camera", lambda *_: FakeCamera([], fps=25).connect())
    assert {camera.fps for camera in devices.list_cameras(livetrack.Config().capture)} == {25}
