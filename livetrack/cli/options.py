"""Options that several commands share."""

from typing import Any, get_args

import click

from livetrack.config import Config, MatcherName
from livetrack.config_file import load_config

MATCHERS = get_args(MatcherName)

config_option = click.option("--config", "config_path", metavar="F", help="Read settings from F.")
matcher_option = click.option(
    "--matcher", type=click.Choice(MATCHERS, case_sensitive=False), help="Set detection.matcher."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing outputs.")


def settings(config_path: str | None, **sections: dict[str, Any]) -> Config:
    """The config file, under whichever of the given options were set."""
    given = {
        section: {key: value for key, value in options.items() if value is not None}
        for section, options in sections.items()
    }
    return load_config(config_path, **given)
