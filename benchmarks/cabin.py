"""Real drivers: `python benchmarks/cabin.py DATA [alarms] [states] [people] [peers]`."""

import logging
import sys
from itertools import islice, permutations
from pathlib import Path

import numpy as np
from arena import contest, print_head, print_row

import livetrack
from livetrack.images import colour, read_picture
from livetrack.scoring.events import ALWAYS_SCORED, EventScore, read_intervals
from livetrack.scoring.folders import read_portraits
from livetrack.scoring.metrics import best_threshold
from livetrack.table_file import read_table

# Each gives the picture to track, or None to drop the frame.
CHANGES = {
    "as they are": lambda frame: frame.image,
    "mirrored": lambda frame: frame.image[:, ::-1],
    "at half their rate": lambda frame: None if frame.index % 2 else frame.image,
    "darkened by half": lambda frame: frame.image // 2,
}


def watched(path, change):
    """The results and events of a clip."""
    tracker, monitor, results, events = livetrack.Tracker(), livetrack.DriverMonitor(), [], []
    with livetrack.open_source(path) as frames:
        for frame in frames:
            if (image := change(frame)) is not None:
                results.append(tracker.update(image, frame.time_s))
                events += monitor.update(results[-1])
    return results, events + monitor.finish()


def alarm_score(data, change):
    score = EventScore(ALWAYS_SCORED)
    for folder in ("cabin", "clips"):
        for path, intervals in read_intervals(data / folder / "events.csv").items():
            results, events = watched(path, change)
            score.add(path, intervals, events, results[-1].time_s)
    return score


def alarms(data):
    print_head("Clips", "right", "mistakes")
    for title, change in CHANGES.items():
        score = alarm_score(data, change)
        mistakes = [
            f"{one.path.stem}: {'missed' if one.is_miss else 'false'} {one.type}"
            for one in score.mistakes
        ]
        print_row(title, f"{score.clips_right} of {score.clips}", "; ".join(mistakes))


def states_of(result):
    return {eye.state for eye in (result.left, result.right) if eye}


def share_closed(results, start_s, end_s):
    """Of the frames, those with an eye `closed` and none `open`; and those with any `closed`."""
    seen = [states_of(result) for result in results if start_s <= result.time_s <= end_s]
    only = np.mean(["closed" in one and "open" not in one for one in seen])
    return only, np.mean(["closed" in one for one in seen])


def profiles_closed(data):
    rows = read_table(data / "profiles" / "profiles.csv", ("file", "split"))
    tested = [row.file() for row in rows if row.text("split") == "test"]
    return np.mean(["closed" in states_of(livetrack.detect(read_picture(path))) for path in tested])


def upside_down(data):
    return (colour(read_picture(path))[::-1, ::-1] for path in read_portraits(data / "faces").paths)


def states(data):
    asleep, aside = (
        livetrack.replay(data / "cabin" / f"night_{name}.mp4").results
        for name in ("glasses_asleep", "profile_awake")
    )
    print_head("", "share")
    print_row("`night_glasses_asleep` read as shut", f"{share_closed(asleep, 0.6, 7.3)[0]:.1%}")
    print_row(
        "`night_profile_awake` with an eye `closed`", f"{share_closed(aside, 1.4, 4.6)[1]:.1%}"
    )
    print_row("Test profiles with an eye `closed`", f"{profiles_closed(data):.1%}")


def swaps_noticed(data, gap_s):
    """The share of swaps of ZJU's people that change `subject`, and of returns that do not."""
    clips = {}
    for path in sorted(data.glob("zju/*_FNN.mp4")):
        with livetrack.open_source(path) as frames:
            clips[path] = [frame.image for frame in islice(frames, 0, 100, 4)]

    def is_other(first, second):
        tracker, blank = livetrack.Tracker(), np.full_like(first[0], 120)
        images = [*first[:8], *[blank] * round(gap_s * 7.5), *second[-8:]]
        results = [tracker.update(image, index / 7.5) for index, image in enumerate(images)]
        return results[-1].subject != results[7].subject

    swaps = [is_other(*pair) for pair in permutations(clips.values(), 2)]
    return np.mean(swaps), np.mean([not is_other(images, images) for images in clips.values()])


def people(data):
    print_head("", "swaps noticed", "the same person kept")
    for title, gap_s in (("Across a gap of 1 s", 1), ("At a cut", 0)):
        print_row(title, *(f"{share:.0%}" for share in swaps_noticed(data, gap_s)))


def peers(data):
    names, stills, found = ("livetrack", "mediapipe"), ("livetrack still", "mediapipe still"), []
    print_head("", *names)
    for path in read_intervals(data / "cabin" / "events.csv"):
        with livetrack.open_source(path) as frames:
            runs = contest(names, (frame.image for frame in frames), frames.fps)
        found.append([run.found.mean() for run in runs.values()])
    print_row("Frames with a face, mean of `cabin`", *map("{:.1%}".format, np.mean(found, axis=0)))
    print_row("The same, in each one's worst clip", *map("{:.1%}".format, np.min(found, axis=0)))
    rows = read_table(data / "yawns" / "yawns.csv", ("file", "yawn"))
    is_yawn = np.array([row.flag("yawn") for row in rows])
    runs = contest(stills, (colour(read_picture(row.file())) for row in rows))
    print_row(
        "Yawn frames", *(f"{best_threshold(run.mouths, is_yawn)[0]:.2f}" for run in runs.values())
    )
    runs = contest(stills, upside_down(data))
    print_row("Test faces found upside down", *(f"{run.found.mean():.1%}" for run in runs.values()))


if __name__ == "__main__":
    logging.disable()
    for part in (alarms, states, people, peers):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
