import json
import os
import shutil
import signal
import subprocess
import sys

import cv2
import pytest
from support import (
    COMMAND,
    RECORDINGS,
    ROOT,
    assert_refused,
    cli,
    environment,
    images_of,
    line_count,
    rows_of,
    start,
    wait_until,
)

import livetrack
from livetrack.output.columns import COLUMNS

CLIP = RECORDINGS / "leaving.mp4"
LONG = RECORDINGS / "closures.mp4"  # Its table is more than a pipe holds.


@pytest.mark.parametrize("display", [{}, {"DISPLAY": "no such display"}])
def test_without_a_display_it_says_so_and_runs_on(tmp_path, display):
    run = cli("demo", cwd=tmp_path, **display)
    assert run.returncode == 0
    assert "without a window" in run.stderr
    assert "1350 frames" in run.stderr
    assert list(tmp_path.iterdir()) == []


def test_writes_a_row_and_a_frame_for_every_frame(tmp_path):
    assert (
        cli(
            CLIP, "--no-window", "--csv", tmp_path / "a.csv", "--video", tmp_path / "a.mp4"
        ).returncode
        == 0
    )
    rows = rows_of(tmp_path / "a.csv")
    assert list(rows[0])[:6] == ["frame", "time_s", "found", "confidence", "left_x", "left_y"]
    assert [row["frame"] for row in rows] == [str(index) for index in range(210)]
    assert all(None not in row and None not in row.values() for row in rows)
    assert (rows[0]["found"], rows[0]["left_state"]) == ("1", "open")
    assert (rows[90]["found"], rows[90]["left_x"], rows[90]["away"]) == ("0", "", "")
    assert len(images_of(tmp_path / "a.mp4")) == 210


def test_events_stream_as_they_happen_and_a_closed_pipe_is_quiet():
    with start(LONG, "--no-window", "--realtime", "--events", "-") as run:
        assert json.loads(run.stdout.readline())["type"] == "blink"
        assert run.poll() is None
        run.stdout.close()
        assert run.stderr.read() == ""


def test_a_picture_of_an_odd_size(tmp_path, collins):
    cv2.imwrite(str(tmp_path / "a.png"), collins.image[:401, :533])
    for name in ("b.png", "b.avi"):
        assert (
            "eyes found in 1 " in cli("a.png", "--no-window", "--video", name, cwd=tmp_path).stderr
        )
        assert len(images_of(tmp_path / name)) == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["/dev/video99"], ["cannot open camera", "livetrack cameras"]),
        (["gone.mp4"], ["gone.mp4", "No such file"]),
        (["notes.txt"], ["not a video"]),
        (["empty.mp4"], ["not a video"]),
        (["eyes.csv", "--video", "a.mp4"], ["--video", "table"]),
        (["eyes.csv", "--record", "a.mkv"], ["--record", "table"]),
        (["eyes.csv", "--loop"], ["--loop"]),
        (["eyes.csv", "--csv", "eyes.csv", "--overwrite"], ["write over the input"]),
        (["gone.csv"], ["gone.csv", "No such file"]),
        (["dmeo"], ["demo"]),
        (["demo", "--config", "bad.yaml"], ["bad.yaml", "driver.sleep_s"]),
        (["demo", "--csv", "notes.txt"], ["--overwrite"]),
        (["demo", "--csv", "a", "--events", "./a"], ["two outputs"]),
        (["demo", "--csv", "-", "--events", "-"], ["standard output"]),
        (["demo", "--csv", "new.csv", "--video", "missing/a.mp4"], ["no folder"]),
        (["demo", "--csv", "new.csv", "--video", "a.h264"], ["codec", ".mp4"]),
        (["demo", "--rotate", "45"], ["90, 180 or 270"]),
        (["demo", "--seat", "middle"], ["tracking.seat", "left, right"]),
        (["demo", "--faces", "0"], ["tracking.max_faces"]),
        (["analyze", "clip.mp4", "--out", "new", "--seat", "1,2"], ["tracking.seat"]),
        (["analyze", "clip.mp4", "--out", "new", "--faces", "17"], ["tracking.max_faces"]),
        (["demo", "--size", "big"], ["1280x720"]),
        (["file:{here}/clip.mp4", "--csv", "clip.mp4", "--overwrite"], ["write over the input"]),
        (["clip.mp4", "--video", "link.mp4", "--overwrite"], ["write over the input"]),
        (["gone.mp4", "--csv", "notes.txt", "--overwrite"], ["gone.mp4"]),
        (["describe", "notes.txt"], ["not a picture"]),
        (["evaluate", "."], ["labels.csv"]),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_touched(tmp_path, arguments, words):
    (tmp_path / "notes.txt").write_text("some notes\n" * 500)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "eyes.csv").write_text(f"{','.join(COLUMNS)}\n0,0,0{',' * (len(COLUMNS) - 3)}\n")
    (tmp_path / "bad.yaml").write_text("driver: {sleep: 2}")
    shutil.copy(CLIP, tmp_path / "clip.mp4")
    (tmp_path / "link.mp4").hardlink_to(tmp_path / "clip.mp4")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert_refused(cli(*(one.format(here=tmp_path) for one in arguments), cwd=tmp_path), *words)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_saved_table_is_monitored_again_with_another_config(tmp_path):
    (tmp_path / "c.yaml").write_text("driver: {microsleep_s: 0.6}")
    clip, tuned = RECORDINGS / "closures.mp4", ["--config", "c.yaml", "--events", "-"]
    usual = cli(clip, "--no-window", "--csv", "eyes.csv", "--events", "-", cwd=tmp_path)
    table, video = cli("eyes.csv", *tuned, cwd=tmp_path), cli(clip, *tuned, cwd=tmp_path)
    assert table.stdout == video.stdout != usual.stdout
    assert (table.returncode, "window" in table.stderr) == (0, False)
    with pytest.raises(livetrack.SourceError, match=r"no pictures.*replay"):
        livetrack.open_source(tmp_path / "eyes.csv")


def test_overwrite_replaces(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    assert cli(CLIP, "--no-window", "--csv", tmp_path / "a.csv", "--overwrite").returncode == 0
    assert len(rows_of(tmp_path / "a.csv")) == 210


def test_a_damaged_model_is_named(tmp_path):
    shutil.copytree(ROOT / "livetrack" / "models", tmp_path / "mine")
    (tmp_path / "mine" / "eye.npz").write_text("version https://git-lfs.github.com/spec/v1")
    (tmp_path / "c.yaml").write_text("detection: {models: mine}")
    assert_refused(cli("demo", "--config", tmp_path / "c.yaml"), "eye.npz", "damaged")


def test_the_models_are_small():
    assert sum(path.stat().st_size for path in (ROOT / "livetrack" / "models").glob("*.npz")) < 3e6


def test_a_video_may_go_to_a_link_to_nowhere(tmp_path):
    (tmp_path / "a.avi").symlink_to(os.devnull)
    run = cli(CLIP, "--no-window", "--video", "a.avi", cwd=tmp_path)
    assert run.returncode == 0, run.stderr


def test_a_closing_terminal_leaves_the_video_whole(tmp_path):
    terminal, inside = os.openpty()
    command = [*COMMAND, "demo", "--realtime", "--mute", "--csv", "a.csv", "--video", "a.mp4"]
    run = subprocess.Popen(command, cwd=tmp_path, stdout=inside, stderr=inside, env=environment())
    wait_until(lambda: line_count(tmp_path / "a.csv") > 10)
    os.close(inside)
    os.close(terminal)
    run.send_signal(signal.SIGHUP)
    assert run.wait(60) == 128 + signal.SIGHUP
    assert len(images_of(tmp_path / "a.mp4")) == len(rows_of(tmp_path / "a.csv")) < 1350


def test_nohup_is_obeyed(tmp_path):
    command = ["nohup", *COMMAND, CLIP, "--no-window", "--csv", "a.csv", "--video", "a.mp4"]
    run = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL)
    wait_until(lambda: line_count(tmp_path / "a.csv"))
    run.send_signal(signal.SIGHUP)
    assert (run.wait(60), len(rows_of(tmp_path / "a.csv"))) == (0, 210)


@pytest.mark.parametrize("reader", ["returns", "never does", "never came"])
def test_a_stalled_reader_holds_up_nothing_and_loses_nothing(tmp_path, reader):
    os.mkfifo(tmp_path / "pipe")
    table = "pipe" if reader == "never came" else "-"
    with start(LONG, "--no-window", "--csv", table, "--video", "a.mp4", cwd=tmp_path) as run:
        try:
            assert "nothing is reading" in run.stderr.readline()
            wait_until(lambda: b"moov" in (tmp_path / "a.mp4").read_bytes())
            if reader == "returns":
                assert (run.stdout.read().count("\n"), run.wait(60)) == (301, 0)
            else:
                run.send_signal(signal.SIGINT)
                assert run.wait(60) == 130
                assert "never read" in run.stderr.read()
        finally:
            run.kill()
    assert len(images_of(tmp_path / "a.mp4")) == 300


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
@pytest.mark.parametrize("arguments", ["config", "--help", "demo --no-window --csv -"])
def test_a_standard_output_that_cannot_be_written_is_named(redirection, arguments):
    if "full" in redirection and not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    command = ["sh", "-c", f'"$@" {arguments} {redirection}', "sh", *COMMAND]
    assert_refused(subprocess.run(command, capture_output=True, text=True), "standard output")


def test_a_run_needs_no_standard_stream(tmp_path):
    command = ["sh", "-c", '"$@" --no-window --csv a.csv <&- >&- 2>&-', "sh", *COMMAND, CLIP]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
    assert len(rows_of(tmp_path / "a.csv")) == 210


@pytest.mark.parametrize(
    ("loading", "words"),
    [
        ("import signal; signal.raise_signal(signal.SIGINT)", "interrupted"),
        ("raise ImportError('libGL.so.1: cannot open shared object file')", "apt install libgl1"),
    ],
)
def test_trouble_while_opencv_loads_gets_one_line(tmp_path, loading, words):
    (tmp_path / "cv2.py").write_text(loading)
    assert_refused(cli("demo", cwd=tmp_path), words)


def test_opencvs_settings_come_before_it_and_every_public_name_loads(tmp_path):
    script = """import os, sys, livetrack
assert "cv2" not in sys.modules and os.environ["OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"] == "0"
assert [getattr(livetrack, name).__name__ for name in livetrack.__all__] == livetrack.__all__"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
