"""Addresses that are not plain cameras: files on a server, and HLS."""

import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import av
import numpy as np
import pytest
from support import RECORDINGS, cli, images_of, rows_of, write_video

import livetrack


@contextmanager
def serving(folder, states_size=True):
    class Handler(SimpleHTTPRequestHandler):
        def send_header(self, keyword, value):
            if states_size or keyword != "Content-Length":
                super().send_header(keyword, value)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.handle_error = lambda *_: None  # FFmpeg hangs up whenever it has enough.
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def images():
    return [image[::2, ::2].copy() for image in images_of(RECORDINGS / "motion.mp4", 120)]


def times_of(source):
    """Of the pictures. A source that loops gives too many."""
    return [frame.time_s for frame in islice(source, 400) if frame.image is not None]


@pytest.mark.parametrize("states_size", [True, False])
@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.flv"])
def test_a_file_on_a_server_keeps_its_times_and_ends(tmp_path, images, name, states_size):
    write_video(tmp_path / name, images)
    with serving(tmp_path, states_size) as host, livetrack.open_source(f"{host}/{name}") as source:
        assert np.diff(times_of(source)) == pytest.approx([1 / 30] * 119, abs=2e-3)
        assert next(source, None) is None


@pytest.mark.parametrize(("codec", "container"), [("libx264", "h264"), ("mjpeg", "mjpeg")])
def test_a_raw_file_on_a_server_takes_the_users_rate(tmp_path, images, codec, container):
    write_video(tmp_path / f"a.{container}", images, codec=codec, container=container)
    config = livetrack.load_config(capture={"fps": 10})
    with (
        serving(tmp_path) as host,
        livetrack.open_source(f"{host}/a.{container}", config) as source,
    ):
        assert times_of(source) == pytest.approx(np.arange(120) / 10)


def test_sleep_is_sleep_by_address_too(tmp_path):
    with av.open(RECORDINGS / "closures.mp4") as clip, av.open(tmp_path / "a.ts", "w") as copy:
        stream = copy.add_stream_from_template(clip.streams.video[0])
        for packet in clip.demux():
            if packet.dts is not None:
                packet.stream = stream
                copy.mux(packet)
    with serving(tmp_path) as host:
        assert "sleep x1" in cli(f"{host}/a.ts", "--no-window").stderr
        cli("analyze", f"{host}/a.ts", (tmp_path / "a.ts").as_uri(), "--out", tmp_path)
    assert [row["sleep"] for row in rows_of(tmp_path / "summary.csv")] == ["1", "1"]


class Broadcast:
    """Segments of two seconds, which a playlist shows as the test says."""

    def __init__(self, folder, images):
        self.folder = folder
        for number in range(4):
            times_s = [2 * number + index / 15 for index in range(30)]
            write_video(folder / f"{number}.ts", images[30 * number :][:30], times_s)

    def show(self, count, is_over=False):
        lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:2", "#EXT-X-MEDIA-SEQUENCE:0"]
        lines += [f"#EXTINF:2.0,\n{number}.ts" for number in range(count)]
        (self.folder / "next").write_text("\n".join([*lines, "#EXT-X-ENDLIST" * is_over, ""]))
        (self.folder / "next").replace(self.folder / "a.m3u8")


@pytest.mark.parametrize("at_first", [3, 4], ids=["live", "recorded"])
def test_hls_gives_every_frame_once_at_its_own_time(tmp_path, images, at_first):
    broadcast, frames = Broadcast(tmp_path, images), []
    broadcast.show(at_first, is_over=at_first == 4)
    with serving(tmp_path) as host, livetrack.open_source(f"{host}/a.m3u8") as source:
        assert source.is_live == (at_first == 3)
        for frame in islice(source, 400):
            frames.append(frame)
            time.sleep(0.005)  # Slower than the decoder, as a tracker is.
            if frame.index == 80:
                broadcast.show(4, is_over=True)
    assert all(frame.image is not None for frame in frames)
    assert np.diff([frame.time_s for frame in frames]) == pytest.approx([1 / 15] * 119, abs=2e-3)
