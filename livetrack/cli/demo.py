"""`livetrack demo`."""

from pathlib import Path
from typing import Any

import click

from livetrack.cli import track
from livetrack.output.messages import Caption

_PACKAGE = Path(__file__).parents[1]
# The build copies the recording into the package; a checkout has it beside.
_PLACES = (_PACKAGE / "demo.mp4", _PACKAGE.parent / "recordings" / "demo.mp4")
# The times are those of recordings/make_demo.py.
CAPTIONS = (
    Caption(0, 3.8, "Eyes are found as pits in the picture's terrain"),
    Caption(3.8, 8.4, "Blinks are counted, and raise no alarm"),
    Caption(8.4, 12.3, "A glance to her left, and back to the road"),
    Caption(12.3, 19, "A second face comes, and the driver stays the subject"),
    Caption(19, 25.5, "A yawn shuts her eyes, but is not taken for sleep"),
    Caption(25.5, 32, "Nodding off: a microsleep after 1 s, sleep after 3 s"),
    Caption(32, 36, "Awake again, but her level is now tiring"),
    Caption(36, 41, "Covered eyes are unknown, never asleep"),
    Caption(41, 45, "After 5 s, livetrack says that it cannot see them"),
)


@click.command("demo", params=track.command.params[1:])
def command(**options: Any) -> int:
    """Follow the eyes in an animated photograph; needs no camera."""
    # The second face is marked too, unless that would overrule a config or add rows to a table.
    if options["faces"] is None and not (options["config_path"] or options["csv"]):
        options["faces"] = 2
    recording = next((path for path in _PLACES if path.exists()), _PLACES[0])
    return track.track(str(recording), track.Options(**options), CAPTIONS)
