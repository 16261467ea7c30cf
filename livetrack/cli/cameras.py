"""`livetrack cameras`."""

import click

from livetrack.capture.cameras import describe_cameras
from livetrack.cli.options import backend_option, config_option, settings


@click.command("cameras")
@config_option
@backend_option
def command(config_path: str | None, backend: str | None) -> None:
    """List the cameras, each with the mode that it grants or why it is unusable."""
    device = None
    for device, state in describe_cameras(
        settings(config_path, capture={"backend": backend}).capture
    ):
        click.echo(f"{device.index}  {device.name}  {state}")
    if device is None:
        click.echo("No camera is plugged in. To try livetrack without one: `livetrack demo`.")
