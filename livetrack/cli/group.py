"""Choosing the command to run, and turning its errors into one line."""

import importlib
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

import click

from livetrack.capture.source import redact, silence_opencv
from livetrack.errors import LivetrackError

_COMMANDS = ("track", "demo", "describe", "analyze", "evaluate", "train", "cameras", "config")


class _Commands(click.Group):
    """Loads only the command that runs. Whatever is not a command is a source for `track`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        command: click.Command = importlib.import_module(f"livetrack.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        if first.isalpha() and first not in _COMMANDS and not Path(first).exists():
            raise click.NoSuchOption(
                first, f"{first} is no command and no file.", _near(first), ctx
            )
        if first not in (*_COMMANDS, "-h", "--help", "--version"):
            args = ["track", *args]
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [one.get_help_record(ctx) for one in self.get_command(ctx, "track").params]
        with formatter.section("Options of track and demo"):
            formatter.write_dl([option for option in options if option])


def _near(word: str) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(word, _COMMANDS, 1)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    subcommand_metavar="[SOURCE | COMMAND]",
)
@click.version_option(package_name="livetrack")
def _livetrack() -> None:
    """Follow the eyes in a camera, stream, video or picture. With no SOURCE, camera 0."""


def _fail(message: str, status: int = 1) -> int:
    with suppress(OSError):  # The terminal may be gone.
        click.echo(f"livetrack: error: {' '.join(redact(message).splitlines())}", err=True)
    return status


def run() -> int:
    """Runs the command that the arguments name, and gives the exit status."""
    logging.basicConfig(format="livetrack: %(message)s")
    logging.getLogger("livetrack").setLevel(logging.INFO)
    silence_opencv()
    try:
        status: int = _livetrack.main(prog_name="livetrack", standalone_mode=False) or 0
    except LivetrackError as error:
        status = _fail(str(error))
    except click.ClickException as error:
        status = _fail(f"{error.format_message()} See `livetrack --help`.", error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        status = _fail("interrupted", 130)
    except OSError as error:
        # Our own files are written under `writing`, so one with no name is the standard output.
        status = _fail(f"{error.filename or 'cannot write standard output'}: {error.strerror}")
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Already reported, or the reader has left: Python must not complain again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
