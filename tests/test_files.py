import os
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RECORDINGS, images_of, write_video

import livetrack
from livetrack.capture.files import Timeline


@pytest.fixture(scope="module")
def images():
    return [image[::2, ::2].copy() for image in images_of(RECORDINGS / "motion.mp4", 60)]


def times_of(path):
    with livetrack.open_source(path) as source:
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


def test_a_file_without_timestamps_says_what_was_assumed(tmp_path, images, caplog):
    times_s, _ = times_of(write_video(tmp_path / "raw.h264", images))
    assert len(times_s) == 60
    assert np.allclose(np.diff(times_s), times_s[1], atol=2e-6)
    assert times_s[1] > 0
    assert "fps was assumed" in caplog.text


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
    ("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mjpeg"), ("a.mkv", "mjpeg")]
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


def test_a_file_cut_short_says_so(tmp_path, images):
    path = write_video(tmp_path / "a.mkv", images, codec="mjpeg")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert times_of(path)[1] == pytest.approx(1, abs=0.2)


def test_a_folder_of_pictures_plays_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        cv2.imwrite(str(tmp_path / f"f{number}.PNG"), np.full((8 * number, 8), number, np.uint8))
    (tmp_path / "f3.png").write_text("damaged")
    assert [None if image is None else image[0, 0] for image in images_of(tmp_path)] == [
        1,
        2,
        None,
        10,
    ]


def test_a_frame_past_8k_is_refused(tmp_path):
    wide = np.zeros((16, 9000, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "wide.png"), wide)
    for path in (tmp_path / "wide.png", write_video(tmp_path / "wide.avi", [wide], codec="mjpeg")):
        with pytest.raises(livetrack.LivetrackError, match="8K"):
            livetrack.open_source(path)
