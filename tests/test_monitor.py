import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ended, raised

import livetrack
from livetrack import Reason
from livetrack.testing import Driver

ASLEEP = ["microsleep", "sleep"]


def watch(results, config=None):
    """The events so far, and the monitor's state."""
    monitor = livetrack.DriverMonitor(config)
    return [event for result in results for event in monitor.update(result)], monitor.state


def repeated(count, steps, driver=None):
    driver = driver or Driver()
    for _ in range(count):
        steps(driver)
    return driver


@pytest.mark.parametrize("fps", [15, 30, 60, None])
def test_the_same_events_at_any_rate(fps):
    driver = Driver(fps or 30).awake(1).shut(0.2).awake(1).shut(0.7).awake(1).shut(1.5).awake(1)
    driver.shut(6.5).awake(1).look("left", 1).awake(1).yawn(3).nod(0.8).awake(1)
    varying = np.cumsum(np.random.default_rng(0).uniform(0.015, 1 / 15, 900)).tolist()
    events, _ = watch(driver if fps else driver.at(varying))
    expected = [
        ("blink", 1, 1.2), ("long_closure", 2.2, 2.9),
        ("microsleep", 3.9, 4.9), ("microsleep", 3.9, 5.4),
        ("microsleep", 6.4, 7.4), ("sleep", 6.4, 9.4), ("unresponsive", 6.4, 12.4),
        ("microsleep", 6.4, 12.9), ("sleep", 6.4, 12.9), ("unresponsive", 6.4, 12.9),
        ("glance", 13.9, 14.9), ("yawn", 15.9, 18.9), ("nod", 19.4, 20.2),
        ("long_closure", 19.4, 20.2),
    ]  # fmt: skip
    assert [event.type for event in events] == [kind for kind, _, _ in expected]
    frame_s = 1.001 / (fps or 15)
    for event, (_, start_s, at_s) in zip(events, expected, strict=True):
        assert event.start_s == pytest.approx(start_s, abs=frame_s)
        lasted_s = (event.end_s or event.time_s) - event.start_s
        assert lasted_s == pytest.approx(at_s - start_s, abs=frame_s)
        assert event.time_s - at_s < 0.45


def sinking(driver, openness):
    for step in range(1, 13):
        driver.hold(0.4 / 12, openness, pitch_deg=-25 * step / 12)
    return driver


SCRIPTS = {
    "wink": (lambda d: d.hold(4, (0.0, 0.9)), []),
    "squint": (lambda d: d.hold(4, 0.4), []),
    "one eye": (lambda d: d.hold(2, (0.0, None)), ["microsleep"]),
    "faint eyes": (lambda d: d.hold(3.2, 0.05, confidence=0.3), ASLEEP),
    "faint eyes, briefly": (lambda d: d.hold(1.5, 0.05, confidence=0.3), []),
    "unsure far eye": (lambda d: d.hold(4, (0.0, 0.55), confidence=(0.9, 0.5)), ASLEEP),
    "a stray frame in twenty": (
        lambda d: repeated(6, lambda d: d.shut(19 / 30).awake(1 / 30), d),
        ASLEEP,
    ),
    "flutter": (lambda d: repeated(4, lambda d: d.shut(0.8).hold(0.2, 0.6), d), ASLEEP),
    "rapid blinking": (lambda d: repeated(12, Driver.blink, d), []),
    "short gap": (lambda d: d.shut(0.6).leave(0.3).shut(0.3), ["microsleep"]),
    "long gap": (lambda d: d.shut(0.6).leave(2, "too_dark").shut(0.6), []),
    "stall in a blink": (lambda d: d.shut(0.2).leave(4, "no_signal"), []),
    "covered while shut": (lambda d: d.shut(0.6).cover_eyes(4), []),
    "frozen": (lambda d: d.leave(6, "no_signal"), ["not_visible"]),
    "sunglasses": (lambda d: d.cover_eyes(6), ["not_visible"]),
    "stray frames": (lambda d: repeated(4, lambda d: d.leave(2).awake(1 / 30), d), ["not_visible"]),
    "pulsed light": (
        lambda d: repeated(35, lambda d: d.shut(1 / 30).leave(2 / 30, "too_dark"), d),
        ASLEEP,
    ),
    "the head sinks": (lambda d: sinking(d, 0.0).hold(3, 0.0, pitch_deg=-25), ASLEEP),
    "the head first": (lambda d: sinking(d, 1.0).hold(3.2, 0.0, pitch_deg=-25), ASLEEP),
    "a look into the lap": (lambda d: d.hold(1.8, 0.1, pitch_deg=-28), []),
    "shut before the nod": (lambda d: d.shut(0.7).hold(0.6, 0.0, pitch_deg=-28), ["microsleep"]),
    "sinks out of sight": (
        lambda d: sinking(d, 0.0).leave(6),
        [*ASLEEP, "not_visible", "unresponsive"],
    ),
    "sinks into darkness": (lambda d: sinking(d, 0.0).leave(4, "too_dark"), []),
    "looking round the footwell": (
        lambda d: repeated(
            3,
            lambda d: d.hold(0.4, 0.1, yaw_deg=-22, pitch_deg=-30).hold(
                0.4, 0.1, yaw_deg=22, pitch_deg=-30
            ),
            d,
        ),
        [],
    ),
    "yawn": (lambda d: d.yawn(5), []),
    "yawn, head back": (lambda d: d.hold(4, 0.3, mouth=1.0, pitch_deg=30), []),
    "lids first in a yawn": (lambda d: d.shut(0.7).yawn(3), []),
    "asleep after a yawn": (lambda d: d.hold(2, 0.0, mouth=0.9).shut(3.5), ASLEEP),
    "mouth hanging open": (lambda d: d.hold(8, 0.0, mouth=0.7), [*ASLEEP, "unresponsive"]),
    "mouth ajar": (lambda d: d.hold(3.2, 0.0, mouth=0.3), ASLEEP),
    "mouth falls open in sleep": (lambda d: d.shut(1.2).hold(2, 0.0, mouth=0.8), ASLEEP),
    "laugh": (lambda d: d.laugh(4), []),
    "glance": (lambda d: d.look("left", 2.9), []),
    "head away": (lambda d: d.look("right", 3.1, 30), ["distraction"]),
    "head up": (lambda d: d.look("up", 3.1, 28), ["distraction"]),
    "eyes down": (lambda d: d.look("down", 3.1, 28, eyes_only=True), ["distraction"]),
    "chin down, eyes on the road": (lambda d: d.hold(4, pitch_deg=-23, eyes_deg=(0, 22)), []),
    "eyes away through a blink": (
        lambda d: d.look("left", 2, eyes_only=True).shut(0.2).look("left", 1, eyes_only=True),
        ["distraction"],
    ),
    "wavering at the limit": (
        lambda d: repeated(4, lambda d: d.look("left", 0.8, 28).look("left", 0.1, 21), d),
        ["distraction"],
    ),
    "no return": (lambda d: d.look("left", 6.1), ["distraction", "unresponsive"]),
    "out of range": (lambda d: d.look("left", 0.5).leave(7), ["distraction", "not_visible"]),
    "dark while away": (lambda d: d.look("left", 0.5).leave(4, "too_dark"), []),
    "many glances": (
        lambda d: repeated(5, lambda d: d.look("left", 2.2).awake(2.5), d),
        ["frequent_glances"],
    ),
    "spaced glances": (lambda d: repeated(10, lambda d: d.look("left", 2).awake(6), d), []),
}


@pytest.mark.parametrize("ahead", [(0, 0), (30, -27), (-45, 35)])
@pytest.mark.parametrize("name", SCRIPTS)
def test_raises_exactly_these_alarms_wherever_the_camera_is(name, ahead):
    script, alarms = SCRIPTS[name]
    events, state = watch(script(Driver(ahead=ahead).awake(2)).awake(3))
    assert raised(events) == alarms
    assert state.alarms == ()


@pytest.mark.parametrize(
    ("script", "reports"),
    [
        (lambda d: d.hold(0.1, 0.4), ["blink"]),
        (lambda d: d.shut(0.1).awake(0.1).shut(0.1), ["blink", "blink"]),
        (lambda d: d.yawn(), ["yawn"]),
        (
            lambda d: d.hold(0.6, mouth=0.8).hold(2.5, 0.0, mouth=None).hold(0.6, mouth=0.8),
            ["yawn"],
        ),
        (lambda d: d.hold(0.6, mouth=0.8).hold(2, mouth=None), ["yawn"]),
        (lambda d: d.hold(3, mouth=None), []),
        (lambda d: repeated(15, lambda d: d.hold(0.15, mouth=0.5).hold(0.15, mouth=0.05), d), []),
        (lambda d: d.hold(3, mouth=0.55, smile=0.9), []),
        (lambda d: d.hold(5, mouth=0.7, smile=0.3), []),
        (lambda d: d.hold(20, mouth=0.7), []),
        (lambda d: d.hold(1, 0.3, pitch_deg=-16), ["nod"]),
        (lambda d: d.look("down", 1, 25), ["glance"]),
    ],
)
def test_reports_exactly_these(script, reports):
    events = script(Driver().awake(2)).awake(1).events()
    assert ended(events) == reports
    assert not any(event.is_alarm for event in events)


@pytest.mark.parametrize("eyes_only", [False, True])
@pytest.mark.parametrize("direction", ["left", "right", "up", "down"])
def test_a_glance_has_the_drivers_own_direction(direction, eyes_only):
    driver = Driver().awake(2).look(direction, 1, 30, eyes_only).awake(1)
    assert [(event.type, event.direction) for event in driver.events()] == [("glance", direction)]


def test_eyes_that_start_on_the_lens_are_not_distracted_by_the_road():
    assert raised(Driver().hold(1.5, eyes_deg=(-30, 0)).awake(6).events()) == []
    assert raised(Driver().awake(1.5).hold(6, eyes_deg=(30, 0)).events()) == ["distraction"]


def test_the_drivers_left_is_the_images_right():
    (glance,) = Driver().awake(2).hold(1, yaw_deg=35).awake(1).events()
    assert glance.direction == "left"


def test_a_set_smile_is_no_laugh():
    events = Driver().hold(8, mouth=0.3, smile=1).hold(3.1, 0.0, mouth=0.3, smile=1).events()
    assert raised(events) == ASLEEP


def test_sleep_comes_on_time_on_a_bowed_head():
    events = Driver().awake(2).hold(7, 0.0, pitch_deg=-25).events()
    assert [event.time_s for event in events if event.end_s is None] == pytest.approx([4, 5, 8])


def test_not_visible_takes_over_from_distraction():
    _, state = watch(Driver().awake(2).look("left", 0.5).leave(9, "turned_away"))
    assert (state.alarms, state.away) == (("not_visible",), False)


def test_perclos_is_over_observed_time_and_leaves_blinks_yawns_and_laughs_out():
    assert watch(Driver().shut(29))[1].perclos is None
    _, state = watch(repeated(20, lambda d: d.awake(2.7).shut(0.3)).awake(0.2))
    assert (state.perclos, state.alarms, state.level) == (0, (), "alert")
    assert (state.blinks_per_minute, state.mean_blink_s) == pytest.approx((20, 0.3), rel=0.02)
    _, state = watch(Driver().awake(30).yawn().laugh().awake(23))
    assert (state.perclos, state.yawns_per_minute) == pytest.approx((0, 1), abs=0.01)
    _, state = watch(repeated(10, lambda d: d.awake(3.2).shut(0.8)).awake(0.3).leave(19.7))
    assert (state.perclos, state.coverage) == pytest.approx((0.2, 2 / 3), abs=0.01)
    assert "drowsy" in state.alarms
    _, state = watch(Driver().awake(40).leave(40))
    assert (state.perclos, state.coverage) == (None, pytest.approx(1 / 3, abs=0.01))
    assert watch(Driver().awake(36).nod(1.8).awake(1.7))[1].perclos == pytest.approx(0.045, 0.05)


def test_perclos_counts_time_not_frames():
    times_s = [*np.arange(0, 36, 1 / 10), *np.arange(36, 40, 1 / 60)]
    _, state = watch(Driver().awake(36).shut(4.1).at(times_s))
    assert state.perclos == pytest.approx(0.1, abs=0.005)


@pytest.mark.parametrize(
    ("count", "step", "level", "signs"),
    [
        (0, Driver.yawn, "alert", ()),
        (1, Driver.yawn, "alert", ()),
        (2, Driver.yawn, "tiring", ("yawns",)),
        (5, Driver.yawn, "drowsy", ("yawns",)),
        (2, lambda d: d.nod(0.8), "tiring", ("nods",)),
        (3, lambda d: d.nod(0.8), "drowsy", ("nods",)),
        (1, lambda d: d.shut(1.1), "tiring", ("microsleeps",)),
        (3, lambda d: d.shut(1.1), "drowsy", ("microsleeps",)),
        (8, lambda d: d.shut(0.8), "tiring", ("perclos",)),
        (5, lambda d: d.nod(2.2), "drowsy", ("perclos", "microsleeps", "nods")),
    ],
)
def test_the_level_and_its_signs(count, step, level, signs):
    driver = repeated(count, lambda d: step(d).awake(4.3), Driver(10).awake(40))
    _, state = watch(driver)
    assert (state.level, state.signs, "drowsy" in state.alarms) == (level, signs, level == "drowsy")
    _, state = watch(driver.awake(125))
    assert (state.level, state.signs, state.alarms) == ("alert", (), ())


def test_the_level_is_unknown_until_enough_is_seen_and_while_nothing_is():
    assert watch(Driver().awake(20))[1].level == "unknown"
    assert watch(Driver().awake(50).leave(6))[1].level == "unknown"


def test_a_desk_user_who_tries_the_alarm_gets_it():
    assert raised(Driver().awake(4).look("left", 5, 35).awake(1).events()) == ["distraction"]


def test_a_wrong_start_mends_itself_within_half_a_minute():
    driver = Driver(10, ahead=(30, 0)).hold(7, yaw_deg=-30).awake(60)
    events, state = watch(driver.look("left", 3.5).awake(1))
    assert not [event for event in events if 30 < event.time_s < 67]
    assert (raised(events)[-1], state.ahead.yaw_deg) == ("distraction", pytest.approx(30, abs=1))
    assert ended(events).count("glance") == 1


@pytest.mark.parametrize(
    "driver", [Driver(5).awake(31).look("left", 600, 28), Driver(5).look("left", 600, 60)]
)
def test_a_long_look_away_never_becomes_the_road(driver):
    assert "distraction" in watch(driver)[1].alarms


def test_ahead_belongs_to_the_seat():
    driver = Driver(ahead=(35, -20)).awake(5).swap().look("right", 3.5, 35)
    assert watch(driver)[1].alarms == ("distraction",)


def test_ahead_can_be_set():
    config = livetrack.load_config(driver={"ahead_yaw_deg": 40})
    assert raised(Driver().awake(4).events(config)) == ["distraction"]
    monitor, results = livetrack.DriverMonitor(), list(Driver().awake(2).look("left", 4))
    for result in results[:-1]:
        monitor.update(result)
    monitor.set_ahead()
    assert ended(monitor.update(results[-1])) == ["distraction"]
    assert (monitor.state.away, monitor.state.ahead.yaw_deg) == (False, 40)


def test_a_new_person_starts_afresh():
    events, state = watch(Driver().awake(30).shut(8).swap().shut(0.5))
    assert Counter(raised(events)) == Counter(ended(events))
    assert (state.perclos, state.signs) == (None, ())


def test_a_jump_in_time_is_not_a_closure():
    assert raised(watch(Driver().shut(100).at([0, 0.1, 50, 50.1]))[0]) == ["not_visible"]


@pytest.mark.parametrize(("scale", "cause"), [(1000, "milliseconds"), (0, "stands still")])
def test_times_that_are_no_seconds_are_named(scale, cause):
    with pytest.raises(livetrack.ImageError, match=cause):
        watch(replace(result, time_s=result.time_s * scale) for result in Driver().shut(4))


def test_events_keep_the_callers_time_after_their_clock_restarts():
    events, _ = watch([*Driver().awake(50), *Driver().awake(2).shut(1.5)])
    assert [(event.start_s, event.time_s) for event in events] == [pytest.approx((2, 3))]


DOINGS = [
    next(iter(driver))
    for driver in (
        *(Driver().hold(1, openness) for openness in (1.0, 0.0, None)),
        *(Driver().look("left"), Driver().nod(), Driver().yawn(), Driver().laugh()),
        *(Driver().hold(1, mouth=None), Driver().swap().awake(1)),
        *(Driver().leave(1, reason) for reason in Reason),
    )
]
STRETCH = st.tuples(
    st.sampled_from([-0.03, 0.03, 0.1, 0.3, 0.9, 5]), st.sampled_from(DOINGS), st.integers(1, 30)
)


@given(st.lists(STRETCH, min_size=8))
def test_every_raised_alarm_ends_whatever_happens(stretches):
    monitor, events, time_s = livetrack.DriverMonitor(), [], 0.0
    for step_s, result, count in stretches:
        for _ in range(count):
            time_s += step_s
            events += monitor.update(replace(result, time_s=time_s))
            assert 0 <= (monitor.state.perclos or 0) <= 1
        time_s += 0.9
    running = set()
    for event in events + monitor.finish():
        if event.end_s is None:
            assert event.is_alarm
            assert event.type not in running
            running.add(event.type)
        else:
            assert event.start_s <= event.end_s <= event.time_s + 1e-9
            assert event.is_alarm == (event.type in running)
            running.discard(event.type)
    assert not running
    assert monitor.finish() == []


def test_memory_does_not_grow_with_the_run():
    def size(minutes):
        monitor = livetrack.DriverMonitor()
        steps = lambda d: d.awake(2).blink().look("left").nod(0.8).leave(1).yawn(3.8)  # noqa: E731
        for result in repeated(6 * minutes, steps, Driver(10)):
            monitor.update(result)
        return len(pickle.dumps(monitor))

    assert size(20) < 1.1 * size(3)
