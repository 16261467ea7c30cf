"""livetrack's speed beside its peers': `python benchmarks/speed.py [DATA]`. Linux only.

With DATA, the frames come from its real clips; without, from recordings/.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import cv2
import numpy as np
import psutil
from arena import ENVIRONMENT, RECORDINGS, contest, one_core, print_head, print_row, python_for
from mjpeg_server import MjpegServer

import livetrack

BOTH = ("livetrack", "mediapipe")
FACES = (
    "talking_face_200s.mp4",
    "webcam_warm_lamp.webm",
    "long_closure_after_blinks.mp4",
    "grid_03.mpg",
    "far_face_print_on_shirt.mkv",
)
LOSSES = ("head_turns_partly_out.mp4", "face_then_none.mov", "look_away_profile.mp4")
NOBODY = "no_face_people_from_behind.mp4"
WARM_UP = 3
CAMERA_S, TIMED_OUT = 30, 124


def frames(path, size=(640, 480), count=300):
    """Scaled to fit, with borders."""
    with livetrack.open_source(path) as source:
        for frame in islice(source, count):
            height, width = frame.image.shape[:2]
            scale = min(size[0] / width, size[1] / height)
            image = cv2.resize(
                frame.image,
                None,
                fx=scale,
                fy=scale,
                interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
            )
            spare_x, spare_y = size[0] - image.shape[1], size[1] - image.shape[0]
            yield cv2.copyMakeBorder(
                image,
                spare_y // 2,
                spare_y - spare_y // 2,
                spare_x // 2,
                spare_x - spare_x // 2,
                cv2.BORDER_REPLICATE,
            )


def noisy(images, sigma):
    random = np.random.default_rng(0)
    for image in images:
        noise = random.standard_normal((*image.shape[:2], 1), np.float32) * sigma
        yield np.clip(image + noise, 0, 255).astype(np.uint8)


def report(title, ours_s, theirs_s):
    print_row(title, f"{1000 * ours_s:.3f}", f"{1000 * theirs_s:.3f}", f"{theirs_s / ours_s:.2f}")


def times_s(names, clips, **options):
    runs = [contest(names, frames(clip, **options)) for clip in clips]
    return {name: np.concatenate([run[name].cpu_s[WARM_UP:] for run in runs]) for name in names}


def tracking(faces, losses):
    steady = times_s(BOTH, faces)
    report("Tracked frame against MediaPipe", *(cpu_s.mean() for cpu_s in steady.values()))
    peers = times_s(("livetrack", "dlib", "dlib, box carried", "haar"), faces, count=75)
    for name in list(peers)[1:]:
        report(f"Tracked frame against {name}", peers["livetrack"].mean(), peers[name].mean())
    stills = times_s(("livetrack still", "mediapipe still"), faces, count=75)
    report("`detect` against MediaPipe's still mode", *(cpu_s.mean() for cpu_s in stills.values()))
    lossy = times_s(BOTH, losses)
    ours_s, theirs_s = (np.concatenate((steady[name], lossy[name])) for name in BOTH)
    report(
        "99th percentile, losses included, against MediaPipe's median",
        np.percentile(ours_s, 99),
        np.median(theirs_s),
    )
    base_s = times_s(["livetrack"], faces[:1], count=120)["livetrack"].mean()
    for size in ((1280, 720), (1920, 1080), (3840, 2160)):
        large_s = times_s(["livetrack"], faces[:1], size=size, count=120)["livetrack"].mean()
        report(f"The same view at {size[1]}p against livetrack at 480p", large_s, base_s)
    hu = times_s(["livetrack hu"], sorted(RECORDINGS.glob("*.mp4")), count=500)
    report("`hu` on recordings/ against a frame at 30 fps", hu["livetrack hu"].mean(), 1 / 30)


def three_faces(clips):
    """The middles of three clips side by side, in the frames where both follow all three."""
    strips = [[image[:, 160:480] for image in frames(clip)] for clip in (clips * 2)[:3]]
    images = [np.hstack(parts) for parts in zip(*strips, strict=False)]
    runs = contest(("livetrack three", "mediapipe three"), images)
    both = np.all([run.found for run in runs.values()], axis=0)[WARM_UP:]
    ours_s, theirs_s = (run.cpu_s[WARM_UP:][both].mean() for run in runs.values())
    report("Three faces, against MediaPipe following three", ours_s, theirs_s)
    one_s = times_s(["livetrack"], (clips * 2)[:3], count=len(images))["livetrack"].mean()
    report("Three faces, against three times one", ours_s, 3 * one_s)


def nobody(images):
    runs = contest(BOTH, images)
    report(
        "Nobody in view, against MediaPipe", *(run.cpu_s[WARM_UP:].mean() for run in runs.values())
    )


def child_cpu_s(command, status=0):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)
    if run.returncode != status:
        sys.exit(run.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def best_of(commands, rounds):
    with one_core():
        return np.min(
            [[child_cpu_s(command) for command in commands] for _ in range(rounds)], axis=0
        )


def whole_process(clip, folder):
    """H.264 at 8 Mbit/s with sensor noise, as a dashboard camera writes it."""
    import av  # Once this is loaded, OpenCV's windows hang; so the window is timed first.

    path = folder / "long.mp4"
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", 30, options={"preset": "veryfast"})
        stream.width, stream.height, stream.bit_rate = 1280, 720, 8_000_000
        pictures = (
            av.VideoFrame.from_ndarray(image, "bgr24")
            for image in noisy(frames(clip, (1280, 720)), 2)
        )
        packets = [
            packet for picture in chain(pictures, [None]) for packet in stream.encode(picture)
        ]
        payloads = [
            (bytes(packet), packet.pts, packet.dts, packet.is_keyframe) for packet in packets
        ]
        for repeat in range(6):
            for payload, pts, dts, is_keyframe in payloads:
                packet, shift = av.Packet(payload), repeat * len(payloads)
                packet.pts, packet.dts, packet.is_keyframe = pts + shift, dts + shift, is_keyframe
                packet.stream, packet.time_base = stream, packets[0].time_base
                video.mux(packet)
    decode = "import cv2, sys\nvideo = cv2.VideoCapture(sys.argv[1])\nwhile video.read()[0]: pass"
    ours = [
        sys.executable,
        "-m",
        "livetrack",
        path,
        "--no-window",
        "--csv",
        folder / "a.csv",
        "--overwrite",
    ]
    report(
        "`livetrack FILE --csv`, a minute of 720p, against decoding alone",
        *best_of([ours, [sys.executable, "-c", decode, path]], 1),
    )


def camera(clip):
    """A 720p Motion JPEG camera on loopback. Each program is stopped after the same time."""
    loop = (
        "import cv2, mediapipe, sys\n"
        "mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)\n"
        "video = cv2.VideoCapture(sys.argv[1])\n"
        "while (image := video.read()[1]) is not None:\n"
        "    mesh.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))"
    )
    ours = [sys.executable, "-m", "livetrack", "--no-window", "--mute", "--csv", os.devnull]
    stop = ["timeout", "--signal=TERM", str(CAMERA_S)]
    with MjpegServer(noisy(frames(clip, (1280, 720)), 2), fps=30) as server, one_core():
        ours_s, theirs_s = (
            child_cpu_s([*stop, *command, server.address], status=TIMED_OUT)
            for command in (ours, [python_for("mediapipe"), "-c", loop])
        )
    report(f"{CAMERA_S} s of a 720p camera, against an OpenCV and MediaPipe loop", ours_s, theirs_s)


def launch(clip):
    start = f"import cv2; image = cv2.VideoCapture({str(clip)!r}).read()[1]\n"
    ours = "import livetrack; assert livetrack.Tracker().update(image, 0).found"
    theirs = (
        "import mediapipe; mesh = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True)\n"
        "assert mesh.process(image[..., ::-1].copy()).multi_face_landmarks"
    )
    commands = [
        [python_for(name), "-c", start + code]
        for name, code in zip(BOTH, (ours, theirs), strict=True)
    ]
    report("Launch to the first tracked frame, against MediaPipe", *best_of(commands, 3))


def children_cpu_s():
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(True))


def window(clip):
    from livetrack.engine import engine_for
    from livetrack.loop import Controls, Step
    from livetrack.output.recording import RecordingSwitch
    from livetrack.output.screen import why_no_window
    from livetrack.output.sound import AlarmSound
    from livetrack.output.window import Window

    if why := why_no_window():
        print_row("Overlay and window", f"not measured: {why}", "", "")
        return
    config, tracker, monitor = livetrack.Config(), livetrack.Tracker(), livetrack.DriverMonitor()
    images, cpu_s = list(frames(clip, (1280, 720), 200)), []
    with one_core(), livetrack.open_source(clip) as source, closing(AlarmSound(True)) as sound:
        shown = Window(
            source,
            config,
            engine_for(config).figure,
            Controls(),
            RecordingSwitch(config, source),
            sound,
        )
        for index, image in enumerate(images):
            monitor.update(result := tracker.update(image, index / 30))
            time.sleep(1 / 60)
            frame, started_s = livetrack.Frame(image, index / 30, index), time.process_time()
            shown.on_step(Step(frame, result, monitor.state, 0.0, tracker.matches))
            cpu_s.append(time.process_time() - started_s)
            if index == WARM_UP:
                before_s = children_cpu_s()
        # The window itself is drawn by a child process.
        ours_s = np.mean(cpu_s[WARM_UP:]) + (children_cpu_s() - before_s) / len(cpu_s[WARM_UP:])
        shown.close()
    theirs_s = contest(["mediapipe"], images)["mediapipe"].cpu_s[WARM_UP:].mean()
    report("Overlay and window at 720p, against a MediaPipe frame", ours_s, theirs_s)


def steadiness(clips):
    """A still frame with noise, then the same frame moved 20 px."""
    jitter_px, lag = {name: [] for name in BOTH}, dict.fromkeys(BOTH, 0)
    for clip in clips:
        still = next(frames(clip))
        for name, run in contest(
            BOTH, noisy([still] * 120 + [np.roll(still, 20, axis=1)] * 30, 4)
        ).items():
            jitter_px[name].append(run.eyes[30:120].std(axis=0).mean())
            behind = abs(run.eyes[120:] - run.eyes[135:].mean(axis=0)).max(axis=1) > 2
            lag[name] = max(lag[name], int(np.argmin(behind)))
    print_head("A still face with noise", *BOTH)
    print_row("Jitter, px", *(f"{np.mean(values):.3f}" for values in jitter_px.values()))
    print_row("Frames of lag after a jump", *lag.values())


def main(data=None, *only):
    if data:
        faces, losses = ([Path(data, "clips", name) for name in names] for names in (FACES, LOSSES))
        empty = (
            image for image in frames(Path(data, "clips", NOBODY), count=600) for _ in range(3)
        )
    else:
        faces, losses = (
            [RECORDINGS / "closures.mp4", RECORDINGS / "motion.mp4"],
            [RECORDINGS / "leaving.mp4"],
        )
        empty = [next(frames(RECORDINGS / "closures.mp4"))[::-1]] * 1800
    print(f"CPU time over all threads, on one of {os.cpu_count()} cores; OpenCV {cv2.__version__}")
    print_head("", "livetrack, ms", "other, ms", "times as fast")
    with tempfile.TemporaryDirectory() as folder:
        parts = {
            "tracking": lambda: tracking(faces, losses),
            "three": lambda: three_faces(faces),
            "nobody": lambda: nobody(noisy(empty, 2)),
            "window": lambda: window(faces[0]),
            "process": lambda: whole_process(faces[0], Path(folder)),
            "camera": lambda: camera(faces[0]),
            "launch": lambda: launch(faces[0]),
            "steadiness": lambda: steadiness(faces),
        }
        for name in only or parts:
            parts[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
