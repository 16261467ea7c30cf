"""What the window shows, drawn without a display."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import livetrack
from livetrack.engine import engine_for
from livetrack.loop import Step
from livetrack.output.cards import perclos_wait_s
from livetrack.output.messages import Messages
from livetrack.output.view import Look, View, window_size
from livetrack.output.window import KEYS
from livetrack.testing import Driver

CONFIG = livetrack.Config()
SIZES = st.tuples(st.integers(16, 2000), st.integers(16, 1200))
LOOKS = st.builds(Look, *[st.booleans()] * 4)
ASLEEP = livetrack.DriverState(alarms=(livetrack.EventType.SLEEP,))


def view_with(look):
    view = View(CONFIG, engine_for(CONFIG).figure, KEYS)
    view.look = look
    return view


def step_of(image, state=ASLEEP):
    tracker = livetrack.Tracker()
    tracker.update(image, 0.0)
    result = tracker.update(image, 0.03)
    return Step(livetrack.Frame(image, 0.03, 1), result, state, 0.0, tracker.matches)


@given(
    st.tuples(st.integers(1, 8192), st.integers(1, 8192)),
    st.integers(320, 7680),
    st.integers(240, 4320),
)
def test_the_window_fits_any_screen(shape, width, height):
    size = window_size(shape, (width, height))
    assert 0.4 * min(width, height) < size[0] <= width
    assert size[1] < 0.9 * height


@given(SIZES, SIZES, LOOKS, st.booleans())
def test_any_picture_is_drawn_in_any_window(collins, picture_size, size, look, is_grey):
    shot = collins.moved(complex(*picture_size) / 2, size=picture_size)
    view = view_with(look)
    for image in (None, shot.image[..., 1].copy() if is_grey else shot.image):
        view.note((step := step_of(image)).result)
        height, width, _ = view.render(step, size, "name", "status", 0.5).shape
        assert width / height == pytest.approx(size[0] / size[1], rel=0.01)


@pytest.mark.parametrize("shape", [(720, 1280), (1920, 1080), (48, 64), (2160, 3840)])
@pytest.mark.parametrize("look", [Look(), Look(help=True), Look(panel=False, terrain=True)])
def test_the_whole_picture_shows_and_nothing_covers_it(shape, look):
    view, tone = view_with(look), (1, 2, 254)
    view.messages.tell("a notice")
    canvas = view.render(
        step_of(np.full((*shape, 3), tone, np.uint8)), (1280, 720), "name", "status"
    )
    x, y, width, height = cv2.boundingRect(cv2.inRange(canvas, tone, tone))
    assert (canvas[y : y + height, x : x + width] == tone).all()
    assert width / height == pytest.approx(shape[1] / shape[0], rel=0.02)
    assert height > 480


def test_a_stepped_frame_leaves_nothing_of_the_one_before(collins, shut):
    view, first, second = (
        view_with(Look()),
        step_of(collins.image),
        step_of(np.zeros_like(shut.image)),
    )
    view.render(first, (1280, 720))
    stepped = view.render(second, (1280, 720), is_exact=True)
    assert np.array_equal(stepped, view_with(Look()).render(second, (1280, 720)))


def test_the_terrain_is_the_one_that_the_tracker_used(collins):
    step = step_of(collins.image)
    plain, used, without = (
        view_with(Look(terrain=terrain)).render(one, (1280, 720))[60:550, :890]
        for terrain, one in [(False, step), (True, step), (True, step._replace(matches=()))]
    )
    assert np.array_equal(plain, without)
    assert 0.03 < (plain != used).any(axis=2).mean() < 0.3


def test_the_wait_for_perclos_is_true_although_the_eyes_are_covered_for_a_time():
    monitor, waits_s = livetrack.DriverMonitor(), {}
    for result in Driver().awake(10).cover_eyes(5).awake(25):
        monitor.update(result)
        if monitor.state.perclos is None:
            waits_s[result.time_s] = perclos_wait_s(monitor.state, CONFIG.driver)
    assert (waits_s[0], waits_s[14.5], waits_s[20.5]) == (30, 20, 15)
    assert max(waits_s) == pytest.approx(35, abs=0.1)


def test_the_hint_goes_away(collins):
    messages, near = Messages(CONFIG), livetrack.detect(collins.moved(distance_px=110).image)
    far = livetrack.detect(collins.moved(distance_px=45).image)
    assert messages.at(near).text == ""
    texts = [messages.at(replace(far, time_s=time_s)).text for time_s in (1, 4, 7, 100)]
    assert ["closer" in text for text in texts] == [True, True, False, False]
