"""`livetrack [SOURCE]`."""

import logging
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from livetrack.capture.files import pictures_in
from livetrack.capture.opening import local_path, open_source, table_path
from livetrack.capture.source import Source
from livetrack.capture.table import SavedTable
from livetrack.cli.options import (
    backend_option,
    config_option,
    faces_option,
    fps_option,
    matcher_option,
    overwrite_option,
    rotate_option,
    seat_option,
    settings,
)
from livetrack.cli.signals import stopping_on_signals
from livetrack.config import Config
from livetrack.engine import engine_for
from livetrack.errors import OutputError, SourceError
from livetrack.loop import Controls, Output, run
from livetrack.output.files import check_outputs
from livetrack.output.hints import hint_if_faceless
from livetrack.output.messages import Caption
from livetrack.output.pacing import Pacer, Progress
from livetrack.output.recording import RecordingSwitch
from livetrack.output.sound import AlarmSound
from livetrack.output.tables import EventLines, FrameTable
from livetrack.output.video import OverlayVideo, check_video_name

_log = logging.getLogger("livetrack")

_Opened = TypeVar("_Opened", bound=Output)


@dataclass(frozen=True)
class Options:
    """The options of `track` and `demo`, as typed."""

    no_window: bool
    csv: str | None
    events: str | None
    video: str | None
    record: str | None
    lossless: bool
    realtime: bool
    loop: bool
    mute: bool
    config_path: str | None
    matcher: str | None
    overwrite: bool
    size: str | None
    fps: float | None
    format: str | None
    backend: str | None
    seat: str | None
    faces: int | None
    rotate: int | None

    def config(self) -> Config:
        """The config file, changed by these options."""
        size = re.fullmatch(r"(\d+)\s*[xX\N{MULTIPLICATION SIGN}]\s*(\d+)", self.size or "")
        if self.size and not size:
            raise click.BadParameter("write it like 1280x720.", param_hint="--size")
        width, height = size.groups() if size else (None, None)
        mode = {"fps": self.fps, "format": self.format, "backend": self.backend}
        return settings(
            self.config_path,
            detection={"matcher": self.matcher},
            tracking={"seat": self.seat, "max_faces": self.faces},
            capture={"width_px": width, "height_px": height, "rotate_deg": self.rotate, **mode},
            record={"lossless": self.lossless or None},
            window={"sound": False if self.mute else None},
        )


@click.command("track")
@click.argument("source", required=False)
@click.option("--no-window", is_flag=True, help="Draw nothing.")
@click.option("--csv", metavar="F", help="Write a row a frame; - is standard output.")
@click.option("--events", metavar="F", help="Write events as JSON Lines; - is standard output.")
@click.option("--video", metavar="F", help="Write the picture with its overlay.")
@click.option("--record", metavar="F", help="Write the raw frames and their times (.mkv).")
@click.option("--lossless", is_flag=True, help="Record so that a replay is exact.")
@click.option("--realtime", is_flag=True, help="Play a file at its own pace.")
@click.option("--loop", is_flag=True, help="Play a file again and again.")
@click.option("--mute", is_flag=True, help="Make no sound on alarms.")
@seat_option
@faces_option
@rotate_option
@config_option
@matcher_option
@overwrite_option
@click.option("--size", metavar="WxH", help="Ask the camera for this size.")
@fps_option
@click.option("--format", metavar="FOURCC", help="Ask the camera for this format.")
@backend_option
def command(source: str | None, **options: Any) -> int:
    """Follow the eyes in SOURCE, or monitor a saved CSV again (the default command)."""
    return track(0 if source is None else source, Options(**options))


def track(name: int | str, options: Options, captions: Sequence[Caption] = ()) -> int:
    """Runs one source into the outputs that the options ask for. Gives the exit status."""
    config, controls = options.config(), Controls(loop=options.loop)
    engine_for(config)  # A damaged model must be found before any output is made.
    with ExitStack() as stack:
        table = table_path(str(name))
        source = SavedTable(table, config) if table else open_source(name, config)
        stack.enter_context(source)
        _check(name, source, options)
        signals = stack.enter_context(stopping_on_signals(controls))
        outputs = _outputs(stack, source, config, controls, options, captions)
        summary = run(source, config, outputs, controls)
    with suppress(OSError):  # The terminal may be gone.
        click.echo(f"{source.name}: {summary}", err=True)
    if not controls.stop:
        hint_if_faceless(source, summary)
    # A signal is the usual way to stop a camera or a loop, but it leaves a file half done.
    return 128 + signals[0] if signals and not (source.is_live or options.loop) else 0


def _check(name: int | str, source: Source, options: Options) -> None:
    if isinstance(source, SavedTable) and (options.video or options.record):
        option = "--video" if options.video else "--record"
        raise SourceError(f"{option} needs pictures, and the table {name} has none; give the video")
    if options.loop and not source.can_seek:
        raise SourceError(
            f"--loop needs a video or a folder of pictures on disk, not {source.name}"
        )
    inputs = [Path(options.config_path)] if options.config_path else []
    if not source.is_live and (path := local_path(str(name))):
        inputs += pictures_in(path) if path.is_dir() else [path]
    outputs = {f"--{key}": getattr(options, key) for key in ("csv", "events", "video", "record")}
    check_outputs(outputs, inputs, options.overwrite)
    check_video_name(options.video)


def _outputs(
    stack: ExitStack,
    source: Source,
    config: Config,
    controls: Controls,
    options: Options,
    captions: Sequence[Caption],
) -> list[Output]:
    def opened(output: _Opened) -> _Opened:
        return stack.enter_context(closing(output))

    # The stack closes these last, since they may have to wait for a pipe's reader.
    tables: list[Output] = []
    if options.csv:
        tables.append(opened(FrameTable(options.csv, controls)))
    if options.events:
        tables.append(opened(EventLines(options.events, controls)))
    recording = opened(RecordingSwitch(config, source))
    if options.record:
        recording.start(Path(options.record))
    outputs, figure_model = [recording, *tables], engine_for(config).figure
    if options.video:
        outputs.append(opened(OverlayVideo(Path(options.video), source, config)))
    sound, window = opened(AlarmSound(muted=not config.window.sound)), None
    if not (options.no_window or isinstance(source, SavedTable)):
        from livetrack.output.window import Window  # Runs without one start sooner, in less memory.

        try:
            window = opened(
                Window(source, config, figure_model, controls, recording, sound, captions)
            )
        except OutputError as why:
            _log.warning("running without a window, since %s", why)
    # A window is for watching, so it gets the source's own pace too.
    paced = (source.is_bursty or not source.is_live) and (options.realtime or window is not None)
    if paced:
        outputs.insert(0, Pacer(controls))
    if source.is_live or paced:
        outputs += [sound, window] if window else [sound]
    prints_to_terminal = "-" in (options.csv, options.events) and sys.stdout.isatty()
    if sys.stderr.isatty() and not (source.is_live or source.is_still or prints_to_terminal):
        outputs.append(opened(Progress(source)))
    return outputs
