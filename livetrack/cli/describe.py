"""`livetrack describe`."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from livetrack.capture.files import pictures_in
from livetrack.cli.describe_table import figure_table
from livetrack.cli.options import config_option, matcher_option, overwrite_option, settings
from livetrack.config import Config
from livetrack.engine import engine_for
from livetrack.errors import ImageError, OutputError, SourceError
from livetrack.figure.description import Figure, Parameters, describe_eyes
from livetrack.images import read_picture
from livetrack.output.files import (
    STANDARD_OUTPUT,
    check_outputs,
    check_picture_name,
    write_picture,
)
from livetrack.output.sketch_view import sketch_row, sketch_sheet
from livetrack.output.terrain_view import terrain_picture
from livetrack.results import Eyelid
from livetrack.tracking.still import detect

# A taller sheet would pass WebP's limit of 16,383 px.
_MOST_SKETCHED = 100
_log = logging.getLogger("livetrack")


@click.command("describe")
@click.argument("paths", metavar="PICTURE...", type=Path, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, a line for each picture.")
@click.option("--csv", "table", metavar="F", help="Write a row for each eye; - is standard output.")
@click.option("--sketch", metavar="F", help="Draw each eye beside its sketch.")
@click.option("--terrain", metavar="F", help="Draw the topographic labels of one face.")
@config_option
@matcher_option
@overwrite_option
def command(
    paths: tuple[Path, ...],
    as_json: bool,
    table: str | None,
    sketch: str | None,
    terrain: str | None,
    config_path: str | None,
    matcher: str | None,
    overwrite: bool,
) -> None:
    """Print the eyelid and corner classes of pictures or folders, and their parameters."""
    config, pictures = settings(config_path, detection={"matcher": matcher}), list(_listed(paths))
    is_alone = len(paths) == 1 and not paths[0].is_dir()
    if as_json and table == STANDARD_OUTPUT:
        raise OutputError("--json and --csv cannot share standard output; name a file for --csv")
    if terrain and len(pictures) > 1:
        raise OutputError("--terrain draws one face; name one picture")
    if sketch and len(pictures) > _MOST_SKETCHED:
        raise OutputError(f"--sketch draws at most {_MOST_SKETCHED} pictures; name fewer")
    check_outputs({"--csv": table, "--sketch": sketch, "--terrain": terrain}, pictures, overwrite)
    check_picture_name(sketch)
    check_picture_name(terrain)
    model = engine_for(config).figure
    # A lone picture's fault ends the command, before a table is made.
    lone = _describe(pictures[0], config, terrain) if is_alone else None
    panels, failures = [], 0
    with ExitStack() as stack:
        write_rows = stack.enter_context(figure_table(table)) if table else None
        progress = tqdm(pictures, unit=" pictures", leave=False, disable=is_alone or None)
        for picture in stack.enter_context(progress):
            try:
                figures, error = lone or _describe(picture, config, terrain), None
            except (SourceError, ImageError) as fault:
                figures, error = {}, str(fault)
                failures += 1
            if sketch and figures:
                eyes = list(figures.values())
                panels.append(
                    sketch_sheet(eyes, model) if lone else sketch_row(picture.name, eyes, model)
                )
            with tqdm.external_write_mode():
                if error:
                    _log.warning("%s", error if str(picture) in error else f"{picture}: {error}")
                if write_rows:
                    write_rows(picture, figures, error)
                if as_json:
                    click.echo(
                        _json({} if lone else {"file": str(picture), "error": error}, figures)
                    )
                elif figures and not table:
                    heading = "" if lone else f"{click.format_filename(picture)}\n"
                    click.echo(heading + _text(figures, config))
    if sketch and panels:
        write_picture(Path(sketch), np.vstack(panels))
    if failures:
        raise SourceError(
            f"{failures} of {len(pictures)} pictures could not be described; see above"
        )


def _listed(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        found = pictures_in(path) if path.is_dir() else [path]
        if not found:
            raise SourceError(f"{path} holds no pictures; name a folder of PNG or JPEG files")
        yield from found


def _describe(picture: Path, config: Config, terrain: str | None) -> dict[str, Figure]:
    image = read_picture(picture)
    result = detect(image, config)
    figures = describe_eyes(image, result, engine_for(config).figure)
    if terrain:
        write_picture(Path(terrain), terrain_picture(image, result))
    if not figures:
        cause = "no open eye" if result.found else "no face"
        raise SourceError(f"there is {cause} in {picture}; use a lit, frontal portrait")
    return figures


def _json(head: dict[str, str | None], figures: dict[str, Figure]) -> str:
    eyes = {side: asdict(figure.parameters) for side, figure in figures.items()}
    return json.dumps({**head, "right": None, "left": None, **eyes})


def _text(figures: dict[str, Figure], config: Config) -> str:
    lines = []
    for side, figure in figures.items():
        lines.append(f"{side} eye, {abs(figure.inner - figure.outer):.0f} px wide")
        lines.extend(_lines(figure.parameters))
    if all(figure.parameters.eyelid is Eyelid.UNKNOWN for figure in figures.values()):
        lines.append(
            "A class needs a sharp, frontal view of two open eyes "
            f"{config.figure.min_eyelid_width_px} px wide, and a lid that is not between classes."
        )
    return "\n".join(lines)


def _lines(parameters: Parameters) -> Iterator[str]:
    values = asdict(parameters)
    for part in ("eyelid", "corner"):
        if confidence := values.pop(f"{part}_confidence"):
            values[part] = f"{values[part]} ({confidence:.0%})"
    for name, value in values.items():
        if value is not None:
            yield f"  {name:<17}{'  '.join(map(str, value)) if isinstance(value, tuple) else value}"
