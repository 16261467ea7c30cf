"""What .ci/camera runs inside its virtual machine, as root."""

import csv
import fcntl
import os
import signal
import struct
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import cv2

import livetrack

CLIP = Path(__file__).parents[1] / "recordings" / "closures.mp4"
COMMAND = [sys.executable, "-m", "livetrack"]
VIDIOC_S_FMT, VIDEO_OUTPUT, FIELD_NONE = 0xC0D05605, 2, 1
VIVID = Path("/sys/bus/platform/drivers/vivid")
# The virtual machine is slow.
FPS, PATIENT = 10, {"stall_s": 3, "width_px": 320, "height_px": 180, "fps": 5, "format": "YUYV"}


def check(what, holds):
    print("ok  " if holds else "FAIL", what, flush=True)
    if not holds:
        sys.exit(1)


def cli(*arguments, **options):
    run = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)
    print(run.stdout + run.stderr, end="")
    return run.stdout + run.stderr


def name_of(node):
    return Path("/sys/class/video4linux", Path(node).name, "name").read_text().strip()


def held_cameras():
    links = (os.path.realpath(path) for path in Path("/proc/self/fd").iterdir())
    return {
        name_of(link) for link in links if link.startswith("/dev/video") and Path(link).exists()
    }


def comes(source, blind, within_s=60):
    deadline_s = time.monotonic() + within_s
    while time.monotonic() < deadline_s:
        if (next(source).image is None) == blind:
            return True
    return False


def track_a_recording():
    """The clip goes into v4l2loopback as JPEG, and comes out through OpenCV's V4L2 back end."""
    with livetrack.open_source(CLIP) as clip:
        images = [frame.image for frame in clip if frame.index % (30 // FPS) == 0]
    pictures = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
    subprocess.run(
        ["modprobe", "v4l2loopback", "video_nr=9", "card_label=Cabin", "max_buffers=8"], check=True
    )
    table = Path(tempfile.mkdtemp(), "eyes.csv")
    with open("/dev/video9", "r+b", buffering=0) as camera:
        mode = struct.pack("I4xII4sI", VIDEO_OUTPUT, 640, 480, b"MJPG", FIELD_NONE)
        fcntl.ioctl(camera, VIDIOC_S_FMT, mode.ljust(208, b"\0"))
        camera.write(pictures[0])
        arguments = ["9", "--no-window", "--mute", "--csv", table, "--events", "-"]
        run = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True)
        for index in count():
            camera.write(pictures[index % 5])
            time.sleep(1 / FPS)
            if run.poll() is not None or (table.exists() and table.read_text().count("\n") > 20):
                break
        started_s = time.monotonic()
        for index, picture in enumerate(pictures):
            time.sleep(max(started_s + index / FPS - time.monotonic(), 0))
            camera.write(picture)
        run.send_signal(signal.SIGINT)
        events = run.communicate()[0]
    with table.open() as file:
        rows = [row for row in csv.DictReader(file) if row["reason"] != "no_signal"]
    found = sum(row["found"] == "1" for row in rows)
    check(f"eyes found in {found} of {len(rows)} frames", found > 0.95 * len(rows) > 50)
    check("the sleep is raised", '"type": "sleep"' in events and run.returncode == 0)


def list_and_replug():
    """The kernel's `vivid` driver makes two cameras, and unplugs them when it is unbound."""
    options = ["n_devs=2", "node_types=1,1", "num_inputs=1,1", "input_types=0,0"]
    subprocess.run(["modprobe", "vivid", *options], check=True)
    check("an absent camera is called so", "there is none" in cli("5", "--no-window"))
    with livetrack.open_source(1, livetrack.load_config(capture=PATIENT)) as source:
        ours, other = name_of("video1"), name_of("video0")
        check("a camera gives pictures", comes(source, blind=False))
        free, busy = cli("cameras").splitlines()[:2]
        check("`cameras` gives names and modes", other in free and "1280x720" in free)
        check("`cameras` tells a busy one", ours in busy and "busy" in busy)
        check("a busy camera is called so", "busy" in cli("1", "--no-window"))

        # While it is held open, its number is not free: the other camera will get ours.
        with open("/dev/video0", "rb", buffering=0):
            (VIVID / "unbind").write_text("vivid.0")
            check("an unplugged camera is blind", comes(source, blind=True))
            check("and stays so", not comes(source, blind=False, within_s=5))
            (VIVID / "bind").write_text("vivid.0")
        check("another camera has taken its number", name_of("video1") == other)
        check("it returns", comes(source, blind=False))
        check("as the same camera", held_cameras() == {ours})


track_a_recording()
list_and_replug()
print("All camera checks passed")
