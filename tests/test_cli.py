import json
import shutil

import cv2
import pytest
from support import RECORDINGS, ROOT, assert_refused, cli, images_of, rows_of, start

CLIP = RECORDINGS / "leaving.mp4"


@pytest.mark.parametrize("display", [{}, {"DISPLAY": "no such display"}])
def test_without_a_display_it_says_so_and_runs_on(tmp_path, display):
    run = cli("demo", cwd=tmp_path, **display)
    assert run.returncode == 0
    assert "without a window" in run.stderr
    assert "480 frames" in run.stderr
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
    with start("demo", "--no-window", "--realtime", "--events", "-") as run:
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
        (["dmeo"], ["demo"]),
        (["demo", "--config", "bad.yaml"], ["bad.yaml", "driver.sleep_s"]),
        (["demo", "--csv", "notes.txt"], ["--overwrite"]),
        (["demo", "--csv", "a", "--events", "./a"], ["two outputs"]),
        (["demo", "--csv", "-", "--events", "-"], ["standard output"]),
        (["demo", "--csv", "new.csv", "--video", "missing/a.mp4"], ["no folder"]),
        (["demo", "--csv", "new.csv", "--video", "a.h264"], ["codec", ".mp4"]),
        (["demo", "--size", "big"], ["1280x720"]),
        (["clip.mp4", "--video", "link.mp4", "--overwrite"], ["write over the input"]),
        (["gone.mp4", "--csv", "notes.txt", "--overwrite"], ["gone.mp4"]),
        (["describe", "notes.txt"], ["not a picture"]),
        (["evaluate", "."], ["labels.csv"]),
    ],
)
def test_bad_input_gets_one_line_and_nothing_is_touched(tmp_path, arguments, words):
    (tmp_path / "notes.txt").write_text("some notes\n" * 500)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "bad.yaml").write_text("driver: {sleep: 2}")
    shutil.copy(CLIP, tmp_path / "clip.mp4")
    (tmp_path / "link.mp4").hardlink_to(tmp_path / "clip.mp4")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert_refused(cli(*arguments, cwd=tmp_path), *words)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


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
