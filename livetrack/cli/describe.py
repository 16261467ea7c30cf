"""`livetrack describe`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from livetrack.cli.options import config_option, matcher_option, overwrite_option, settings
from livetrack.engine import engine_for
from livetrack.errors import SourceError
from livetrack.figure.description import Parameters, describe_eyes
from livetrack.images import read_picture
from livetrack.output.files import check_outputs, check_picture_name, write_picture
from livetrack.output.sketch_view import sketch_sheet
from livetrack.output.terrain_view import terrain_picture
from livetrack.results import Eyelid
from livetrack.tracking.still import detect


@click.command("describe")
@click.argument("picture", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--sketch", metavar="F", help="Draw each eye beside its sketch.")
@click.option("--terrain", metavar="F", help="Draw the face's topographic labels.")
@config_option
@matcher_option
@overwrite_option
def command(
    picture: Path,
    as_json: bool,
    sketch: str | None,
    terrain: str | None,
    config_path: str | None,
    matcher: str | None,
    overwrite: bool,
) -> None:
    """Print the eyelid and corner classes of a picture, and their parameters."""
    config, image = settings(config_path, detection={"matcher": matcher}), read_picture(picture)
    check_outputs({"--sketch": sketch, "--terrain": terrain}, [picture], overwrite)
    check_picture_name(sketch)
    check_picture_name(terrain)
    result, model = detect(image, config), engine_for(config).figure
    figures = describe_eyes(image, result, model)
    if terrain:
        write_picture(Path(terrain), terrain_picture(image, result))
    if not figures:
        cause = "no open eye" if result.found else "no face"
        raise SourceError(f"there is {cause} in {picture}; use a lit, frontal portrait")
    if sketch:
        write_picture(Path(sketch), sketch_sheet(list(figures.values()), model))
    if as_json:
        eyes = {side: asdict(figure.parameters) for side, figure in figures.items()}
        click.echo(json.dumps({"right": None, "left": None} | eyes))
        return
    for side, figure in figures.items():
        width_px = abs(figure.inner - figure.outer)
        click.echo(f"{side} eye, {width_px:.0f} px wide\n{_lines(figure.parameters)}")
    if all(figure.parameters.eyelid is Eyelid.UNKNOWN for figure in figures.values()):
        least_px = config.figure.min_eyelid_width_px
        click.echo(f"A class needs a sharp, frontal view of two open eyes {least_px} px wide.")


def _lines(parameters: Parameters) -> str:
    values = asdict(parameters)
    for part in ("eyelid", "corner"):
        confidence = values.pop(f"{part}_confidence")
        values[part] = [f"{values[part]} ({confidence:.0%})" if confidence else values[part]]
    return "\n".join(f"  {name:<17}{'  '.join(map(str, row))}" for name, row in values.items())
