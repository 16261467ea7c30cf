"""Memory over a long run, and the commands on small and large inputs. Linux only.

`python benchmarks/endurance.py [memory] [peak] [commands]`
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
from arena import RECORDINGS, one_core, print_head, print_row
from batch import write_clip
from speed import frames

import livetrack
from livetrack.loop import run
from livetrack.output.tables import EventLines, FrameTable

COMMAND = [sys.executable, "-m", "livetrack"]


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


class Endless(livetrack.Source):
    """Two people, with blinks, alarms and losses, over and over."""

    def _read(self):
        images = [*frames(RECORDINGS / "closures.mp4"), *frames(RECORDINGS / "leaving.mp4")]
        self.resident_mb = []
        for index, image in enumerate(islice(cycle(images), 1_000_000)):
            if index and not index % 1000:
                self.resident_mb.append(resident_mb())
            yield livetrack.Frame(image, index / 30, index)


def memory(_):
    with closing(FrameTable(os.devnull)) as table, closing(EventLines(os.devnull)) as events:
        summary = run(source := Endless("endless"), livetrack.Config(), [table, events])
    growth_mb = max(source.resident_mb) - source.resident_mb[0]
    print(f"{summary.frames} frames: memory grew {growth_mb:.1f} MB after the first thousand")


def peak(folder):
    with av.open(str(folder / "1080p.mp4"), "w") as video:
        stream = video.add_stream("libx264", 30, options={"preset": "veryfast"})
        stream.width, stream.height = 1920, 1080
        for image in frames(RECORDINGS / "leaving.mp4", (1920, 1080)):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        video.mux(stream.encode())
    # The child's own high-water mark, since getrusage would count what it inherits.
    probe = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
    probe += "from livetrack.cli import main; main()"
    command = [
        sys.executable,
        "-c",
        probe,
        folder / "1080p.mp4",
        "--no-window",
        "--csv",
        os.devnull,
    ]
    status = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    print(
        f"Peak at 1080p, with a loss: {int(status.split('VmHWM:')[1].split()[0]) * 1.024e-3:.0f} MB"
    )


def wall_s(*arguments):
    started_s = time.perf_counter()
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started_s


def commands(folder):
    def analyze_s(count, jobs):
        (drives := folder / f"drives-{count}-{jobs}").mkdir()
        for number in range(count):
            shutil.copy(RECORDINGS / "closures.mp4", drives / f"{number}.mp4")
        return wall_s("analyze", drives, "--out", drives / "out", "--jobs", jobs)

    def on_two_and_one(*arguments):
        two_s = wall_s(*arguments, clip := write_clip(folder / "long.mp4", 120))
        with one_core():
            return two_s, wall_s(*arguments, clip)

    def describe_s(size):
        cv2.imwrite(str(folder / "face.jpg"), next(frames(RECORDINGS / "demo.mp4", size)))
        return wall_s("describe", folder / "face.jpg")

    def evaluate_s(count):
        rows = ["file,right_x,right_y,left_x,left_y", *["face.jpg,285,210,355,210"] * count]
        cv2.imwrite(str(folder / "face.jpg"), next(frames(RECORDINGS / "demo.mp4")))
        (folder / "labels.csv").write_text("\n".join(rows))
        return wall_s("evaluate", folder)

    print_head("Wall time", "first, s", "second, s", "ratio")
    for title, first_s, second_s in (
        ("`describe`: 640x480, then 8K", describe_s((640, 480)), describe_s((7680, 4320))),
        ("`evaluate`: 20 pictures, then 200", evaluate_s(20), evaluate_s(200)),
        ("`analyze`, 40 recordings: two jobs, then one", analyze_s(40, 2), analyze_s(40, 1)),
        (
            "`livetrack FILE --csv`, two minutes: two cores, then one",
            *on_two_and_one("track", "--no-window", "--csv", os.devnull),
        ),
        ("`analyze`, the same", *on_two_and_one("analyze", "--overwrite", "--out", folder / "out")),
    ):
        print_row(title, f"{first_s:.2f}", f"{second_s:.2f}", f"{second_s / first_s:.2f}")


if __name__ == "__main__":
    for part in (peak, commands, memory):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
