import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import RECORDINGS, ROOT, images_of, noisy, raised, rows_of, track, truth_of

import livetrack
from livetrack.config import EyesConfig
from livetrack.tracking.openness import OpennessScale

EMPTY = (
    np.random.default_rng(0).integers(60, 180, (30, 40, 3), np.uint8).repeat(16, 0).repeat(16, 1)
)


@pytest.mark.parametrize(
    ("name", "matcher", "limit", "share"),
    [(name, "cells", 0.06, 0.99) for name in ("demo", "motion", "closures", "leaving")]
    + [(name, "hu", 0.25, 0.9) for name in ("motion", "closures", "leaving")],
)
def test_follows_the_recordings(name, matcher, limit, share):
    run = livetrack.replay(
        RECORDINGS / f"{name}.mp4", livetrack.load_config(detection={"matcher": matcher})
    )
    width = images_of(RECORDINGS / f"{name}.mp4", 1)[0].shape[1]
    pairs = list(zip(truth_of(name), run.results, strict=True))
    inside = [shot.right.real > 30 and shot.left.real < width - 30 for shot, _ in pairs]
    # A face that has been gone for over a second may take 0.2 s, six frames, to be found.
    errors = [
        shot.error(result)
        for index, (shot, result) in enumerate(pairs)
        if all(inside[max(index - 6, 0) : index + 1])
    ]
    assert np.mean(np.array(errors) < limit) >= share
    if matcher == "cells":
        assert not any(
            r.found for shot, r in pairs if shot.left.real < -20 or shot.right.real > width + 20
        )
        assert {result.subject for result in run.results} <= {1, None}


def test_states_and_events_match_the_script():
    run = livetrack.replay(RECORDINGS / "closures.mp4")
    for row, result in zip(rows_of(RECORDINGS / "closures.csv"), run.results, strict=True):
        if row["closing"] in ("0.00", "1.00"):
            assert (
                result.left.state
                == result.right.state
                == ("open" if row["closing"] == "0.00" else "closed")
            )
    counts = {str(kind): count for kind, count in run.summary.counts.items() if count}
    assert counts == {"blink": 2, "long_closure": 1, "sleep": 1}
    assert [event.time_s for event in run.events if event.end_s is None] == pytest.approx(
        [6, 8], abs=0.08
    )


def test_a_replay_is_the_same_to_the_last_bit():
    assert livetrack.replay(RECORDINGS / "motion.mp4") == livetrack.replay(
        RECORDINGS / "motion.mp4"
    )


def test_searches_only_near_the_last_eyes(collins):
    first, second = track([collins.image] * 2)
    assert (first.region.width, first.region.height) == (640, 480)
    assert second.region.width < 3 * collins.distance_px


@pytest.mark.parametrize("direction", [1, -1, 1j, -1j])
def test_slides_out_through_each_edge_and_back(collins, direction):
    shots = [
        collins.moved(320 + 240j + direction * (480 - abs(step))) for step in range(-480, 481, 16)
    ]
    results = track(shot.image for shot in shots)
    assert not results[30].found
    assert shots[-1].error(results[-1]) < 0.05


@pytest.mark.parametrize("distance_px", [30, 90])
@pytest.mark.parametrize(
    ("absent", "within"), [(4, 3), (5, 3), (25, 3), (47, 6), (48, 6), (50, 6), (130, 6)]
)
def test_finds_a_returning_face_in_time(collins, absent, within, distance_px):
    back = collins.moved(480 + 300j, distance_px)
    results = track(
        [collins.moved(150 + 150j).image] * 5 + [EMPTY] * absent + [back.image] * within
    )
    assert not any(result.found for result in results[5 : 5 + absent])
    assert back.error(results[-1]) < 0.08


@pytest.mark.parametrize("move", [0.45 + 0.45j, -0.45 + 0.45j])
def test_the_pits_of_the_region_carry_a_quick_move(collins, move):
    """Without them the eyes are out of the face network's reach, and a search must find them."""
    start = collins.moved(320 + 200j, 70)
    moved = collins.moved(320 + 200j + 70 * move, 70)
    tracker = livetrack.Tracker()
    for index, image in enumerate([start.image] * 5 + [moved.image]):
        result = tracker.update(image, index / 30)
    (match,) = tracker.matches
    assert moved.error(result) < 0.06
    assert abs(match.survey.axes.origin - (320 + 200j)) < 7
    pits = [match.survey.axes.to_image(pit) for pit in match.survey.pits]
    assert all(min(abs(pit - eye) for pit in pits) < 10 for eye in moved[1:])


def test_one_refilled_buffer_gives_the_same_results_as_new_arrays():
    images = images_of(RECORDINGS / "leaving.mp4")
    buffer = images[0].copy()

    def refilled():
        for image in images:
            buffer[:] = image
            yield buffer

    assert track(refilled()) == track(images)


@pytest.mark.parametrize("unlit", [0.0, 0.04])
@pytest.mark.parametrize(("period", "phase"), [(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)])
def test_finds_a_face_in_pulsed_light(collins, period, phase, unlit):
    dark = (collins.image * unlit).astype(np.uint8)
    results = track(collins.image if index % period == phase else dark for index in range(45))
    assert all(collins.error(result) < 0.05 for result in results[phase::period])
    assert {result.subject for result in results} <= {1, None}


def test_a_mouth_is_read_and_is_none_when_covered_or_out_of_the_picture(collins):
    face = collins.moved(320 + 200j, 80)
    mouth = livetrack.detect(face.image).mouth
    assert abs(complex(mouth.x, mouth.y) - (320 + 290j)) < 16
    assert mouth.openness < livetrack.Config().driver.yawn_above < mouth.smile
    for image in (face.painted(320 + 300j, width=1.6, height=1.2).image, face.image[:250]):
        result = livetrack.detect(image)
        assert (result.found, result.mouth) == (True, None)


def test_the_gaze_does_not_swing_in_a_blink():
    results = livetrack.replay(RECORDINGS / "closures.mp4").results[15:75]
    assert any(result.gaze is None for result in results)
    assert np.ptp([result.gaze.pitch_deg for result in results if result.gaze]) < 6


def test_models_of_format_1_track_as_they_did():
    config = livetrack.load_config(detection={"models": ROOT / "tests" / "stored" / "models-1"})
    run = livetrack.replay(RECORDINGS / "closures.mp4", config)
    errors = [shot.error(one) for shot, one in zip(truth_of("closures"), run.results, strict=True)]
    assert max(errors) < 0.06
    assert (run.summary.counts["blink"], run.summary.counts["sleep"]) == (2, 1)
    assert all(result.mouth for result in run.results)


def test_models_rewritten_in_place_are_loaded_anew(tmp_path, collins):
    shutil.copytree(ROOT / "tests" / "stored" / "models-1", tmp_path, dirs_exist_ok=True)
    config = livetrack.load_config(detection={"models": tmp_path})
    assert livetrack.detect(collins.image, config) != livetrack.detect(collins.image)
    shutil.copytree(ROOT / "livetrack" / "models", tmp_path, dirs_exist_ok=True)
    assert livetrack.detect(collins.image, config) == livetrack.detect(collins.image)


def test_a_still_face_is_steady_and_a_jump_is_followed_at_once(collins):
    jumped = collins.moved(345 + 210j)
    images = [*noisy(collins.moved().image, 60, 5), *noisy(jumped.image, 2, 5)]
    smooth, raw = (
        track(images),
        track(images, config=livetrack.load_config(tracking={"smoothing": False})),
    )
    jitter = [np.diff([result.left.x for result in run[10:60]]).std() for run in (smooth, raw)]
    assert jitter[0] < 0.4 * jitter[1]
    assert jumped.error(smooth[60]) < 0.05


def test_takes_times_that_repeat_or_go_back_and_sizes_that_change(collins):
    tracker, small = livetrack.Tracker(), collins.moved(100 + 100j, 50, size=(320, 240))
    for time_s in (5, 5, 4, -1, 1e9, np.float32(2)):
        assert collins.error(tracker.update(collins.image, time_s)) < 0.05
    assert tracker.update(None, 2).reason == "no_signal"
    assert small.error([tracker.update(small.image, 2) for _ in range(4)][-1]) < 0.06
    with pytest.raises(livetrack.ImageError, match="time_s"):
        tracker.update(collins.image, float("nan"))


def events_of(images):
    monitor = livetrack.DriverMonitor()
    return [
        event for result in track(images) for event in monitor.update(result)
    ] + monitor.finish()


def test_darkness_and_paint_are_not_closures(collins):
    black = np.zeros_like(collins.image)
    for hidden in (
        [black],
        [black, collins.image],
        [collins.painted(collins.left, collins.right).image],
    ):
        assert events_of([collins.image] * 10 + (hidden * 90)[:90] + [collins.image] * 10) == []


def test_a_run_that_starts_with_shut_eyes(collins, shut):
    results = track([shut.image] * 200 + [collins.image] * 10)
    assert {result.left.state for result in results[:200]} == {"closed"}
    assert results[-1].left.openness > 0.8


def test_one_visible_eye_is_enough(collins, shut):
    images = [collins.image] * 5 + [shut.painted(shut.left).image] * 40
    assert raised(events_of(images)) == ["microsleep"]


def watch(gaps):
    scale = OpennessScale(EyesConfig())
    for gap in gaps:
        scale.learn(gap, (0.04 - gap) * 100, 1 / 30)
    return scale.read(gaps[-1])


def test_narrow_eyes_become_open_but_a_slow_droop_does_not():
    assert watch([0.075] * 90)[0] > 0.9
    for minutes in (0.2, 2, 20):
        droop = np.linspace(0.16, 0.07, int(minutes * 1800))
        assert watch([0.16] * 150 + list(droop))[0] < 0.5


def test_tracking_leaves_the_users_blas_threads_to_the_user():
    script = """
import concurrent.futures, numpy, threadpoolctl
from livetrack import Tracker

def threads():
    return {one["num_threads"] for one in threadpoolctl.threadpool_info()}

def limited():
    with threadpoolctl.threadpool_limits(1):
        return threads()

before = threads()
Tracker().update(numpy.zeros((48, 64), numpy.uint8), 0)
assert threads() == before
assert concurrent.futures.ThreadPoolExecutor().submit(limited).result() == {1}
"""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
