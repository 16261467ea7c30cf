import shutil

import cv2
import numpy as np
import pytest
from support import RECORDINGS, assert_refused, cli

from livetrack import DataError
from livetrack.scoring.folders import read_portraits
from livetrack.scoring.metrics import (
    MISSED,
    balanced_accuracy,
    best_threshold,
    confusion,
    eye_errors,
    score_blinks,
    score_gaze,
)

HEADER = "file,right_x,right_y,left_x,left_y"


def test_scores_whatever_labels_the_folder_has(tmp_path, collins):
    cv2.imwrite(str(tmp_path / "a.png"), collins.image)
    cv2.imwrite(str(tmp_path / "none.png"), collins.image * 0)
    shutil.copy(RECORDINGS / "closures.mp4", tmp_path)
    eyes = ",".join(f"{eye.real},{eye.imag}" for eye in collins[1:])
    (tmp_path / "labels.csv").write_text(f"{HEADER}\na.png,{eyes}\nnone.png,{eyes}\n")
    (tmp_path / "blinks.csv").write_text(
        "file,first_frame,last_frame\nclosures.mp4,29,37\nclosures.mp4,44,48\n"
    )
    (tmp_path / "eyelids.csv").write_text(
        "file,eyelid,corner\na.png,Narrow,unsure\nnone.png,clear,unsure\n"
    )
    lines = [
        " ".join(line.split())
        for line in cli(
            "evaluate", tmp_path, "--failures", tmp_path / "f.jpg", "--matcher", "cells"
        ).stdout.splitlines()
    ]
    assert "raw 50.00% 50.00% 50.00%" in lines
    assert "cells 50.0% 0.0% 50.0%" in lines
    assert "Blinks: F1 0.333 (1 matched, 3 false, 1 missed)" in lines
    assert "clear 0 0 0 1" in lines
    assert cv2.imread(str(tmp_path / "f.jpg")).any()
    assert_refused(
        cli("evaluate", tmp_path, "--failures", tmp_path / "a.png", "--overwrite"), "input"
    )


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\na.png,1.5,2,30,4",
        "\ufeffLabels\r\n\r\nFile;Right X;Right Y;Left X;Left Y\r\n;;\r\na.png;1,5;2;30;4\r\n",
        'left_y\tleft_x\tfile\tright_x\tright_y\tnote\r4\t30\t"a.png"\t 1.5 \t2\tok\r',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "a.png").touch()
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_portraits(tmp_path).eyes.tolist() == [[1.5 + 2j, 30 + 4j]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.png,1,2,x,4", "line 2: left_x"),
        ("a.png,1,2,3", "left_y is empty"),
        ("b.png,1,2,3,4", "no file"),
        ("a.png,1,5,2,3,4", "more cells"),
        ('a.png,"1,234",2,3,4', "ambiguous"),
        ("a.png,1,2,1,2", "same point"),
        ("", "no rows"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, row, cause):
    (tmp_path / "a.png").touch()
    (tmp_path / "labels.csv").write_text(f"{HEADER}\n{row}\n")
    with pytest.raises(DataError, match=cause):
        read_portraits(tmp_path)


def test_the_measures():
    truth = np.array([[0, 10]] * 3, complex)
    found = np.array([[1j, 10 + 1j], [1j, 12 + 1j], [MISSED, MISSED]])
    assert eye_errors(found, truth, offset_free=True).max(axis=1).tolist() == [0, 0.2, np.inf]
    assert score_blinks([(0, 2), (10, 12), (13, 14), (97, 99)], [(11, 13), (50, 55)], 100) == (
        1,
        1,
        1,
    )
    assert balanced_accuracy(confusion("aaabb", "aa?ab", ["a", "b"])) == 0.75


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    """A saved table stands in for the video: long closure at 3 s, sleep from 5 s to 9 s."""
    folder = tmp_path_factory.mktemp("drives")
    cli(RECORDINGS / "closures.mp4", "--no-window", "--csv", folder / "a.csv")
    shutil.copy(folder / "a.csv", folder / "b.csv")
    return folder


def evaluated(drives, text, *options):
    (drives / "events.csv").write_bytes(text.encode())
    run = cli("evaluate", drives, *options)
    return run, [" ".join(line.split()) for line in run.stdout.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        "file,type,start_s,end_s,optional\na.csv,microsleep,5,9,0\na.csv,yawn,1E+00,2,\nb.csv,,,,\n",
        "Monday\r\nFile;Type;Start s;End s\r\na.csv;Microsleep;0:05,0;9 s\r\n\r\n"
        "a.csv; YAWN ;0:00:01;0:02\r\nb.csv\r\n",
    ],
)
def test_events_are_scored_and_each_mistake_is_listed(drives, text):
    _, lines = evaluated(drives, text)
    assert lines[0] == "Events: 0 of 2 clips right, over 20 s"
    assert lines[2:4] == ["microsleep 1 0 1 180.6 1.0", "yawn 0 1 0 0.0 -"]
    assert lines[5] == "a.csv: missed yawn, 1.0 to 2.0 s"
    assert lines[6].startswith("b.csv: false microsleep, 5.0 to")


def test_the_alarms_on_the_way_to_a_labelled_sleep_are_not_false(drives):
    _, lines = evaluated(drives, "file,type,start_s,end_s\na.csv,sleep,5,9\n")
    assert lines[0].startswith("Events: 1 of 1 clips right")
    assert lines[-1].startswith("sleep 1 0 0")


@pytest.mark.parametrize(
    ("sweep", "title", "values"),
    [
        ("Microsleep-s = 0,55; 1", "driver.microsleep_s", ["0.55", "1"]),
        ("closed_below=0.1 0.2", "eyes.closed_below", ["0.1", "0.2"]),
    ],
)
def test_a_sweep_as_people_type_it(drives, sweep, title, values):
    _, lines = evaluated(drives, "file,type,start_s,end_s\na.csv,,,\n", "--sweep", sweep)
    assert title in lines[0]
    assert [line.split()[0] for line in lines[2:]] == values


def test_a_sweep_scores_each_value(drives):
    text = "file,type,start_s,end_s\na.csv,microsleep,5,9\n"
    _, lines = evaluated(drives, text, "--sweep", "microsleep_s=0.55,1")
    assert [line.split(" 0 / 0 / 0")[0] for line in lines[2:]] == ["0.55 1 / 0 / 1", "1 1 / 0 / 0"]
    assert_refused(evaluated(drives, text, "--sweep", "eyes.max_yaw_deg=50")[0], "tracking")
    assert_refused(evaluated(drives, text, "--sweep", "sleeps=2")[0], "sleep_s")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("nap,1,2", "write one of"),
        ("yawn,1:75,2", "1:23.5"),
        ("yawn,5,2", "length"),
        ("yawn,50,60", "ends at"),
    ],
)
def test_bad_events_are_named(drives, row, cause):
    assert_refused(evaluated(drives, f"file,type,start_s,end_s\na.csv,{row}\n")[0], cause)


def test_the_best_threshold_and_gaze_errors():
    values, is_yawn = np.array([-np.inf, 0.9, 0.5, 0.1, 0.6, -np.inf]), np.arange(6) < 3
    assert best_threshold(values, is_yawn) == (pytest.approx(2 / 3), 0.5)
    truth = np.array([[0, -10], [10, 10], [0, 0], [4, 20], [0, 0]], float)
    found = truth * [1, 0.5] + [[7, 3], [7, 3], [-2, 9], [-2, 9], [np.nan, np.nan]]
    assert score_gaze(found, truth, np.array(list("aabbb"))) == (0.8, 0, 5, 0.5)
