import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import drive, ended, raised, seen

import livetrack
from livetrack import Reason

OPEN, SHUT, ASIDE = {}, {"openness": 0.0}, {"yaw": 40}
CLOSURES = [
    (1, OPEN),
    (0.2, SHUT),
    (1, OPEN),
    (0.7, SHUT),
    (1, OPEN),
    (1.5, SHUT),
    (1, OPEN),
    (6.5, SHUT),
    (1, OPEN),
]


@pytest.mark.parametrize("fps", [15, 30, 60, None])
def test_the_same_closures_at_any_rate(fps):
    varying = [
        t for t in np.cumsum(np.random.default_rng(0).uniform(0.015, 1 / 15, 400)) if t < 13.8
    ]
    events, _ = drive(CLOSURES, fps, times_s=None if fps else varying)
    expected = [
        ("blink", 1, 1.2), ("long_closure", 2.2, 2.9),
        ("microsleep", 3.9, 4.9), ("microsleep", 3.9, 5.4),
        ("microsleep", 6.4, 7.4), ("sleep", 6.4, 9.4), ("unresponsive", 6.4, 12.4),
        ("microsleep", 6.4, 12.9), ("sleep", 6.4, 12.9), ("unresponsive", 6.4, 12.9),
    ]  # fmt: skip
    assert [event.type for event in events] == [kind for kind, _, _ in expected]
    for event, (_, start_s, time_s) in zip(events, expected, strict=True):
        assert event.start_s == pytest.approx(start_s, abs=1 / (fps or 15))
        assert event.time_s - event.start_s == pytest.approx(time_s - start_s, abs=1 / (fps or 15))


@pytest.mark.parametrize(
    ("script", "alarms"),
    [
        pytest.param([(4, {"openness": 0.0, "left": 0.9})], [], id="wink"),
        pytest.param([(4, {"openness": 0.4})], [], id="squint"),
        pytest.param([(2, {"openness": 0.0, "left": None})], ["microsleep"], id="one eye"),
        pytest.param(
            [(0.6, SHUT), (0.3, Reason.NO_FACE), (0.3, SHUT)], ["microsleep"], id="short gap"
        ),
        pytest.param([(0.6, SHUT), (2, Reason.TOO_DARK), (0.6, SHUT)], [], id="long gap"),
        pytest.param([(0.2, SHUT), (4, Reason.NO_SIGNAL)], [], id="stall in a blink"),
        pytest.param([(6, Reason.NO_SIGNAL)], ["not_visible"], id="frozen"),
        pytest.param([(6, {"openness": None})], ["not_visible"], id="sunglasses"),
        pytest.param([(2, Reason.NO_FACE), (1 / 30, OPEN)] * 4, ["not_visible"], id="stray frames"),
        pytest.param([(2.9, ASIDE)], [], id="glance"),
        pytest.param([(3.1, {"yaw": -30})], ["distraction"], id="head away"),
        pytest.param(
            [(2, {"gaze": (35, 0)}), (0.2, SHUT), (1, {"gaze": (35, 0)})],
            ["distraction"],
            id="eyes away",
        ),
        pytest.param([(4, {"openness": 0.1, "pitch": -28})], ["distraction"], id="looking down"),
        pytest.param(
            [(0.7, SHUT), (1, {"openness": 0.0, "pitch": -28})], ["microsleep"], id="nodding off"
        ),
        pytest.param(
            [(0.5, ASIDE), (7, Reason.NO_FACE)], ["distraction", "not_visible"], id="out of range"
        ),
        pytest.param([(0.5, ASIDE), (4, Reason.TOO_DARK)], [], id="dark while away"),
        pytest.param([(2.2, ASIDE), (2.5, OPEN)] * 5, ["frequent_glances"], id="many glances"),
        pytest.param([(2, ASIDE), (6, OPEN)] * 10, [], id="spaced glances"),
    ],
)
def test_raises_exactly_these_alarms(script, alarms):
    events, monitor = drive([(2, OPEN), *script, (3, OPEN)])
    assert raised(events) == alarms
    assert monitor.state.alarms == ()


def test_not_visible_takes_over_from_distraction():
    _, monitor = drive([(1, OPEN), (0.5, ASIDE), (9, Reason.TURNED_AWAY)])
    assert (monitor.state.alarms, monitor.state.away) == (("not_visible",), False)


def test_a_quick_partial_blink_counts():
    assert ended(drive([(1, OPEN), (0.1, {"openness": 0.4}), (1, OPEN)])[0]) == ["blink"]


def test_perclos_is_over_observed_time_and_leaves_blinks_out():
    assert drive([(29, SHUT)])[1].state.perclos is None
    state = drive([(2.7, OPEN), (0.3, SHUT)] * 20 + [(0.1, OPEN)])[1].state
    assert (state.perclos, state.alarms) == (0, ())
    assert (state.blinks_per_minute, state.mean_blink_s) == pytest.approx((20, 0.3), rel=0.02)
    state = drive([(3.2, OPEN), (0.8, SHUT)] * 10 + [(0.1, OPEN), (19.9, Reason.NO_FACE)])[1].state
    assert (state.perclos, state.coverage) == pytest.approx((0.2, 2 / 3), abs=0.01)
    assert "drowsy" in state.alarms
    state = drive([(40, OPEN), (40, Reason.NO_FACE)])[1].state
    assert (state.perclos, state.coverage) == (None, pytest.approx(1 / 3, abs=0.01))


def test_perclos_counts_time_not_frames():
    times_s = [*np.arange(0, 36, 1 / 10), *np.arange(36, 40, 1 / 60)]
    assert drive([(36, OPEN), (4.1, SHUT)], times_s=times_s)[1].state.perclos == pytest.approx(
        0.1, abs=0.005
    )


def test_ahead_is_learned_for_a_camera_to_one_side():
    road = {"yaw": 30, "pitch": -8}
    assert drive([(25, road)], 10)[1].state.away
    events, monitor = drive([(2.8, road), (0.2, road | SHUT)] * 25, 10)
    assert (monitor.state.away, monitor.state.alarms) == (False, ())
    assert not [event for event in events if event.end_s is None and event.time_s > 35]


@pytest.mark.parametrize(
    "script",
    [[(10, OPEN), (600, {"yaw": 30})], [(60, OPEN), (600, {"yaw": 28})], [(600, {"yaw": 45})]],
)
def test_a_long_look_away_never_becomes_the_road(script):
    assert "distraction" in drive(script, 5)[1].state.alarms


def test_ahead_can_be_set():
    assert drive([(5, ASIDE)], config=livetrack.load_config(driver={"ahead_yaw_deg": 40}))[0] == []
    _, monitor = drive([(4, ASIDE)])
    monitor.set_ahead()
    assert ended(monitor.update(seen(4, yaw=40))) == ["distraction"]


def test_a_new_person_starts_afresh():
    events, monitor = drive([(30, OPEN), (8, SHUT), (0.5, {"openness": 0.0, "subject": 2})])
    assert Counter(raised(events)) == Counter(ended(events))
    assert monitor.state.perclos is None


def test_a_jump_in_time_is_not_a_closure():
    events, _ = drive([(100, SHUT)], times_s=[0, 0.1, 50, 50.1])
    assert raised(events) == ["not_visible"]


DOINGS = [
    OPEN,
    SHUT,
    ASIDE,
    {"openness": None},
    {"openness": 0.3, "pitch": -30},
    {"subject": 2},
    *Reason,
]


@given(
    st.lists(
        st.tuples(
            st.sampled_from([-5, -0.1, 0, 0.03, 0.3, 0.9, 20]),
            st.sampled_from(DOINGS),
            st.integers(1, 30),
        )
    )
)
def test_every_raised_alarm_ends_whatever_happens(stretches):
    monitor, events, time_s = livetrack.DriverMonitor(), [], 0.0
    for step_s, doing, count in stretches:
        for _ in range(count):
            time_s += step_s
            lost = isinstance(doing, Reason)
            events += monitor.update(
                livetrack.Result(time_s, False, doing) if lost else seen(time_s, **doing)
            )
            assert 0 <= (monitor.state.perclos or 0) <= 1
    running = {}
    for event in events + monitor.finish():
        if event.end_s is None:
            assert event.type not in running
            running[event.type] = event.start_s
        else:
            assert event.start_s <= event.end_s <= event.time_s
            assert (
                event.type in ("blink", "long_closure") or running.pop(event.type) == event.start_s
            )
    assert not running
    assert monitor.finish() == []


def test_memory_does_not_grow_with_the_run():
    minute = [(2, OPEN), (0.2, SHUT), (1, ASIDE), (0.8, SHUT), (1, Reason.NO_FACE)] * 12
    short, long = (len(pickle.dumps(drive(minute * minutes, 10)[1])) for minutes in (3, 30))
    assert long < 1.1 * short
