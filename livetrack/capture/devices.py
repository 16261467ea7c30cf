"""Which cameras are plugged in, and which of them is the same as before."""

import errno
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2

from livetrack.config import CaptureConfig
from livetrack.opencv_settings import MSMF_OPENS_PROMPTLY

_BACKENDS = {
    "v4l2": cv2.CAP_V4L2,
    "msmf": cv2.CAP_MSMF,
    "dshow": cv2.CAP_DSHOW,
    "avfoundation": cv2.CAP_AVFOUNDATION,
}
_SYSFS = Path("/sys/class/video4linux")
_VIDIOC_REQBUFS = 0xC0145608


@dataclass(frozen=True)
class Device:
    """A camera as the system lists it. Its `index` may change whenever any camera is replugged."""

    index: int
    backend: int
    name: str
    model: tuple[object, ...] = ()  # Vendor, product, and which of the camera's nodes this is.
    place: str = ""  # The port that it is plugged into.
    serial: str = ""

    def is_twin_of(self, other: "Device") -> bool:
        """Whether nothing but the port tells the two apart."""
        return (self.name, self.model, self.serial) == (other.name, other.model, other.serial)


def backends_for(config: CaptureConfig) -> list[int]:
    """OpenCV's back ends for cameras, the preferred one first."""
    if config.backend != "auto":
        return [_BACKENDS[config.backend]]
    if sys.platform == "win32":
        # Only DirectShow lists virtual cameras, and it opens promptly whatever was imported first.
        return [cv2.CAP_MSMF, cv2.CAP_DSHOW] if MSMF_OPENS_PROMPTLY else [cv2.CAP_DSHOW]
    return [{"linux": cv2.CAP_V4L2, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_ANY)]


def list_devices(backend: int) -> list[Device] | None:
    """The cameras of one back end, in order; None where they cannot be listed."""
    try:
        from cv2_enumerate_cameras import enumerate_cameras

        listed = sorted(enumerate_cameras(backend), key=lambda camera: camera.index)
    except (ImportError, RuntimeError, OSError):  # It has no build for Windows on ARM.
        return None
    devices = []
    for camera in listed:
        node, place, serial = _wiring(camera.index) if backend == cv2.CAP_V4L2 else ("", "", "")
        model = (camera.vid, camera.pid, node)
        place = place or camera.path or str(camera.index)
        devices.append(Device(camera.index, backend, camera.name, model, place, serial))
    return devices


def _wiring(index: int) -> tuple[str, str, str]:
    """Which of its camera's nodes a Linux device is, the camera's port, and its serial number."""

    def text(path: Path) -> str:
        return path.read_text(errors="replace").strip() if path.exists() else ""

    folder = _SYSFS / f"video{index}"
    if not (folder / "device").exists():
        return "", "", ""
    port = (folder / "device").resolve()
    # A USB camera's colour and infrared halves are two interfaces, as in 1-4:1.0 and 1-4:1.2.
    node = f"{text(port / 'bInterfaceNumber')}.{text(folder / 'index')}"
    return node, str(port), text(port.parent / "serial")


def find_again(known: Device, had_twin: bool, present: list[Device]) -> Device | None:
    """The same camera: in the same port, or in another if its serial number is its own."""
    twins = [device for device in present if device.is_twin_of(known)]
    if known.serial and not had_twin and len(twins) == 1:
        return twins[0]
    return next((device for device in twins if device.place == known.place), None)


def why_closed(device: Device) -> str:
    """Why a camera that is plugged in does not open, and what to do."""
    if sys.platform == "linux":
        import fcntl

        try:
            with open(f"/dev/video{device.index}", "r+b", buffering=0) as file:
                # A request for no buffers (count, capture, mmap) changes nothing, but is refused
                # while another program holds some.
                request = b"".join(field.to_bytes(4, sys.byteorder) for field in (0, 1, 1, 0, 0))
                fcntl.ioctl(file, _VIDIOC_REQBUFS, request)
        except PermissionError:
            return "permission denied; add your user to the group `video`, and log in again"
        except OSError as error:
            if error.errno != errno.EBUSY:
                return os.strerror(error.errno or errno.EIO).lower()
        else:
            return f"it gives no pictures that OpenCV can read{NO_PICTURES_HINT}"
    elif sys.platform == "win32":
        return f"it is busy or blocked{NO_PICTURES_HINT}"
    return "it is busy; close the program that uses it"


NO_PICTURES_HINT = {
    "linux": " (a Raspberry Pi ribbon camera must be streamed: rpicam-vid -t 0 --inline --listen "
    "-o tcp://127.0.0.1:8554, then livetrack tcp://127.0.0.1:8554)",
    "win32": " (close other programs that use it, and allow desktop apps under Settings > "
    "Privacy & security > Camera)",
}.get(sys.platform, "")
