"""Finding, opening and refinding cameras, with the system's list and OpenCV's back end mocked."""

import sys
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras
import numpy as np
import pytest
from click.testing import CliRunner

import livetrack
from livetrack.capture import cameras, devices, macos
from livetrack.capture.devices import Device, find_again
from livetrack.cli.cameras import command
from livetrack.testing import FakeCamera
from livetrack.testing.virtual_time import VirtualScheduler


class Rig:
    """Cameras by their place in a list, as on macOS and Windows. A picture's width names one."""

    def __init__(self, monkeypatch):
        self.plugged, self.requests, self.silent = [], [], set()
        monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", self.listing)
        self.scheduler = VirtualScheduler()
        monkeypatch.setattr(cameras, "Scheduler", lambda: self.scheduler)
        monkeypatch.setattr(cv2, "VideoCapture", self.connect)

    def listing(self, _):
        return [
            SimpleNamespace(index=index, name="Webcam", path=f"port {width}", vid=1, pid=2)
            for index, width in enumerate(self.plugged)
        ]

    def connect(self, index, _):
        width = self.plugged[index] if index < len(self.plugged) else None

        def pictures():
            random = np.random.default_rng(0)
            while True:
                yield random.integers(0, 255, (48, width), np.uint8)

        camera = FakeCamera(pictures(), fps=25)
        camera.scheduler = self.scheduler
        capture = camera.connect()
        read = capture.read
        capture.isOpened = lambda: width is not None
        capture.read = lambda: read() if width in set(self.plugged) - self.silent else (False, None)
        capture.set = lambda prop, _: self.requests.append(prop)
        return capture


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(macos, "_framework", lambda: None)
    return Rig(monkeypatch)


def config_for(backend):
    return livetrack.load_config(capture={"backend": backend, "stall_s": 0.2})


def next_width(source):
    frame = next(frame for frame in source if frame.image is not None or frame.time_s > 60)
    return frame.image.shape[1]


def test_a_replugged_camera_is_found_again_and_its_twin_never_stands_in(rig):
    rig.plugged = [64, 80]
    with livetrack.open_source(0, config_for("msmf")) as source:
        assert next_width(source) == 64
        rig.plugged = [80]
        while next(source).image is not None:
            pass
        assert all(next(source).image is None for _ in range(25))
        rig.plugged = [80, 64]
        assert next_width(source) == 64


def test_a_serial_number_finds_a_camera_in_another_port_unless_it_is_shared():
    ours, moved, other = (
        Device(index, 0, "Webcam", (1, 2), place, serial)
        for index, place, serial in [(0, "1-1", "A"), (2, "1-2", "A"), (0, "1-1", "B")]
    )
    assert find_again(ours, False, [other, moved]) == moved
    assert find_again(ours, False, [other]) is None
    assert find_again(ours, True, [moved]) is None


@pytest.mark.parametrize(
    ("backend", "order"),
    [
        ("v4l2", "FOURCC FRAME_WIDTH FRAME_HEIGHT FPS"),
        ("dshow", "FPS FRAME_WIDTH FRAME_HEIGHT FOURCC"),
        ("msmf", "FRAME_WIDTH FRAME_HEIGHT FPS"),
    ],
)
def test_each_back_end_is_asked_in_its_own_way(rig, backend, order):
    rig.plugged = [64]
    livetrack.open_source(0, config_for(backend)).close()
    assert rig.requests == [getattr(cv2, f"CAP_PROP_{name}") for name in order.split()]


def test_cameras_tells_usable_from_silent_from_absent(rig, monkeypatch):
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="win32"))
    assert "No camera" in CliRunner().invoke(command).output
    rig.plugged, rig.silent = [64, 80], {80}
    usable, silent = CliRunner().invoke(command).output.splitlines()
    assert usable == "0  Webcam  64x48 25 fps"
    assert silent.startswith("1  Webcam  unusable: it is busy")
    with pytest.raises(livetrack.SourceError, match="camera 2: there is none"):
        livetrack.open_source(2)


def test_cameras_are_probed_where_they_cannot_be_listed(rig, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2_enumerate_cameras", None)
    rig.plugged = [64]
    assert CliRunner().invoke(command).output == "0  camera  64x48 25 fps\n"


@pytest.mark.parametrize(
    ("statuses", "asks", "opens"),
    [([0, 0, 0, 0, 3], 1, True), ([0, 0, 2], 1, False), ([2], 0, False), ([3], 0, True)],
)
def test_macos_is_asked_for_permission_and_awaited(rig, monkeypatch, statuses, asks, opens):
    answers, asked = iter(statuses), []
    loop = SimpleNamespace(runUntilDate_=lambda _: None)
    framework = SimpleNamespace(
        AVMediaTypeVideo="vide",
        AVCaptureDevice=SimpleNamespace(
            authorizationStatusForMediaType_=lambda _: next(answers, statuses[-1]),
            requestAccessForMediaType_completionHandler_=lambda *given: asked.append(given),
        ),
        NSRunLoop=SimpleNamespace(currentRunLoop=lambda: loop),
        NSDate=SimpleNamespace(date=lambda: None),
    )
    monkeypatch.setattr(macos, "_framework", lambda: framework)
    rig.plugged = [64]
    if opens:
        livetrack.open_source(0, config_for("avfoundation")).close()
    else:
        with pytest.raises(livetrack.SourceError, match=r"permission.*Privacy & Security"):
            livetrack.open_source(0, config_for("avfoundation"))
    assert (len(asked), next(answers, None), bool(rig.requests)) == (asks, None, opens)
