"""`livetrack [SOURCE]`."""

import logging
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import click

from livetrack.capture.files import pictures_in
from livetrack.capture.opening import open_source
from livetrack.capture.source import Source
from livetrack.cli.options import config_option, matcher_option, overwrite_option, settings
from livetrack.config import Backend, Config
from livetrack.engine import engine_for
from livetrack.loop import Controls, Output, run
from livetrack.output.files import check_outputs
from livetrack.output.pacing import Pacer, Progress
from livetrack.output.recording import RecordingSwitch
from livetrack.output.sound import AlarmSound
from livetrack.output.tables import EventLines, FrameTable
from livetrack.output.video import OverlayVideo, check_video_name
from livetrack.output.window import Window, why_no_window

_log = logging.getLogger("livetrack")


@dataclass(frozen=True)
class Options:
    no_window: bool
    csv: str | None
    events: str | None
    video: str | None
    record: str | None
    lossless: bool
    realtime: bool
    mute: bool
    config_path: str | None
    matcher: str | None
    overwrite: bool
    size: str | None
    fps: float | None
    format: str | None
    backend: str | None

    def config(self) -> Config:
        size = re.fullmatch(r"(\d+)\s*[xX\N{MULTIPLICATION SIGN}]\s*(\d+)", self.size or "")
        if self.size and not size:
            raise click.BadParameter("write it like 1280x720.", param_hint="--size")
        width, height = size.groups() if size else (None, None)
        mode = {"fps": self.fps, "format": self.format, "backend": self.backend}
        return settings(
            self.config_path,
            detection={"matcher": self.matcher},
            capture={"width_px": width, "height_px": height, **mode},
            record={"lossless": self.lossless or None},
            window={"sound": False if self.mute else None},
        )


@click.command("track")
@click.argument("source", default="0")
@click.option("--no-window", is_flag=True, help="Draw nothing.")
@click.option("--csv", metavar="F", help="Write a row a frame; - is standard output.")
@click.option("--events", metavar="F", help="Write events as JSON Lines; - is standard output.")
@click.option("--video", metavar="F", help="Write the picture with its overlay.")
@click.option("--record", metavar="F", help="Write the raw frames and their times (.mkv).")
@click.option("--lossless", is_flag=True, help="Record so that a replay is exact.")
@click.option("--realtime", is_flag=True, help="Play a file at its own pace.")
@click.option("--mute", is_flag=True, help="Make no sound on alarms.")
@config_option
@matcher_option
@overwrite_option
@click.option("--size", metavar="WxH", help="Ask the camera for this size.")
@click.option("--fps", type=float, help="Ask the camera for this rate.")
@click.option("--format", metavar="FOURCC", help="Ask the camera for this format.")
@click.option("--backend", type=click.Choice(get_args(Backend), False), help="Camera back end.")
def command(source: str, **options: Any) -> int:
    """Follow the eyes in SOURCE (the default command)."""
    return track(source, Options(**options))


def track(name: str, options: Options) -> int:
    config, controls = options.config(), Controls()
    engine_for(config)  # A damaged model must be found before any output is made.
    with ExitStack() as stack:
        source = stack.enter_context(open_source(name, config))
        _check(name, source, options)
        signals = stack.enter_context(_stopping_on_signals(controls))
        outputs = [
            stack.enter_context(closing(one)) for one in _outputs(source, config, controls, options)
        ]
        summary = run(source, config, outputs, controls)
    click.echo(f"{source.name}: {summary}", err=True)
    # A signal is the usual way to stop a camera, but it leaves a file half done.
    return 128 + signals[0] if signals and not source.is_live else 0


def _check(name: str, source: Source, options: Options) -> None:
    inputs = [Path(options.config_path)] if options.config_path else []
    if not source.is_live:
        inputs += pictures_in(Path(name)) if Path(name).is_dir() else [Path(name)]
    outputs = {f"--{key}": getattr(options, key) for key in ("csv", "events", "video", "record")}
    check_outputs(outputs, inputs, options.overwrite)
    check_video_name(options.video)


def _outputs(
    source: Source, config: Config, controls: Controls, options: Options
) -> Iterator[Output]:
    no_window = options.no_window
    if not no_window and (why := why_no_window()):
        _log.warning("running without a window, since %s", why)
        no_window = True
    # A window is for watching, so it gets the file's own pace too.
    paced = not source.is_live and (options.realtime or not no_window)
    if paced:
        yield Pacer(controls)
    recording = RecordingSwitch(config.record, source.is_live)
    yield recording
    if options.record:
        recording.start(Path(options.record))
    if options.csv:
        yield FrameTable(options.csv)
    if options.events:
        yield EventLines(options.events)
    if options.video:
        yield OverlayVideo(Path(options.video), source, config, engine_for(config).figure)
    if source.is_live or paced:
        sound = AlarmSound(muted=not config.window.sound)
        yield sound
        if not no_window:
            yield Window(source, config, engine_for(config).figure, controls, recording, sound)
    prints_to_terminal = "-" in (options.csv, options.events) and sys.stdout.isatty()
    if sys.stderr.isatty() and not (source.is_live or source.is_still or prints_to_terminal):
        yield Progress(source)


@contextmanager
def _stopping_on_signals(controls: Controls) -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM let the frame finish, so that every output closes whole."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        controls.stop = True

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
