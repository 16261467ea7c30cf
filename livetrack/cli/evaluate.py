"""`livetrack evaluate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from livetrack.capture.files import pictures_in
from livetrack.cli.options import MATCHERS, config_option, overwrite_option, settings
from livetrack.config import Config, MatcherName
from livetrack.errors import DataError
from livetrack.output.files import check_outputs, check_picture_name, write_picture
from livetrack.scoring import folders, text
from livetrack.scoring.failures import failure_sheet

_LABEL_FILES = ("labels.csv", "blinks.csv", "eyelids.csv")


@click.command("evaluate")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--matcher", type=click.Choice(MATCHERS, False), help="Score only this matcher.")
@click.option("--failures", metavar="F", help="Draw the pictures with the worst eye centres.")
@config_option
@overwrite_option
def command(
    folder: Path,
    matcher: MatcherName | None,
    failures: str | None,
    config_path: str | None,
    overwrite: bool,
) -> None:
    """Score eye centres, matchers, blinks and classes on a labelled FOLDER."""
    config = settings(config_path, detection={"matcher": matcher})
    check_outputs({"--failures": failures}, pictures_in(folder), overwrite)
    check_picture_name(failures)
    if failures and not (folder / "labels.csv").exists():
        raise DataError(f"--failures needs eye centres, and {folder} has no labels.csv")
    scored = [folder] if _has_labels(folder) or pictures_in(folder) else _labelled_within(folder)
    for each in scored:
        if each is not folder:
            click.echo(f"\n{each.name}")
        for line in _score(each, config, [matcher] if matcher else MATCHERS, failures):
            click.echo(line)


def _has_labels(folder: Path) -> bool:
    return any((folder / name).exists() for name in _LABEL_FILES)


def _labelled_within(folder: Path) -> list[Path]:
    found = sorted(filter(_has_labels, folder.iterdir()))
    if not found:
        raise DataError(f"{folder} has no pictures and none of {', '.join(_LABEL_FILES)}; add some")
    return found


def _score(
    folder: Path, config: Config, matchers: Sequence[MatcherName], failures: str | None
) -> Iterator[str]:
    if (folder / "labels.csv").exists():
        truth = folders.read_portraits(folder)
        eyes, poses_deg = folders.detect_all(folders.pictures(truth.paths, "detect"), config)
        yield from text.centre_lines(truth, eyes, poses_deg)
        if failures:
            write_picture(Path(failures), failure_sheet(truth, eyes))
        picks = {str(name): folders.pick_all(truth.paths, config, name) for name in matchers}
        yield from text.matcher_lines(truth, picks)
    if (folder / "blinks.csv").exists():
        yield text.blink_line(folders.blink_score(folder, config))
    if (folder / "eyelids.csv").exists():
        if (folder / "mesh.npz").exists():
            yield "This is a training folder, so its class scores flatter a model fitted to it."
        for part, matrix in folders.class_confusions(folder, config).items():
            yield from text.class_lines(part, matrix)
    if not _has_labels(folder):
        found, count = folders.count_found(folder, config)
        yield f"No labels.csv here. Eyes found in {found} of {count} pictures"
