"""Floors on real data, a little under what docs/figures.md reports."""

from functools import cache
from itertools import pairwise

import cabin
import numpy as np
import pytest
from hardships import cut, masked, side_lit
from support import DATA, Shot, images_of, needs_data, raised, track

import livetrack
from livetrack.images import grey, read_picture
from livetrack.scoring import folders
from livetrack.scoring.events import ALWAYS_SCORED, EventScore, read_intervals
from livetrack.scoring.metrics import eye_errors

pytestmark = needs_data
CONFIG = livetrack.Config()
FRONTAL = [
    "far_face_print_on_shirt.mkv", "grid_02.mpg", "grid_03.mpg", "grid_05.mpg", "grid_10.mpg",
    "long_closure_after_blinks.mp4", "phone_rotated_90.mp4", "talking_face_200s.mp4",
    "webcam_1080p_flv.flv", "webcam_warm_lamp.webm",
]  # fmt: skip


CLIPS = [
    path
    for path in sorted(DATA.glob("c*/*"))
    if path.suffix != ".csv" and "no_face" not in path.name
]
replayed = cache(livetrack.replay)


def clip(name):
    return replayed(DATA / "clips" / name)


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
    assert (within(found, np.array([eyes for _, eyes in hard]), 0.05, 0.25) >= [0.945, 0.99]).all()


def test_scenes_without_faces():
    assert folders.count_found(DATA / "no-faces", CONFIG)[0] <= 1


def test_head_pose():
    truth = folders.read_portraits(DATA / "faces")
    _, poses_deg = folders.detect_centres(map(read_picture, truth.paths), CONFIG)
    assert np.isfinite(poses_deg).mean() > 0.99
    assert (np.nanmean(abs(poses_deg - truth.poses_deg), axis=0) < 2.4).all()


def test_hu_on_studio_portraits():
    truth = folders.read_portraits(DATA / "faces")
    rows = [
        row for row, path in enumerate(truth.paths) if path.name.startswith(("london", "canada"))
    ]
    picks = folders.pick_all([truth.paths[row] for row in rows], CONFIG, "hu")
    assert np.mean(eye_errors(picks, truth.eyes[rows]).max(axis=1) <= 0.25) >= 0.9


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


def test_swaps_across_a_gap_are_noticed():
    noticed, kept = cabin.swaps_noticed(DATA, 1)
    assert (noticed >= 0.95, kept) == (True, 1)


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
    eyes = [result.left for result in results if result.found and result.left.state != "unknown"]
    assert sum(first.eyelid != second.eyelid for first, second in pairwise(eyes)) <= 2


def test_the_track_ends_with_the_face():
    found = [result.found for result in clip("face_then_none.mov").results]
    assert all(found[:72])
    assert sum(found[72:]) <= 2


def test_a_real_long_closure():
    events = clip("long_closure_after_blinks.mp4").events
    assert [event.type for event in events] == ["blink"] * 3 + ["microsleep", "sleep"] * 2
    assert [event.end_s or event.time_s for event in events[3:]] == pytest.approx(
        [5.4, 7.4, 8.85, 8.85], abs=0.2
    )


@pytest.mark.parametrize("path", CLIPS, ids=lambda path: path.stem)
def test_one_person_is_one_subject(path):
    assert {result.subject for result in replayed(path).results} <= {1, None}


def clips_right():
    score = EventScore(ALWAYS_SCORED)
    for folder in ("cabin", "clips"):
        for path, intervals in read_intervals(DATA / folder / "events.csv").items():
            score.add(path, intervals, replayed(path).events, 0)
    return score.clips_right


def test_alarms_on_real_drivers():
    assert clips_right() >= 17


@pytest.mark.parametrize("change", ["mirrored", "at half their rate", "darkened by half"])
def test_alarms_on_changed_clips(change):
    assert cabin.alarm_score(DATA, cabin.CHANGES[change]).clips_right >= 16


def test_faint_shut_eyes_and_open_ones_in_profile():
    asleep, aside = (
        replayed(DATA / "cabin" / f"night_{name}.mp4").results
        for name in ("glasses_asleep", "profile_awake")
    )
    assert cabin.share_closed(asleep, 0.6, 7.3)[0] >= 0.85
    assert cabin.share_closed(aside, 1.4, 4.6)[1] <= 0.05
    assert cabin.profiles_closed(DATA) <= 0.05


@pytest.mark.parametrize(
    "name", ["faces/fairface_26304", "faces/ukmp_5TEpzjCn", "eyelids-real/AM298"]
)
def test_narrow_smiling_eyes_are_open(name):
    assert cabin.states_of(livetrack.detect(read_picture(DATA / f"{name}.jpg"))) == {"open"}


def test_a_face_upside_down_is_no_upright_face():
    assert np.mean([livetrack.detect(image).found for image in cabin.upside_down(DATA)]) <= 0.02


def test_yawn_frames():
    assert folders.yawn_score(DATA / "yawns", CONFIG)[0] >= 0.95


def test_gaze():
    answered, yaw_deg, pitch_deg, slope = folders.gaze_score(DATA / "gaze", CONFIG)
    assert answered > 0.97
    assert (yaw_deg < 3.85, pitch_deg < 3.5, slope > 0.7) == (True,) * 3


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
