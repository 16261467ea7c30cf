"""What .ci/windows checks. These run on Linux, and start Windows' Python under Wine."""

import os
import subprocess
import time
from pathlib import Path

import pytest

import livetrack

ROOT = Path(__file__).parents[1]
CLIP = ROOT / "recordings" / "closures.mp4"
PYTHON = Path(os.environ["WINDOWS_PYTHON"])


def start(*arguments, cwd=None):
    environment = {name: value for name, value in os.environ.items() if "OPENCV" not in name}
    environment |= {"PYTHONPATH": f"Z:{ROOT}", "PYTHONUTF8": "1"}
    pipe = subprocess.PIPE
    command = ["wine", PYTHON, *arguments]
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, cwd=cwd, env=environment
    )


def python(*arguments, cwd=None):
    run = start(*arguments, cwd=cwd)
    return "".join(run.communicate(timeout=300)), run.returncode


def cli(*arguments, cwd=None):
    return python("-m", "livetrack", *arguments, cwd=cwd)


def frames_in(path):
    with livetrack.open_source(path) as source:
        return sum(1 for _ in source)


def test_every_output_is_written_under_a_bare_name(tmp_path):
    outputs = ["--video", "out é.mp4", "--record", "a.mkv", "--csv", "a.csv", "--events", "-"]
    said, status = cli(
        CLIP.as_uri().replace("///", "///Z:/"), "--no-window", *outputs, cwd=tmp_path
    )
    assert status == 0, said
    assert '"type": "sleep"' in said
    assert frames_in(tmp_path / "out é.mp4") == frames_in(tmp_path / "a.mkv") == 300


@pytest.mark.parametrize(
    ("imports", "backend"), [("livetrack, cv2", "MSMF"), ("cv2, livetrack", "DSHOW")]
)
def test_settings_reach_opencv_in_time_or_directshow_is_used(tmp_path, imports, backend):
    """Another of OpenCV's variables, set when the camera's switch is, shows whether it is seen."""
    (tmp_path / "bad.mp4").write_bytes(CLIP.read_bytes()[:5000].replace(b"moov", b"free"))
    first, second = imports.split(", ")
    script = f"""import os, {first}
os.environ["OPENCV_VIDEOIO_PRIORITY_CV_MJPEG"] = "0"
import {second}
from livetrack.capture.devices import backends_for
print(cv2.videoio_registry.getBackendName(backends_for(livetrack.Config().capture)[0]))
print("late" if cv2.CAP_OPENCV_MJPEG in cv2.videoio_registry.getBackends() else "seen")
cv2.VideoCapture("bad.mp4", cv2.CAP_FFMPEG)"""
    said, _ = python("-c", script, cwd=tmp_path)
    assert said.split() == [
        backend,
        "seen" if backend == "MSMF" else "late",
    ]  # And no FFmpeg noise.


def test_cameras_are_listed_and_an_absent_one_is_named():
    assert "No camera" in cli("cameras")[0]
    assert "cannot open camera 0: there is none" in cli("--no-window")[0]


def test_live_frames_are_timed_finer_than_the_system_tick():
    script = """import numpy as np, livetrack, livetrack.testing as testing
images = np.random.default_rng(0).integers(0, 255, (100, 8, 8), np.uint8)
times_s = [frame.time_s for frame in livetrack.open_source(testing.FakeCamera(images, 100))]
print(np.median(np.diff(times_s)), np.mean(np.round(times_s, 3) == times_s))"""
    step_s, on_whole_ms = map(float, python("-c", script)[0].split())
    assert step_s == pytest.approx(0.01, abs=0.003)
    assert on_whole_ms < 0.5


def test_analyze_runs_in_worker_processes(tmp_path):
    said, status = cli("analyze", f"Z:{CLIP}", "--out", "out", cwd=tmp_path)
    assert (status, "1 analysed" in said) == (0, True), said


def test_without_ffmpeg_the_demo_plays_or_names_the_cause():
    plugin = next(PYTHON.parent.glob("Lib/site-packages/cv2/opencv_videoio_ffmpeg*.dll"))
    hidden = plugin.rename(plugin.with_name("hidden"))
    try:
        said, _ = cli("demo", "--no-window")
    finally:
        hidden.rename(plugin)
    assert "1350 frames" in said or "without FFmpeg" in said


def test_the_window_obeys_letters_and_tab_but_no_arrow(tmp_path):
    def xdotool(*arguments):
        return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout

    run = start("-m", "livetrack", "demo", "--record", "a.mkv", cwd=tmp_path)
    deadline_s = time.monotonic() + 120
    while not any(path.stat().st_size > 2e5 for path in tmp_path.iterdir()):
        assert run.poll() is None, run.communicate()
        assert time.monotonic() < deadline_s
        time.sleep(0.1)
    window = xdotool("search", "--onlyvisible", "--name", "^livetrack$").split()[0]
    xdotool("mousemove", "--window", window, "50", "50", "windowfocus", window, "click", "1")
    xdotool("key", "--delay", "300", "Up", "Right", "Left", "F2", "Tab", "s", "q")
    said = "".join(run.communicate(timeout=60))
    assert run.returncode == 0, said
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".mkv", ".png"]
    with livetrack.open_source(tmp_path / "a.mkv") as source:
        assert sum(frame.next_face for frame in source) == 1
