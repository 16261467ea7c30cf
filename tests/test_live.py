import logging
import threading
import time

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mjpeg_server import MjpegServer
from support import assert_refused, cli, noisy, wait_until

import livetrack
from livetrack.capture.source import redact
from livetrack.testing import FakeCamera, Freeze, Stall, Unplug

QUICK = livetrack.load_config(capture={"stall_s": 0.3})


def numbered(start, end):
    """Each has its number in the first pixel."""
    stripes = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None] * 2, (48, 64, 3))
    return [stripes + number for number in range(start, end)]


def virtual(script):
    return FakeCamera(script, virtual_clock=True)


def test_asks_for_720p_mjpg_and_reports_what_came(caplog):
    caplog.set_level(logging.INFO)
    camera = virtual(numbered(0, 70))
    with livetrack.open_source(camera) as source:
        count = sum(1 for _ in source)
    assert (count, source.dropped) == (70, 0)
    assert camera.requested[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    assert "delivers 64x48 at 30.0 fps" in caplog.text
    assert "asked for 1280x720 MJPG at 30" in caplog.text


def test_a_slow_consumer_gets_the_newest_frame():
    made = []

    def script():
        for image in numbered(0, 45):
            made.append(image)
            yield image

    with livetrack.open_source(camera := virtual(script())) as source:
        behind = []
        for frame in source:
            behind.append(len(made) - 1 - int(frame.image[0, 0, 0]))
            camera.sleep(0.11)
    assert max(behind) == 0
    assert source.dropped == 45 - len(behind) == 30


@pytest.mark.parametrize("fault", [Stall, Freeze, Unplug])
def test_a_fault_gives_blind_frames_and_a_new_connection(fault):
    camera = virtual([*numbered(0, 5), fault(1.0), *numbered(5, 40)])
    with livetrack.open_source(camera, QUICK) as source:
        frames = list(source)
    shown = [int(frame.image[0, 0, 0]) for frame in frames if frame.image is not None]
    assert shown == sorted(set(shown))
    assert shown[-1] == 39
    assert len(frames) - len(shown) > 5
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert camera.connections > 1


FAULTS = st.builds(
    lambda kind, seconds: [kind(seconds)], st.sampled_from([Stall, Freeze, Unplug]), st.floats(0, 9)
)


@given(st.lists(FAULTS | st.just([]), max_size=4))
def test_on_the_virtual_clock_every_run_is_the_same_and_leaves_no_thread(faults):
    script = [one for n, fault in enumerate(faults) for one in numbered(5 * n, 5 * n + 5) + fault]
    before, runs = set(threading.enumerate()), []
    for _ in range(2):
        with livetrack.open_source(virtual([*script, *numbered(40, 45)])) as source:
            runs.append([(frame.time_s, frame.image is None) for frame in source])
    assert runs[0] == runs[1]
    assert runs[0][-1][0] > sum(fault.seconds for one in faults for fault in one)
    wait_until(lambda: set(threading.enumerate()) <= before)


def test_replay_takes_a_camera_that_is_unplugged_for_six_seconds(collins):
    images = list(noisy(collins.image, 20))
    run = livetrack.replay(virtual([*images[:10], Unplug(6), *images[10:]]))
    assert [result.time_s for result in run.results[:10]] == pytest.approx(
        np.arange(10) / 30, abs=1e-6
    )
    raised, ended = run.events
    assert (raised.type, raised.end_s) == ("not_visible", None)
    assert 6.3 < ended.end_s < 7


def test_a_slow_reconnection_does_not_hold_up_the_frames():
    class Slow(FakeCamera):
        def connect(self):
            if self.connections:
                self.sleep(5)
            return super().connect()

    camera = Slow([*numbered(0, 3), Unplug(0.1), *numbered(3, 9)], virtual_clock=True)
    with livetrack.open_source(camera, QUICK) as source:
        frames = list(source)
    assert np.diff([frame.time_s for frame in frames]).max() < 0.4
    assert (frames[-1].image[0, 0, 0], frames[-1].time_s > 5) == (8, True)


@pytest.mark.parametrize("level", [0, 16, 255])
def test_a_camera_that_sees_nothing_is_not_a_dead_one(level):
    camera = virtual([np.full((48, 64, 3), level, np.uint8)] * 30)
    with livetrack.open_source(camera) as source:
        frames = list(source)
    assert all(frame.image is not None for frame in frames)
    assert (len(frames) + source.dropped, camera.connections) == (30, 1)


@pytest.mark.parametrize("period", [2, 3])
def test_pulsed_light_passes_and_a_slow_consumer_gets_the_lit_frames(period):
    black = np.zeros((48, 64, 3), np.uint8)
    script = [one for lit in numbered(1, 16) for one in (lit, *[black] * (period - 1))]
    for pause_s in (0, period / 30 + 0.001):
        camera, lit = virtual(script), []
        with livetrack.open_source(camera) as source:
            for frame in source:
                lit.append(frame.image.any())
                camera.sleep(pause_s)
        assert (len(lit) + source.dropped, camera.connections) == (len(script), 1)
        assert sum(lit) == 15
        assert pause_s or len(lit) == len(script)


def test_a_live_source_is_rotated():
    config = livetrack.load_config(capture={"rotate_deg": 90})
    with livetrack.open_source(virtual(numbered(0, 1)), config) as source:
        (image,) = [frame.image for frame in source if frame.image is not None]
    assert np.array_equal(image, np.rot90(numbered(0, 1)[0], -1))


def test_in_real_time_frames_are_not_early_and_do_not_follow_a_coarse_clock(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 0.0)
    with livetrack.open_source(FakeCamera(numbered(0, 20), fps=200)) as source:
        times_s = [frame.time_s for frame in source]
    assert times_s[-1] >= 19 / 200
    assert source._timeline.mended < len(times_s) / 2


def test_a_camera_that_freezes_on_a_blink_is_not_sleep(collins, shut):
    run = livetrack.replay(virtual([*noisy(collins.image, 5), shut.image, Freeze(8)]))
    assert {event.type for event in run.events} == {"not_visible"}


def test_a_slow_camera_says_that_it_is_opening(caplog):
    caplog.set_level(logging.INFO)

    class Slow(FakeCamera):
        def connect(self):
            assert "opening" in caplog.text
            return super().connect()

    with livetrack.open_source(
        Slow([Stall(0.6), *numbered(0, 3)], virtual_clock=True), QUICK
    ) as source:
        frames = list(source)
    assert frames[0].image is None
    assert frames[-1].image is not None


def test_a_stream_that_stalls_dies_and_returns(collins, caplog, capfd):
    caplog.set_level(logging.INFO)

    def until(source, blind):
        return any((next(source).image is None) == blind for _ in range(600))

    with (
        MjpegServer(noisy(collins.image, 7)) as server,
        livetrack.open_source(server.address) as source,
    ):
        assert until(source, blind=False)
        server.stalled = True
        assert until(source, blind=True)
        server.stalled = False
        assert until(source, blind=False)
        server.stop()
        assert until(source, blind=True)
        server.start()
        assert until(source, blind=False)
    assert "127.0.0.1" in caplog.text
    assert "hunter2" not in caplog.text + source.name + "".join(capfd.readouterr())


def test_no_error_shows_a_password(tmp_path):
    with MjpegServer(numbered(0, 2)) as server:
        address = server.address
        assert "is live" in cli("analyze", address, "--out", tmp_path).stderr
    for arguments in ([address], ["demo", address], ["describe", address], ["evaluate", address]):
        run = cli(*arguments)
        assert_refused(run)
        assert "hunter2" not in run.stderr
    run = cli("analyze", address, "--out", tmp_path)
    assert "hunter2" not in run.stderr + (tmp_path / "summary.csv").read_text()


@given(st.text("@:/?#% ab", max_size=8))
def test_any_password_is_redacted(odd):
    assert redact(f"rtsp://me:se{odd}cret@camera:554/live") == "rtsp://camera:554/..."
