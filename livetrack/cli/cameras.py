"""`livetrack cameras`."""

import click

from livetrack.capture.devices import list_cameras
from livetrack.cli.options import config_option, settings


@click.command("cameras")
@config_option
def command(config_path: str | None) -> None:
    """List the cameras, each with the mode that it grants."""
    cameras = list(list_cameras(settings(config_path).capture))
    for camera in cameras:
        mode = f"{camera.width_px}x{camera.height_px} {camera.format} {camera.fps:g} fps"
        click.echo(f"{camera.index}  {camera.name}  {mode}")
    if not cameras:
        click.echo("No camera opens. Plug one in and allow access to it, or try `livetrack demo`.")
