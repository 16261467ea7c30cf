"""An eye's parameters and sketch, and the command that prints them."""

import csv
import json
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_refused,
    cli,
    rows_of,
)

import livetrack
from livetrack.figure import slits
from livetrack.figure.classes import CORNERS, EYELIDS
from livetrack.figure.description import describe_eyes
from livetrack.figure.sketch import ZOOM, sketch


def test_each_class_has_a_sketch_of_its_own(model, close):
    figures = describe_eyes(close.image, livetrack.detect(close.image), model)
    for part, classes in (("eyelid", EYELIDS), ("corner", CORNERS)):
        parameters = [replace(figures["right"].parameters, **{part: one}) for one in classes]
        for first, second in combinations([sketch(one, model) for one in parameters], 2):
            assert (cv2.absdiff(first, second) > 20).sum() > 300


@given(
    st.sampled_from(list(livetrack.Eyelid)),
    st.lists(st.floats(-8, 8), min_size=8, max_size=8),
    st.floats(0.14, 0.32),
)
def test_a_sketch_has_its_lashes_at_the_peaks_and_no_blot(model, close, eyelid, scores, peak):
    parameters = describe_eyes(close.image, livetrack.detect(close.image), model)[
        "right"
    ].parameters
    peaks = tuple(peak * np.array([0.5, 0.9, 1, 0.9, 0.5]))
    changed = replace(parameters, eyelid=eyelid, eyelid_scores=tuple(scores), peaks=peaks)
    # What is dark and thicker than a crease.
    dark = cv2.erode((sketch(changed, model) < 70).astype(np.uint8), np.ones((7, 7), np.uint8))
    top_px = np.flatnonzero(dark.any(axis=1))[0] / ZOOM
    assert top_px == pytest.approx(slits.PATCH.anchor.imag - peak * slits.EYE_WIDTH_PX + 1, abs=2.5)


def test_describe(tmp_path, close, shut):
    cv2.imwrite(str(tmp_path / "a.png"), close.image)
    run = cli(
        "describe", "a.png", "--json", "--sketch", "s.png", "--terrain", "t.jpg", cwd=tmp_path
    )
    right = json.loads(run.stdout)["right"]
    assert right["eyelid"] == livetrack.detect(close.image).right.eyelid
    assert len(right["peaks"]) == len(right["orientations_deg"]) == 5
    assert all(cv2.imread(str(tmp_path / name)).std() > 20 for name in ("s.png", "t.jpg"))
    assert right["eyelid"] in cli("describe", "a.png", cwd=tmp_path).stdout
    cv2.imwrite(str(tmp_path / "shut.png"), shut.image)
    assert_refused(cli("describe", "shut.png", cwd=tmp_path), "no open eye")


def test_describe_goes_through_a_folder_and_past_bad_pictures(tmp_path, close):
    (tmp_path / "in").mkdir()
    for name in ("in/10.png", "in/2.PNG", "=é.png"):
        (tmp_path / name).write_bytes(cv2.imencode(".png", close.image)[1])
    (tmp_path / "in" / "3.jpg").write_text("no picture")
    (tmp_path / "in" / "notes.txt").write_text("not looked at")
    options = ("--csv", "t.csv", "--json", "--sketch", "s.png")
    run = cli("describe", "in", "=é.png", *options, cwd=tmp_path)
    assert run.returncode == 1
    assert "3.jpg is not a picture" in run.stderr
    assert "1 of 4 pictures" in run.stderr
    rows, lines = rows_of(tmp_path / "t.csv"), list(map(json.loads, run.stdout.splitlines()))
    names = [row["file"].replace("\\", "/") for row in rows]
    assert names == [*["in/2.PNG"] * 2, "in/3.jpg", *["in/10.png"] * 2, *["'=é.png"] * 2]
    assert [row["eye"] for row in rows[:3]] == ["right", "left", ""]
    assert [bool(line["error"]) for line in lines] == [False, True, False, False]
    assert (
        rows[1]["eyelid"] == lines[0]["left"]["eyelid"] == livetrack.detect(close.image).left.eyelid
    )
    assert float(rows[1]["peaks_5"]) == lines[0]["left"]["peaks"][4]
    assert cv2.imread(str(tmp_path / "s.png")).std() > 20
    piped = cli("describe", "in/2.PNG", "in/10.png", "--csv", "-", cwd=tmp_path)
    assert (piped.returncode, piped.stderr) == (0, "")
    assert len(list(csv.DictReader(piped.stdout.splitlines()))) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("empty",), "holds no pictures"),
        (("missing.png", "--csv", "new.csv"), "cannot read"),
        ((".", "--csv", "old.csv"), "--overwrite"),
        ((".", "--sketch", "a.png", "--overwrite"), "write over the input"),
        (("a.png", "a.png", "--terrain", "t.png"), "one picture"),
        ((*["a.png"] * 101, "--sketch", "s.png"), "at most 100"),
        (("a.png", "--json", "--csv", "-"), "standard output"),
    ],
)
def test_describe_refuses_before_it_writes(tmp_path, arguments, cause):
    (tmp_path / "empty").mkdir()
    for name in ("a.png", "old.csv"):
        (tmp_path / name).write_text("kept")
    assert_refused(cli("describe", *arguments, cwd=tmp_path), cause)
    files = {path.name: path.read_text() for path in tmp_path.glob("*.*")}
    assert files == {"a.png": "kept", "old.csv": "kept"}
