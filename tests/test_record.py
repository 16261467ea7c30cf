import shutil
import signal
import threading
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from mjpeg_server import MjpegServer
from support import (
    RECORDINGS,
    ROOT,
    assert_refused,
    cli,
    images_of,
    line_count,
    noisy,
    rows_of,
    start,
    wait_until,
)

import livetrack
from livetrack import Frame
from livetrack.capture import recorder
from livetrack.capture.containers import damage_in
from livetrack.loop import Output, run
from livetrack.output.recording import RecordingSwitch
from livetrack.testing import FakeCamera, Stall, Unplug

RANDOM = np.random.default_rng(0)
FRAMES = [
    Frame(None, 0.01, 0),
    Frame(RANDOM.integers(0, 255, (47, 63, 3), np.uint8), 1 / 3, 1),
    Frame(RANDOM.integers(0, 255, (20, 30), np.uint8), 0.4, 2, set_ahead=True),
    Frame(None, 1.7, 3),
]


def record(path, frames, lossless=True):
    with livetrack.Recorder(path, livetrack.load_config(record={"lossless": lossless})) as writer:
        for frame in frames:
            writer.add(frame)
    return path


def test_sizes_blind_spells_and_keys_come_back_exactly(tmp_path):
    for path in (record(tmp_path / "a.mkv", FRAMES), ROOT / "tests" / "stored" / "format-1.mkv"):
        with livetrack.open_source(path) as source:
            for frame, original in zip(source, FRAMES, strict=True):
                assert np.array_equal(frame.image, original.image)
                assert (frame.time_s, frame.index, frame.set_ahead) == (
                    original.time_s,
                    original.index,
                    original.set_ahead,
                )


@pytest.mark.parametrize("lossless", [True, False])
def test_other_players_show_a_recording_at_its_true_times(tmp_path, collins, lossless):
    frames = [Frame(None if n == 2 else collins.image, n**2 / 10, n) for n in range(5)]
    with av.open(str(record(tmp_path / "a.mkv", frames, lossless))) as video:
        decoded = list(video.decode())
    assert [frame.time for frame in decoded] == pytest.approx([0, 0.1, 0.9, 1.6])
    assert np.abs(decoded[0].to_ndarray(format="bgr24") - collins.image.astype(int)).mean() < 3


def test_players_see_the_length_and_rate_and_can_seek(tmp_path):
    frames = [Frame(FRAMES[1].image, 100 + n / 20, n) for n in range(400)]
    with livetrack.Recorder(tmp_path / "a.mkv") as writer:
        for frame in frames:
            writer.add(frame)
        wait_until(lambda: not writer._waiting_since_s)
        shutil.copy(tmp_path / "a.mkv", tmp_path / "killed.mkv")
    for name in ("a.mkv", "killed.mkv"):
        with av.open(str(tmp_path / name)) as video:
            assert video.duration / av.time_base == pytest.approx(20)
            assert video.streams.video[0].average_rate == pytest.approx(20)
            video.seek(15 * av.time_base)
            assert 14 <= next(video.decode()).time <= 15
        with livetrack.open_source(tmp_path / name) as source:
            assert [frame.time_s for frame in source] == [frame.time_s for frame in frames]
    assert damage_in(tmp_path / "a.mkv") is None
    assert (tmp_path / "a.mkv").read_bytes().count(bytes.fromhex("1C53BB6B")) == 2  # The index.


def test_a_program_replays_what_it_saw_although_it_draws_on_it(tmp_path):
    config = livetrack.load_config(record={"lossless": True}, capture={"rotate_deg": 90})
    images = [np.rot90(image) for image in images_of(RECORDINGS / "closures.mp4", 12)]
    camera = FakeCamera([*images[:6], Unplug(2), *images[6:]], virtual_clock=True)
    tracker, results = livetrack.Tracker(config), []
    with (
        livetrack.open_source(camera, config) as frames,
        livetrack.Recorder(str(tmp_path / "a.mkv"), config) as writer,
    ):
        for frame in frames:
            writer.add(frame)
            results.append(tracker.update(frame.image, frame.time_s))
            if frame.image is not None:
                frame.image[:] = 0
    assert {result.reason for result in results} == {None, "no_signal"}
    assert livetrack.replay(tmp_path / "a.mkv", config).results == results


@pytest.mark.parametrize("rotate_deg", [0, 90])
def test_a_cameras_jpeg_gives_the_same_results_in_grey_in_colour_and_replayed(tmp_path, rotate_deg):
    config = livetrack.load_config(record={"lossless": True}, capture={"rotate_deg": rotate_deg})
    images = [np.rot90(one, rotate_deg // 90) for one in images_of(RECORDINGS / "motion.mp4", 8)]
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]

    class Seen(Output):
        needs_colour = False

        def __init__(self):
            self.results, self.last_image = [], None

        def on_step(self, step):
            self.results.append(step.result)
            self.last_image = step.frame.image

    def live(record_to=None):
        script = [Stall(1.1), *jpegs[:4], jpegs[4][:100], *jpegs[4:]]
        with (
            livetrack.open_source(FakeCamera(script, virtual_clock=True), config) as source,
            closing(RecordingSwitch(config, source)) as recording,
        ):
            if record_to:
                recording.start(record_to)
            run(source, config, [recording, seen := Seen()])
        return seen

    grey, recorded = live(), live(path := tmp_path / "a.mkv")
    assert (grey.last_image.shape, recorded.last_image.shape) == ((480, 640), (480, 640, 3))
    assert sum(result.found for result in grey.results) == 8
    assert grey.results == recorded.results == livetrack.replay(path).results
    assert np.array_equal(images_of(path)[-1], recorded.last_image)
    with av.open(str(path)) as video:
        assert [(one.height, one.width) for one in video.decode()] == [images[0].shape[:2]] * 8


def test_a_recorder_refuses_what_would_lose_frames(tmp_path):
    before = record(tmp_path / "a.mkv", FRAMES).read_bytes()
    with pytest.raises(livetrack.OutputError, match="overwrite=True"):
        livetrack.Recorder(tmp_path / "a.mkv")
    assert (tmp_path / "a.mkv").read_bytes() == before
    with livetrack.Recorder(tmp_path / "a.mkv", overwrite=True) as writer:
        for bad in (FRAMES[1].image, Frame(np.zeros((4, 4)), 0, 0), Frame(None, np.nan, 0)):
            with pytest.raises(livetrack.ImageError):
                writer.add(bad)
        writer.add(Frame(FRAMES[1].image, np.float32(0.5), np.int64(0)))
    with pytest.raises(livetrack.OutputError, match="closed"):
        writer.add(FRAMES[1])
    assert len(images_of(tmp_path / "a.mkv")) == 1


def test_the_tab_key_is_replayed(tmp_path):
    frames = [Frame(None, n / 10, n, next_face=n == 1) for n in range(3)]
    with livetrack.open_source(record(tmp_path / "a.mkv", frames)) as source:
        assert list(source) == frames


def test_a_recording_is_turned_once_however_it_is_made_and_replayed(tmp_path, collins):
    def images(name, rotate_deg):
        config = livetrack.load_config(capture={"rotate_deg": rotate_deg})
        with livetrack.open_source(tmp_path / name, config) as source:
            return [frame.image for frame in source]

    record(tmp_path / "sideways.mkv", [Frame(np.rot90(collins.image).copy(), 0.0, 0)])
    keep = ["--no-window", "--lossless", "--record"]
    cli("sideways.mkv", "--rotate", 90, *keep, "upright.mkv", cwd=tmp_path)
    cli("upright.mkv", *keep, "copy.mkv", cwd=tmp_path)
    for given in [("sideways.mkv", 90), ("upright.mkv", 90), ("upright.mkv", 0), ("copy.mkv", 90)]:
        assert np.array_equal(images(*given), [collins.image]), given
    assert np.array_equal(images("upright.mkv", 270), [np.rot90(collins.image, 2)])


def test_damage_costs_only_the_frames_that_it_hits(tmp_path, collins):
    path = record(tmp_path / "a.mkv", [Frame(collins.image, n / 10, n) for n in range(20)], False)
    content = bytearray(path.read_bytes())
    content[len(content) // 2 - 500 : len(content) // 2 + 500] = bytes(1000)
    path.write_bytes(content[:-1000])
    summary = livetrack.replay(path).summary
    assert (summary.frames, summary.lost_s) == (17, pytest.approx(0.2))


def test_a_newer_format_is_refused(tmp_path):
    path = record(tmp_path / "a.mkv", FRAMES)
    path.write_bytes(path.read_bytes().replace(b"recording 1", b"recording 9"))
    with pytest.raises(livetrack.SourceError, match="upgrade"):
        livetrack.open_source(path)


def test_a_recorder_that_cannot_keep_up_says_so_and_keeps_the_key(tmp_path, monkeypatch, caplog):
    gate, encode = threading.Event(), recorder.encode_frame
    monkeypatch.setattr(recorder, "encode_frame", lambda *given: gate.wait() and encode(*given))
    with livetrack.Recorder(tmp_path / "a.mkv", may_miss=True) as writer:
        for index in range(30):
            writer.add(Frame(FRAMES[1].image, index / 30, index, index == 25, index == 26))
        missed = writer.missed
        gate.set()
        wait_until(lambda: not writer._waiting_since_s)
        writer.add(Frame(FRAMES[1].image, 1.0, 30))
    with livetrack.open_source(tmp_path / "a.mkv") as source:
        keys = [(frame.set_ahead, frame.next_face) for frame in source]
    assert keys == [(False, False)] * (30 - missed) + [(True, True)]
    assert "cannot keep up" in caplog.text


def outputs(folder, name):
    return ["--no-window", "--csv", folder / f"{name}.csv", "--events", folder / f"{name}.jsonl"]


@pytest.fixture
def server(shut):
    with MjpegServer(noisy(shut.image[::2, ::2], 9)) as running:
        yield running


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_lossless_replay_is_the_live_run_byte_for_byte(tmp_path, server, stop):
    table = tmp_path / "live.csv"
    live = start(
        server.address, *outputs(tmp_path, "live"), "--record", tmp_path / "a.mkv", "--lossless"
    )
    wait_until(lambda: line_count(tmp_path / "live.jsonl"))
    server.stalled = True
    wait_until(lambda: "no_signal" in table.read_text()[-300:])
    server.stalled = False
    wait_until(lambda: line_count(tmp_path / "live.jsonl") > 2)
    live.send_signal(stop)
    _, log = live.communicate(timeout=30)
    assert (live.returncode, "hunter2" in log) == (0, False)
    assert cli(tmp_path / "a.mkv", *outputs(tmp_path, "replay")).returncode == 0
    for ending in ("csv", "jsonl"):
        assert (tmp_path / f"replay.{ending}").read_bytes() == (
            tmp_path / f"live.{ending}"
        ).read_bytes()


def test_the_recording_and_table_survive_sigkill(tmp_path, server):
    live = start(server.address, *outputs(tmp_path, "live"), "--record", tmp_path / "a.mkv")
    wait_until(lambda: line_count(tmp_path / "live.csv") > 50)
    live.kill()
    live.communicate()
    last = rows_of(tmp_path / "live.csv")[-1]
    assert last["alarms"] is not None
    assert livetrack.replay(tmp_path / "a.mkv").results[-1].time_s > float(last["time_s"]) - 1


def test_results_do_not_depend_on_the_pace(tmp_path):
    path = record(
        tmp_path / "a.mkv",
        [Frame(i, n / 30, n) for n, i in enumerate(images_of(RECORDINGS / "closures.mp4", 45))],
        False,
    )
    quick, paced = (
        cli(path, "--no-window", "--csv", "-", *more).stdout for more in ([], ["--realtime"])
    )
    assert quick == paced
    assert quick.count("\n") == 46


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("option", ["--record", "--csv", "--events", "--video"])
def test_a_full_disk_is_an_error(tmp_path, option):
    (tmp_path / "full.mkv").symlink_to("/dev/full")
    assert_refused(cli("demo", "--no-window", option, tmp_path / "full.mkv"), "full.mkv")
