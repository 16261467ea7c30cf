import shutil

import cv2
import numpy as np
import pytest
from support import RECORDINGS, assert_refused, cli

from livetrack import DataError
from livetrack.scoring.folders import read_portraits
from livetrack.scoring.metrics import MISSED, balanced_accuracy, confusion, eye_errors, score_blinks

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
        for line in cli("evaluate", tmp_path, "--failures", tmp_path / "f.jpg").stdout.splitlines()
    ]
    assert "raw 50.00% 50.00% 50.00%" in lines
    assert "cells 50.0% 0.0% 50.0%" in lines
    assert {"hu", "histogram"} < {line.split()[0] for line in lines}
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
