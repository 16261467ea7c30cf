"""`analyze` against `replay`, and on many and on long inputs. Linux only.

`python benchmarks/batch.py [clips] [many] [long] [table]`. Times are CPU seconds on one core, of
the whole command with its worker. `replay` runs warm in this process, so it pays for no start-up.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av
from arena import ENVIRONMENT, RECORDINGS, one_core, print_head, print_row

import livetrack

FPS = 30


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def command(*arguments):
    arguments = [sys.executable, "-m", "livetrack", *map(str, arguments)]
    process = subprocess.Popen(arguments, env=ENVIRONMENT, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"failed: {' '.join(arguments)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1.024e-3)


def analyze(path, *options):
    return command("analyze", path, "--out", f"{path}-out", "--jobs", 1, *options)


def replay_s(*paths):
    livetrack.replay(RECORDINGS / "leaving.mp4")
    started_s = time.process_time()
    for path in paths:
        livetrack.replay(path)
    return time.process_time() - started_s


def write_clip(path, length_s):
    """recordings/closures.mp4, cut or repeated, without being encoded again."""
    with av.open(RECORDINGS / "closures.mp4") as source, av.open(path, "w") as video:
        stream = video.add_stream_from_template(original := source.streams.video[0])
        packets = [packet for packet in source.demux(original) if packet.size]
        for index, packet in enumerate(islice(cycle(packets), length_s * FPS)):
            copy, shift = av.Packet(bytes(packet)), index // len(packets) * original.duration
            copy.pts, copy.dts = packet.pts + shift, packet.dts + shift
            copy.stream, copy.time_base = stream, packet.time_base
            copy.is_keyframe = packet.is_keyframe
            video.mux(copy)
    return path


def write_clips(folder, count):
    folder.mkdir()
    for number in range(count):
        write_clip(folder / f"{number}.mp4", 3)
    return folder


def compare(title, first, second):
    print_row(title, f"{first:.2f}", f"{second:.2f}", f"{second / first:.2f}")


def clips(scratch):
    folder = write_clips(scratch / "twenty", 20)
    base_s = replay_s(*folder.iterdir())
    compare("Twenty 3 s clips, s: `replay`, then `analyze`", base_s, analyze(folder).cpu_s)


def many(scratch):
    few, lots = (analyze(write_clips(scratch / str(count), count)) for count in (50, 500))
    compare("`analyze`, s: 50 clips, then 500", few.cpu_s, lots.cpu_s)
    compare("The same, peak MB", few.peak_mb, lots.peak_mb)
    compare(
        "500 clips, s: a second run, then the first", analyze(scratch / "500").cpu_s, lots.cpu_s
    )


def long(scratch):
    short, tenfold = (write_clip(scratch / f"{length_s}.mp4", length_s) for length_s in (60, 600))
    first, second = analyze(short), analyze(tenfold)
    compare("`analyze`, s: 1 minute, then 10", first.cpu_s, second.cpu_s)
    compare("The same, peak MB", first.peak_mb, second.peak_mb)
    with_faces = analyze(tenfold, "--thumbnails")
    compare("10 minutes, s: without `--thumbnails`, then with", second.cpu_s, with_faces.cpu_s)


def table(scratch):
    clip = write_clip(scratch / "minute.mp4", 60)
    command(clip, "--no-window", "--csv", minute := scratch / "minute.csv")
    header, *rows = minute.read_text().splitlines()
    with (hour := scratch / "hour.csv").open("w") as file:
        print(header, file=file)
        for index, row in enumerate(rows * 60):
            print(index, f"{index / FPS:.6f}", row.split(",", 2)[2], sep=",", file=file)
    compare("`replay`, s: a minute's table, then its video", replay_s(minute), replay_s(clip))
    compare("An hour's table, s: `replay`, then `analyze`", replay_s(hour), analyze(hour).cpu_s)


if __name__ == "__main__":
    print_head("Batch", "first", "second", "ratio")
    for part in (clips, many, long, table):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as name, one_core():
                part(Path(name))
