"""`livetrack config`."""

import click

from livetrack.config_file import default_config_text


@click.command("config")
def command() -> None:
    """Print the commented default config."""
    click.echo(default_config_text(), nl=False)
