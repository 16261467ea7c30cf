"""Options that several commands share."""

from typing import Any, get_args

import click

from livetrack.config import Backend, Config, MatcherName
from livetrack.config_file import load_config

MATCHERS = get_args(MatcherName)

config_option = click.option("--config", "config_path", metavar="F", help="Read settings from F.")
matcher_option = click.option(
    "--matcher", type=click.Choice(MATCHERS, case_sensitive=False), help="Set detection.matcher."
)
seat_option = click.option(
    "--seat", metavar="WHERE", help="Follow the face at left, right, or x,y,w,h (shares)."
)
faces_option = click.option("--faces", type=int, metavar="N", help="Report up to N faces.")
rotate_option = click.option(
    "--rotate", type=int, metavar="DEG", help="Turn the picture clockwise by 90, 180 or 270."
)
fps_option = click.option(
    "--fps", type=float, help="The rate of a file with no times, or to ask of a camera."
)
backend_option = click.option(
    "--backend", type=click.Choice(get_args(Backend), False), help="Camera back end."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing outputs.")


def settings(config_path: str | None, **sections: dict[str, Any]) -> Config:
    """The config file, under whichever of the given options were set."""
    given = {
        section: {key: value for key, value in options.items() if value is not None}
        for section, options in sections.items()
    }
    return load_config(config_path, **given)
