"""`livetrack demo`."""

from pathlib import Path
from typing import Any

import click

from livetrack.cli import track

_PACKAGE = Path(__file__).parents[1]
# The build copies the recording into the package; a checkout has it beside.
_PLACES = (_PACKAGE / "demo.mp4", _PACKAGE.parent / "recordings" / "demo.mp4")


@click.command("demo", params=track.command.params[1:])
def command(**options: Any) -> int:
    """Follow the eyes in an animated photograph; needs no camera."""
    recording = next((path for path in _PLACES if path.exists()), _PLACES[0])
    return track.track(str(recording), track.Options(**options))
