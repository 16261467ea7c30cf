"""Floors on real data, a little under what docs/figures.md reports."""

from functools import cache

import numpy as np
import pytest
from hardships import cut, masked, side_lit
from support import DATA, Shot, images_of, needs_data, raised, track

import livetrack
from livetrack.images import grey, read_picture
from livetrack.scoring import folders
from livetrack.scoring.metrics import balanced_accuracy, eye_errors, first_against_rest

pytestmark = needs_data
CONFIG = livetrack.Config()
FRONTAL = [
    "far_face_print_on_shirt.mkv", "grid_02.mpg", "grid_03.mpg", "grid_05.mpg", "grid_10.mpg",
    "long_closure_after_blinks.mp4", "phone_rotated_90.mp4", "talking_face_200s.mp4",
    "webcam_1080p_flv.flv", "webcam_warm_lamp.webm",
]  # fmt: skip


@cache
def clip(name):
    return livetrack.replay(DATA / "clips" / name)


def within(found, truth, *limits):
    worse = eye_errors(found, truth, offset_free=True).max(axis=1)
    return np.array([np.mean(worse <= limit) for limit in limits])


def test_bioid():
    truth = folders.read_portraits(DATA / "bioid")
    found, _ = folders.detect_centres(map(read_picture, truth.paths), CONFIG)
    assert (within(found, truth.eyes, 0.05, 0.1, 0.25) >= [0.972, 0.997, 0.998]).all()


@pytest.mark.parametrize("harden", [masked, cut, side_lit])
def test_bioid_made_harder(harden):
    truth = folders.read_portraits(DATA / "bioid")
    hard = [
        harden(grey(read_picture(path)), eyes)
        for path, eyes in zip(truth.paths[::5], truth.eyes[::5], strict=True)
    ]
    found, _ = folders.detect_centres([image for image, _ in hard], CONFIG)
    assert within(found, np.array([eyes for _, eyes in hard]), 0.25) >= 0.95


def test_scenes_without_faces():
    assert folders.count_found(DATA / "no-faces", CONFIG)[0] <= 1


def test_head_pose():
    truth = folders.read_portraits(DATA / "faces")
    _, poses_deg = folders.detect_centres(map(read_picture, truth.paths), CONFIG)
    assert np.isfinite(poses_deg).mean() > 0.97
    assert (np.nanmean(abs(poses_deg - truth.poses_deg), axis=0) < 4).all()


def test_hu_on_studio_portraits():
    truth = folders.read_portraits(DATA / "faces")
    rows = [
        row for row, path in enumerate(truth.paths) if path.name.startswith(("london", "canada"))
    ]
    picks = folders.pick_all([truth.paths[row] for row in rows], CONFIG, "hu")
    assert np.mean(eye_errors(picks, truth.eyes[rows]).max(axis=1) <= 0.25) >= 0.9


def test_classes():
    matrices = folders.class_confusions(DATA / "eyelids-real", CONFIG)
    eyelid = matrices["eyelid"]
    assert eyelid[:, :-1].sum() >= 0.7 * eyelid.sum()
    assert balanced_accuracy(eyelid) >= 0.59
    assert balanced_accuracy(first_against_rest(eyelid)) >= 0.78
    assert balanced_accuracy(matrices["corner"]) >= 0.38


def test_blinks():
    assert folders.blink_score(DATA / "zju", CONFIG).f1 >= 0.98


def test_zju_is_tracked():
    results = [
        result for path in DATA.glob("zju/*.mp4") for result in livetrack.replay(path).results
    ]
    assert np.mean([result.found for result in results]) >= 0.995
    assert {result.subject for result in results} <= {1, None}


def test_a_cut_to_another_person_changes_the_subject():
    people = [images_of(path, 30) for path in sorted(DATA.glob("zju/*_FNN.mp4"))]
    results = track(image for images in people for image in images)
    assert len({result.subject for result in results if result.found}) >= len(people) - 1


@pytest.mark.parametrize(
    "name", ["long_closure_after_blinks.mp4", "look_away_profile.mp4", "grid_10.mpg"]
)
@pytest.mark.parametrize(("width", "height"), [(0.55, 0.3), (0.7, 0.4)])
def test_eyes_painted_in_skin_colour_are_no_closure(name, width, height):
    monitor, painted = livetrack.DriverMonitor(), []
    for image, result in zip(images_of(DATA / "clips" / name), clip(name).results, strict=True):
        shot = Shot(image, *(complex(eye.x, eye.y) for eye in (result.right, result.left)))
        cheek = shot.right + 0.4j * shot.distance_px
        tone = image[int(cheek.imag), int(cheek.real)].tolist()
        painted.append(
            shot.painted(shot.right, shot.left, width=width, height=height, tone=tone).image
        )
    assert "microsleep" not in raised(
        event for result in track(painted, 20) for event in monitor.update(result)
    )


@pytest.mark.parametrize("name", FRONTAL)
def test_a_frontal_clip_keeps_its_track_subject_and_classes(name):
    results = clip(name).results
    assert np.mean([result.found for result in results]) >= 0.995
    assert {result.subject for result in results} <= {1, None}
    eyes = [result.left for result in results if result.found and result.time_s > 3]
    assert len({(eye.eyelid, eye.corner) for eye in eyes if eye.state != "unknown"}) <= 1


def test_the_track_ends_with_the_face():
    found = [result.found for result in clip("face_then_none.mov").results]
    assert all(found[:72])
    assert sum(found[72:]) <= 2


def test_a_real_long_closure():
    events = clip("long_closure_after_blinks.mp4").events
    assert [event.type for event in events] == ["blink"] * 3 + ["microsleep", "sleep"] * 2
    assert [event.time_s for event in events[3:]] == pytest.approx([5.4, 7.4, 8.85, 8.85], abs=0.2)


def test_a_look_aside_and_a_talk():
    assert raised(clip("look_away_profile.mp4").events) == ["distraction"]
    assert raised(clip("webcam_warm_lamp.webm").events) == []
    assert not {"sleep", "drowsy"} & set(raised(clip("talking_face_200s.mp4").events))
    assert "microsleep" not in raised(clip("head_turns_partly_out.mp4").events)


def test_eyes_that_look_aside_move_the_gaze_and_a_mirror_flips_the_yaw():
    results = clip("phone_rotated_90.mp4").results
    assert np.ptp([result.head.yaw_deg for result in results]) < 6
    assert np.ptp([result.gaze.yaw_deg for result in results if result.gaze]) > 15
    mirrored = track(
        image[:, ::-1] for image in images_of(DATA / "clips" / "look_away_profile.mp4", 30)
    )
    assert (
        mirrored[-1].head.yaw_deg
        > 40
        > -40
        > clip("look_away_profile.mp4").results[29].head.yaw_deg
    )
