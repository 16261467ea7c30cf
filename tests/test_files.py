import os
import sys
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RECORDINGS, cli, images_of, write_video

import livetrack
from livetrack.capture.containers import Damage, damage_in
from livetrack.capture.timeline import Timeline


@pytest.fixture(scope="module")
def images():
    return [image[::2, ::2].copy() for image in images_of(RECORDINGS / "motion.mp4", 60)]


def times_of(path, **capture):
    with livetrack.open_source(path, livetrack.load_config(capture=capture)) as source:
        return [frame.time_s for frame in source], source.lost_s


@pytest.mark.parametrize("name", ["vfr.mp4", "vfr.mkv", "прогулка 運転 %03d.mp4"])
def test_each_frame_has_its_own_time(tmp_path, images, name):
    times_s = [index / 30 for index in range(30)] + [1 + index / 10 for index in range(30)]
    assert times_of(write_video(tmp_path / name, images, times_s)) == (
        pytest.approx(times_s, abs=1e-3),
        0,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has such names")
def test_a_name_that_is_not_utf8(tmp_path, images):
    path = write_video(tmp_path / "a.mp4", images).rename(tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    assert len(times_of(path)[0]) == 60


@pytest.mark.parametrize(
    ("name", "codec", "container"),
    [
        ("a.h264", "libx264", "h264"),
        ("a.264", "libx264", "h264"),
        ("a.mjpeg", "mjpeg", "mjpeg"),
        ("saved stream", "mjpeg", "mpjpeg"),
    ],
)
def test_a_file_without_timestamps_takes_the_users_rate_or_asks(
    tmp_path, images, caplog, name, codec, container
):
    path = write_video(tmp_path / name, images, codec=codec, container=container)
    for fps in (10, 50):
        assert times_of(path, fps=fps) == (pytest.approx(np.arange(60) / fps), 0)
    assert not caplog.text
    with pytest.raises(livetrack.SourceError, match="--fps"):
        livetrack.open_source(path)


def test_the_users_rate_never_overrules_timestamps(tmp_path, images):
    path = write_video(tmp_path / "a b#.mp4", images)
    for name in (path, path.as_uri(), path.as_uri().replace("///", "//localhost/")):
        assert times_of(name, fps=5)[0] == pytest.approx(np.arange(60) / 30, abs=1e-5)


def encode(path, images, times_s, codec="libx264", fps=30, sound_s=0, pixel=1, **options):
    """A video with B-frames, as most are, and whatever else a healthy file may have."""
    with av.open(str(path), "w", options=options) as video:
        stream = video.add_stream(codec, fps)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        stream.codec_context.sample_aspect_ratio = Fraction(pixel)
        if "turn" in path.name:
            stream.set_display_rotation(90)
        if sound_s:
            sound = video.add_stream("aac", 44100, layout="mono")
            silence = np.zeros((1, 44100 * sound_s), np.float32)
            frame = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            frame.sample_rate, frame.pts = 44100, 0
            video.mux(sound.encode(frame) + sound.encode())
        for image, time_s in zip(images, times_s, strict=True):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = round(time_s * fps)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


STEADY_S = np.arange(60) / 30


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".flv"])
@pytest.mark.parametrize(
    ("times_s", "sound_s"),
    [(STEADY_S + 5, 0), (STEADY_S, 6), (STEADY_S + 2 * (STEADY_S > 1), 0)],
    ids=["starts late", "sound outlasts it", "pauses"],
)
def test_a_healthy_file_is_never_called_damaged(tmp_path, images, caplog, suffix, times_s, sound_s):
    path = encode(tmp_path / f"a{suffix}", images, times_s, sound_s=sound_s)
    read_s, lost_s = times_of(path)
    assert np.diff(read_s) == pytest.approx(np.diff(times_s), abs=2e-3)
    assert (lost_s, caplog.text) == (0, "")


def test_nor_is_one_trimmed_without_encoding_or_an_avi_with_b_frames(tmp_path, images, caplog):
    assert times_of(encode(tmp_path / "a.mp4", images, STEADY_S - 0.5)) == (
        pytest.approx(STEADY_S[:45], abs=1e-5),
        0,
    )
    read_s, lost_s = times_of(encode(tmp_path / "a.avi", images, STEADY_S))
    assert np.diff(read_s) == pytest.approx(np.diff(STEADY_S), abs=1e-5)
    assert (lost_s, caplog.text) == (0, "")


def test_jpeg_in_an_unfinished_matroska_keeps_its_times(tmp_path, images):
    path = encode(tmp_path / "a.mkv", images, STEADY_S * 2.4, "mjpeg", 25, live="1")
    assert times_of(path)[0] == pytest.approx(STEADY_S * 2.4)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "turned.mp4"])
@pytest.mark.parametrize("pixel", [2, 0.5])
def test_pixels_that_are_not_square_are_made_so(tmp_path, collins, name, pixel):
    image = np.rot90(collins.image, -1) if "turn" in name else collins.image
    squeezed = cv2.resize(image, None, fx=min(1 / pixel, 1), fy=min(pixel, 1))
    path = encode(tmp_path / name, [squeezed] * 3, STEADY_S[:3], pixel=pixel)
    assert images_of(path)[0].shape == collins.image.shape
    assert collins.error(livetrack.replay(path).results[0]) < 0.05


def test_times_that_go_back_and_a_size_that_changes(tmp_path, images):
    parts = [
        write_video(tmp_path / f"{n}.ts", [image[:n, :n].copy() for image in images])
        for n in (240, 160)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    results = livetrack.replay(tmp_path / "joined.ts").results
    assert np.diff([result.time_s for result in results]) == pytest.approx([1 / 30] * 119, abs=0.01)


@given(st.lists(st.floats(-10, 1000), min_size=2))
def test_any_timestamps_come_out_increasing(stamps_s):
    timeline = Timeline(0.04)
    assert (np.diff([timeline.place(stamp_s) for stamp_s in stamps_s]) > 0).all()


def test_rotation_metadata_is_applied(tmp_path, collins):
    sideways = np.ascontiguousarray(np.rot90(collins.image, -1))
    results = livetrack.replay(
        write_video(tmp_path / "phone.mp4", [sideways] * 3, rotation_deg=90)
    ).results
    assert collins.error(results[0]) < 0.05


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.avi", "mjpeg"), ("a.mkv", "mjpeg"), ("a.ts", "libx264")],
)
def test_decoding_goes_on_past_damage(tmp_path, images, caplog, name, codec):
    path = write_video(tmp_path / name, images, codec=codec)
    content = bytearray(path.read_bytes())
    middle, size = len(content) // 2, len(content) // 20
    content[middle : middle + size] = bytes(size)
    path.write_bytes(content)
    times_s, lost_s = times_of(path)
    assert 40 < len(times_s) < 60
    assert lost_s == pytest.approx((60 - len(times_s)) / 30, abs=0.07)
    assert "lost" in caplog.text


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mkv", "mjpeg"), ("a.avi", "mjpeg"), ("a.mp4", "mjpeg"), ("a.flv", "flv")],
)
def test_a_file_cut_short_says_so(tmp_path, images, caplog, name, codec):
    options = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = encode(tmp_path / name, images, STEADY_S, codec, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    times_s, lost_s = times_of(path)
    assert lost_s == pytest.approx((60 - len(times_s)) / 30, abs=0.07)
    assert "cut short" in caplog.text


@given(st.sampled_from([b"\x1aE\xdf\xa3", b"\0\0\0\x08ftyp", b"RIFF", b"FLV"]), st.binary())
def test_any_container_can_be_looked_through(tmp_path_factory, start, rest):
    path = tmp_path_factory.getbasetemp() / "container"
    path.write_bytes(start + rest)
    assert damage_in(path) in (None, *Damage)


def test_a_folder_of_pictures_plays_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"f{number}.PNG"), np.full((8 * number, 8), number, np.uint8))
    (tmp_path / "f3.png").write_text("damaged")
    cv2.imwrite(str(tmp_path / "f4.png"), np.zeros((8, 9000), np.uint8))
    assert [None if image is None else image[0, 0] for image in images_of(tmp_path)] == [
        1,
        2,
        None,
        None,
        10,
    ]


def test_a_frame_past_8k_is_refused(tmp_path):
    wide = np.zeros((16, 9000, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "wide.png"), wide)
    for path in (tmp_path / "wide.png", write_video(tmp_path / "wide.avi", [wide], codec="mjpeg")):
        with pytest.raises(livetrack.LivetrackError, match="8K"):
            livetrack.open_source(path)


def test_a_folders_rate_is_the_users_or_is_named(tmp_path, images, caplog):
    for number in (1, 2):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), images[number])
    assert (times_of(tmp_path, fps=4)[0], caplog.text) == ([0, 0.25], "")
    assert times_of(tmp_path)[0] == [0, 0.033333]
    assert "--fps" in caplog.text


@pytest.mark.parametrize("name", ["001", "7", "2024"])
def test_a_folder_named_by_a_number_is_no_camera(tmp_path, monkeypatch, images, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    cv2.imwrite(f"{name}/a.png", images[0])
    assert np.array_equal(images_of(name), images[:1])


@pytest.mark.parametrize(
    ("name", "scale", "kind"),
    [
        *(("a.png", 2**bits, np.uint16) for bits in (0, 2, 4, 6, 8)),
        ("a.pgm", 4, np.uint16),
        ("a.tif", 16, np.uint16),
        ("a.tif", 1 / 255, np.float32),
    ],
)
def test_a_deep_picture_fills_the_range(tmp_path, collins, name, scale, kind):
    grey = cv2.cvtColor(collins.image, cv2.COLOR_BGR2GRAY)
    cv2.imwrite(str(tmp_path / name), (grey * float(scale)).astype(kind))
    assert np.array_equal(images_of(tmp_path / name)[0], grey)


@pytest.mark.parametrize("name", ["a.jpg", "a.JFIF", "a.jpg_large", "download"])
def test_a_picture_is_turned_upright_whatever_its_name(tmp_path, collins, name):
    jpeg = cv2.imencode(".jpg", np.rot90(collins.image))[1].tobytes()
    exif = b"Exif\0\0" + bytes.fromhex(
        "4D4D002A 00000008 0001 0112 0003 00000001 00060000 00000000"
    )
    segment = b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif
    (tmp_path / name).write_bytes(jpeg[:2] + segment + jpeg[2:])
    assert collins.error(livetrack.replay(tmp_path / name).results[0]) < 0.05


@pytest.mark.parametrize("rotate_deg", [90, 180, 270])
def test_rotation_turns_videos_and_pictures_clockwise(tmp_path, collins, rotate_deg):
    mounted = np.ascontiguousarray(np.rot90(collins.image, rotate_deg // 90))
    cv2.imwrite(str(tmp_path / "a.png"), mounted)
    config = livetrack.load_config(capture={"rotate_deg": rotate_deg})
    for path in (tmp_path, tmp_path / "a.png", write_video(tmp_path / "a.mp4", [mounted] * 2)):
        assert collins.error(livetrack.replay(path, config).results[0]) < 0.05


def test_a_video_with_no_face_gets_a_hint(tmp_path, images):
    road = write_video(tmp_path / "road.mp4", [np.full_like(images[0], 90)] * 5)
    for arguments in ([road, "--no-window"], ["analyze", road, "--out", tmp_path]):
        assert "first video track" in cli(*arguments).stderr
    assert "no face" not in cli(write_video(tmp_path / "a.mp4", images), "--no-window").stderr


def test_an_opencv_without_ffmpeg_uses_other_codecs_or_names_the_cause(
    tmp_path, monkeypatch, images
):
    """OpenCV's own reader of Motion JPEG stands in for the system's codecs."""
    avi = write_video(tmp_path / "a.avi", images, codec="mjpeg")
    real = cv2.VideoCapture

    def without_ffmpeg(name, backend=cv2.CAP_ANY, *_):
        return real(name, cv2.CAP_OPENCV_MJPEG) if backend == cv2.CAP_ANY else real()

    monkeypatch.setattr(cv2, "VideoCapture", without_ffmpeg)
    monkeypatch.setattr(cv2.videoio_registry, "hasBackend", lambda _: False)
    assert np.diff(times_of(avi)[0]) == pytest.approx(np.diff(STEADY_S), abs=1e-5)
    for name in (RECORDINGS / "demo.mp4", "rtsp://127.0.0.1/never-opened"):
        with pytest.raises(livetrack.SourceError, match="without FFmpeg"):
            livetrack.open_source(name)


def test_reading_ahead_changes_no_result(monkeypatch):
    runs = []
    for cores in (1, 2):
        monkeypatch.setattr(cv2, "getNumThreads", lambda cores=cores: cores)
        runs.append(livetrack.replay(RECORDINGS / "leaving.mp4"))
    assert runs[0] == runs[1]
