import json
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from support import RECORDINGS, assert_refused, cli, frame_of, noisy, track

import livetrack
from livetrack.engine import engine_for
from livetrack.figure import slits
from livetrack.figure.classes import CORNERS, EYELIDS
from livetrack.figure.description import describe_eyes
from livetrack.figure.sketch import sketch


@pytest.fixture(scope="module")
def close():
    return frame_of("demo", 0)


def test_slits_find_the_orientation_and_height_of_a_drawn_lid():
    y, x = np.indices((slits.PATCH.height_px, slits.PATCH.width_px))
    edge_y = slits.PATCH.anchor.imag - 10 + np.tan(np.radians(9)) * (x - slits.PATCH.anchor.real)
    lid = slits.lid_slits(np.tanh(edge_y - y).astype(np.float32))
    assert lid.orientations_deg[2] == 9
    assert lid.peaks[2] == pytest.approx(0.2, abs=0.01)


def test_a_small_eye_has_no_class(close):
    assert livetrack.detect(close.image).left.eyelid in EYELIDS
    small = livetrack.detect(close.moved(distance_px=45).image).left
    assert (small.eyelid, small.corner, small.eyelid_confidence) == ("unknown", "unknown", 0)


def test_the_papers_rule_goes_by_two_signs(close):
    config = livetrack.load_config(figure={"rule": "signs", "min_confidence": 0})
    result = livetrack.detect(close.image, config)
    first, second = np.mean(
        [
            one.parameters.eyelid_scores[:2]
            for one in describe_eyes(close.image, result, engine_for(config).figure).values()
        ],
        axis=0,
    )
    assert result.left.eyelid == ("single" if first < 0 else "narrow" if second > 0 else "clear")


def test_the_class_does_not_change_after_three_seconds():
    results = livetrack.replay(RECORDINGS / "demo.mp4").results[90:]
    eyes = [result.right for result in results if result.found and result.right.state != "unknown"]
    assert len({(eye.eyelid, eye.corner) for eye in eyes}) == 1
    assert eyes[0].eyelid in EYELIDS


def test_a_new_person_gets_a_new_class(close, hopper):
    far = hopper.moved(distance_px=45, size=(960, 540))
    results = track([*noisy(close.image, 80), *noisy(far.image, 30)])
    assert results[79].left.eyelid in EYELIDS
    assert results[-1].left.eyelid == "unknown"


def test_each_class_has_a_sketch_of_its_own(close):
    config = livetrack.Config()
    parameters = describe_eyes(
        close.image, livetrack.detect(close.image), engine_for(config).figure
    )["right"].parameters
    for part, classes in (("eyelid", EYELIDS), ("corner", CORNERS)):
        sketches = [
            sketch(replace(parameters, **{part: one}), engine_for(config).figure) for one in classes
        ]
        for first, second in combinations(sketches, 2):
            assert (cv2.absdiff(first, second) > 20).sum() > 300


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
