"""`livetrack evaluate`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from livetrack.capture.files import pictures_in
from livetrack.capture.table import is_honoured
from livetrack.cli.options import MATCHERS, config_option, overwrite_option, settings
from livetrack.config import Config, MatcherName
from livetrack.config_file import load_config
from livetrack.errors import ConfigError, DataError
from livetrack.output.files import check_outputs, check_picture_name, write_picture
from livetrack.scoring import folders, text
from livetrack.scoring.events import score_events
from livetrack.scoring.failures import failure_sheet

_LABEL_FILES = ("labels.csv", "blinks.csv", "eyelids.csv", "yawns.csv", "gaze.csv", "events.csv")


@click.command("evaluate")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--matcher", type=click.Choice(MATCHERS, False), help="Score this, and its own picks."
)
@click.option("--sweep", metavar="SETTING=A,B,...", help="Score the events for each value.")
@click.option("--failures", metavar="F", help="Draw the pictures with the worst eye centres.")
@config_option
@overwrite_option
def command(
    path: Path,
    matcher: MatcherName | None,
    sweep: str | None,
    failures: str | None,
    config_path: str | None,
    overwrite: bool,
) -> None:
    """Score whatever is labelled in the folder PATH, or the events in the table PATH."""
    config = settings(config_path, detection={"matcher": matcher})
    if failures and not (path / "labels.csv").exists():
        raise DataError(f"--failures needs eye centres, and {path} has no labels.csv")
    if sweep or not path.is_dir():
        table = path / "events.csv" if path.is_dir() else path
        lines = _sweep(table, config, sweep) if sweep else _events(table, config)
        click.echo("\n".join(lines))
        return
    check_outputs({"--failures": failures}, pictures_in(path), overwrite)
    check_picture_name(failures)
    for folder in [path] if _has_labels(path) or pictures_in(path) else _labelled_within(path):
        if folder is not path:
            click.echo(f"\n{folder.name}")
        for line in _score(folder, config, matcher, failures):
            click.echo(line)


def _events(table: Path, config: Config) -> Iterator[str]:
    return text.event_lines(*score_events(table, [config]))


def _sweep(table: Path, config: Config, sweep: str) -> Iterator[str]:
    setting, _, listed = (part.strip() for part in sweep.partition("="))
    setting = setting.lower().replace("-", "_")
    if "." not in setting:
        sections = (section for section, settings in asdict(config).items() if setting in settings)
        setting = f"{next(sections, 'driver')}.{setting}"
    # Between semicolons, a comma is a decimal mark.
    values = listed.replace(",", "." if ";" in listed else " ").replace(";", " ").split()
    if not values:
        raise click.BadParameter("write it like microsleep_s=0.8,1,1.5.", param_hint="--sweep")
    section, _, key = setting.partition(".")
    base = asdict(config)
    configs = [
        load_config(**base | {section: base.get(section, {}) | {key: one}}) for one in values
    ]
    if not is_honoured(setting):
        raise ConfigError(f"{setting} changes the tracking, so it cannot be swept; use --config")
    return text.sweep_lines(setting, values, score_events(table, configs))


def _has_labels(folder: Path) -> bool:
    return any((folder / name).exists() for name in _LABEL_FILES)


def _labelled_within(folder: Path) -> list[Path]:
    found = sorted(filter(_has_labels, folder.iterdir()))
    if not found:
        raise DataError(f"{folder} has no pictures and none of {', '.join(_LABEL_FILES)}; add some")
    return found


def _score(
    folder: Path, config: Config, matcher: MatcherName | None, failures: str | None
) -> Iterator[str]:
    if (folder / "labels.csv").exists():
        truth = folders.read_portraits(folder)
        eyes, poses_deg = folders.detect_centres(folders.pictures(truth.paths, "detect"), config)
        yield from text.centre_lines(truth, eyes, poses_deg)
        if failures:
            write_picture(Path(failures), failure_sheet(truth, eyes))
        if matcher:
            yield from text.matcher_lines(
                truth, {matcher: folders.pick_all(truth.paths, config, matcher)}
            )
    if (folder / "blinks.csv").exists():
        yield text.blink_line(folders.blink_score(folder, config))
    if (folder / "eyelids.csv").exists():
        if (folder / "mesh.npz").exists():
            yield "This is a training folder, so its class scores flatter a model fitted to it."
        for part, matrix in folders.class_confusions(folder, config).items():
            yield from text.class_lines(part, matrix)
    if (folder / "yawns.csv").exists():
        yield text.yawn_line(*folders.yawn_score(folder, config))
    if (folder / "gaze.csv").exists():
        yield text.gaze_line(folders.gaze_score(folder, config))
    if (folder / "events.csv").exists():
        yield from _events(folder / "events.csv", config)
    if not _has_labels(folder):
        found, count = folders.count_found(folder, config)
        yield f"No labels.csv here. Eyes found in {found} of {count} pictures"
