"""Each of the demo's captions says what the monitor reports at that time."""

import pytest
from support import RECORDINGS

import livetrack
from livetrack.cli.demo import CAPTIONS


@pytest.fixture(scope="module")
def demo():
    return livetrack.replay(
        RECORDINGS / "demo.mp4", livetrack.load_config(tracking={"max_faces": 2})
    )


def during(words, items):
    (caption,) = [caption for caption in CAPTIONS if words in caption.text]
    return [item for item in items if caption.start_s <= item.time_s < caption.end_s]


@pytest.mark.parametrize(
    ("words", "beside_blinks"),
    [
        ("as pits", set()),
        ("Blinks", set()),
        ("A glance", {"glance"}),
        ("second face", set()),
        ("A yawn", {"yawn"}),
        ("Covered", set()),
        ("cannot see", {"not_visible"}),
    ],
)
def test_a_caption_has_its_events_and_no_others(demo, words, beside_blinks):
    assert {event.type for event in during(words, demo.events)} - {"blink"} == beside_blinks


def test_the_details_of_the_captions(demo):
    assert [event.type for event in during("Blinks", demo.events)] == ["blink"] * 3
    assert [event.direction for event in during("A glance", demo.events)] == ["left"]
    assert sum(bool(result.others) for result in during("second face", demo.results)) > 100
    assert {result.subject for result in demo.results} == {1}
    assert sum(result.left.state == "closed" for result in during("A yawn", demo.results)) > 45
    alarms = [
        event for event in during("Nodding", demo.events) if event.is_alarm and not event.end_s
    ]
    assert [(one.type, round(one.time_s - one.start_s)) for one in alarms] == [
        ("microsleep", 1),
        ("sleep", 3),
    ]
    states = dict(zip(demo.results, demo.states, strict=True))
    assert {states[result].level for result in during("tiring", demo.results)} == {"tiring"}
    assert {result.left.state for result in during("Covered", demo.results)[30:]} == {"unknown"}


def test_it_is_short_and_small(demo):
    assert demo.summary.duration_s < CAPTIONS[-1].end_s < 60
    assert sum(path.stat().st_size for path in RECORDINGS.glob("*.*")) < 5e6
