"""Several faces in view: which is the subject, and who is who."""

import cv2
import numpy as np
import pytest
from support import cli, raised, rows_of, track, write_video

import livetrack

FPS = 15
WALL = np.full((400, 900, 3), 120, np.uint8)
LEFT, MIDDLE, RIGHT = 150 + 170j, 450 + 170j, 750 + 170j


def room(*placed):
    """Each face, given with its place and eye distance, before one wall."""
    image = WALL.copy()
    for shot, at, distance_px in placed:
        mask = np.zeros(WALL.shape[:2], np.uint8)
        axes = (round(1.5 * distance_px), round(2.1 * distance_px))
        centre = (round(at.real), round(at.imag + 0.3 * distance_px))
        cv2.ellipse(mask, centre, axes, 0, 0, 360, 255, -1)
        cv2.copyTo(shot.moved(at, distance_px, size=WALL.shape[1::-1]).image, mask, image)
    return image


def play(*scenes, **tracking):
    """The results of (seconds, picture) stretches."""
    images = [image for seconds, image in scenes for _ in range(round(seconds * FPS))]
    return track(images, FPS, livetrack.load_config(tracking=tracking))


def place_of(result):
    if result.found:
        return min(LEFT, MIDDLE, RIGHT, key=lambda at: abs(at.real - result.left.x))
    return None


def alarms_of(results):
    monitor = livetrack.DriverMonitor()
    return raised(event for result in results for event in monitor.update(result))


@pytest.mark.parametrize(
    ("before_s", "alone_s", "alarms"),
    [(0, 1, []), (0, 1 / FPS, []), (2, 12, ["not_visible"])],
    ids=["late", "hidden in the first frame", "away"],
)
def test_a_poster_does_not_hide_the_drivers_sleep(collins, shut, hopper, before_s, alone_s, alarms):
    poster = (hopper, RIGHT, 40)
    awake, asleep = room((collins, LEFT, 80), poster), room((shut, LEFT, 80), poster)
    results = play((before_s, awake), (alone_s, room(poster)), (2, awake), (3.2, asleep))
    assert alarms_of(results) == [*alarms, "microsleep", "sleep"]
    if before_s:
        assert {(result.subject, place_of(result)) for result in results} == {
            (1, LEFT),
            (None, None),
        }


@pytest.mark.parametrize("seat", ["left", (0, 0.2, 0.3, 0.5)])
def test_the_seat_overrules_a_larger_passenger(collins, hopper, seat):
    passenger = (hopper, RIGHT, 74)
    both = room((collins, LEFT, 70), passenger)
    results = play((1, room(passenger)), (2, both), (2, room(passenger)), seat=seat)
    assert [place_of(result) for result in results[:FPS] + results[3 * FPS :]] == [None] * 3 * FPS
    assert {place_of(result) for result in results[FPS + 3 : 3 * FPS]} == {LEFT}
    config = livetrack.load_config(tracking={"seat": seat})
    assert (place_of(livetrack.detect(both, config)), place_of(livetrack.detect(both))) == (
        LEFT,
        RIGHT,
    )


@pytest.mark.parametrize(("newcomer_px", "winner"), [(90, RIGHT), (66, LEFT)])
def test_only_a_clearly_larger_newcomer_takes_over(collins, hopper, newcomer_px, winner):
    driver = (collins, LEFT, 60)
    results = play((1, room(driver)), (3, room(driver, (hopper, RIGHT, newcomer_px))))
    assert {place_of(result) for result in results[3 * FPS :]} == {winner}


def test_a_passenger_who_leans_forward_does_not(collins, hopper):
    def leaning(distance_px):
        return room((collins, LEFT, 62), (hopper, RIGHT, distance_px))

    lean = [(1 / FPS, leaning(size)) for size in range(52, 88, 3)]
    results = play((3, leaning(50)), *lean, (5, leaning(88)))
    assert {place_of(result) for result in results} == {LEFT}


def test_a_visitor_who_leans_in_gives_the_role_back(collins, hopper):
    driver = (collins, LEFT, 55)
    results = play((7, room(driver)), (2.5, room(driver, (hopper, RIGHT, 90))), (1.5, room(driver)))
    assert RIGHT in map(place_of, results)
    assert (place_of(results[-1]), results[-1].subject) == (LEFT, 1)


def test_a_passenger_inherits_only_by_moving_into_the_drivers_place(collins, hopper):
    both = room((collins, LEFT, 68), (hopper, MIDDLE, 58))
    sliding = [(1 / FPS, room((hopper, MIDDLE - step, 58))) for step in range(0, 301, 10)]
    results = play((2, both), (11, sliding[0][1]), *sliding, (1.5, sliding[-1][1]))
    assert not any(result.found for result in results[2 * FPS : 14 * FPS])
    assert (place_of(results[-1]), results[-1].subject) == (LEFT, 2)


@pytest.mark.parametrize("gap_s", [0, 1])
@pytest.mark.parametrize("at", [LEFT, RIGHT])
def test_a_new_person_gets_a_new_number_and_one_who_returns_their_own(collins, hopper, gap_s, at):
    first, second = room((collins, LEFT, 70)), room((hopper, at, 70))
    results = play((1, first), (gap_s, WALL), (1, second), (gap_s, WALL), (1, first))
    assert [results[round((1 + turn * (1 + gap_s)) * FPS) - 1].subject for turn in range(3)] == [
        1,
        2,
        1,
    ]


def test_sunglasses_put_on_and_taken_off_are_no_new_person(collins):
    dark = collins.painted(collins.right, collins.left, width=0.45, height=0.3, tone=[20] * 3)
    bare, covered = (room((shot, MIDDLE, 70)) for shot in (collins, dark))
    results = play((1, bare), (4, covered), (1, bare))
    assert results[3 * FPS].left.state == "unknown"
    assert {result.subject for result in results} - {None} == {1}


def test_a_sudden_change_of_light_is_no_new_person(collins):
    image = room((collins, MIDDLE, 70))
    side_lit = (image * np.interp(np.arange(900), [400, 500], [1.1, 0.2])[:, None]).clip(0, 255)
    results = play((1, image), (1, side_lit.astype(np.uint8)), (1, image // 4), (1, image))
    assert {result.subject for result in results} == {1}


@pytest.fixture(scope="module")
def three(collins, hopper, shut):
    return room((hopper, LEFT, 45), (collins, MIDDLE, 75), (shut, RIGHT, 58))


def test_detect_all_gives_every_face_largest_first(three):
    results = livetrack.detect_all(three)
    assert [place_of(result) for result in results] == [MIDDLE, RIGHT, LEFT]
    assert [result.left.state for result in results] == ["open", "closed", "open"]
    assert livetrack.detect_all(WALL) == []
    assert livetrack.detect(three).others == ()


def test_other_faces_keep_their_numbers(three):
    results = play(*[(0.2, np.roll(three, step, axis=1)) for step in range(0, 40, 4)], max_faces=3)
    seen = {tuple((one.subject, place_of(one)) for one in (r, *r.others)) for r in results}
    assert seen == {((1, MIDDLE), (2, RIGHT), (3, LEFT))}
    assert {len(result.others) for result in play((1, three), max_faces=2)} == {1}


def test_other_faces_at_rest_are_never_more_than_a_moment_old(collins, hopper, shut):
    awake, asleep = (room((hopper, LEFT, 80), (shot, RIGHT, 60)) for shot in (collins, shut))
    images = [awake] * 31 + [asleep] * 10 + [room((hopper, LEFT, 80))] * 10
    results = track(images, 30, livetrack.load_config(tracking={"max_faces": 2}))
    states = [[other.left.state for other in result.others] for result in results]
    assert (
        states[:31] + states[33:41] + states[43:] == [["open"]] * 31 + [["closed"]] * 8 + [[]] * 8
    )
    assert all(other.time_s == result.time_s for result in results for other in result.others)


@pytest.mark.parametrize("lit_frames", [10, 11, 12])
def test_no_face_is_reported_once_the_light_is_out(three, lit_frames):
    config = livetrack.load_config(tracking={"max_faces": 3})
    *_, lit, dark = track([three] * lit_frames + [three // 255], 30, config)
    assert (len(lit.others), dark.found, dark.others) == (2, False, ())


def test_another_face_that_moves_is_read_on_every_frame(collins, hopper):
    places = [RIGHT - 4 * index for index in range(20)]
    images = [room((hopper, LEFT, 80), (collins, at, 60)) for at in places]
    results = track(images, 30, livetrack.load_config(tracking={"max_faces": 2}))
    steps_px = np.diff([result.others[0].left.x for result in results])
    assert steps_px == pytest.approx(-4, abs=1.5)


def test_the_user_can_step_through_the_faces(three):
    tracker, places = livetrack.Tracker(), []
    for index in range(8 * FPS):
        if index % (2 * FPS) == FPS:
            tracker.next_face()
        places.append(place_of(tracker.update(three, index / FPS)))
    assert places[FPS - 1 :: 2 * FPS] == [MIDDLE, RIGHT, LEFT, MIDDLE]
    assert places[FPS] == RIGHT


def test_the_command_says_once_whom_it_follows_and_writes_a_row_for_each_face(three, tmp_path):
    video = write_video(tmp_path / "three.mp4", [three] * 45)
    for options, rows_a_frame, hints in (([], 1, 1), (["--faces", 3, "--seat", "right"], 3, 0)):
        run = cli(video, "--no-window", "--csv", tmp_path / "a.csv", "--overwrite", *options)
        rows = rows_of(tmp_path / "a.csv")
        assert (len(rows), run.stderr.count("--seat")) == (45 * rows_a_frame, hints)
        assert [row["is_subject"] for row in rows[:rows_a_frame]] == ["1", "0", "0"][:rows_a_frame]
