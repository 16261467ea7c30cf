"""`livetrack train`."""

from importlib.util import find_spec
from pathlib import Path

import click

from livetrack.cli.options import overwrite_option
from livetrack.errors import LivetrackError, OutputError, writing
from livetrack.models import NAMES

_CELLS = ("search", "face", "eye", "mouth")


@click.command("train")
@click.argument("folder", type=Path)
@click.option("--out", type=Path, default="models", show_default=True, help="Write models here.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--effort", type=click.FloatRange(0.001, 4), default=1.0, help="Scale the samples drawn."
)
@click.option(
    "--only", type=click.Choice([*NAMES, "cells"]), multiple=True, help="Fit these; keep the rest."
)
@click.option("--samples", type=Path, metavar="DIR", help="Keep samples here; default OUT/samples.")
@click.option("--teacher", metavar="MODEL", help="Let this open model label eyes for the figure.")
@overwrite_option
def command(
    folder: Path,
    out: Path,
    seed: int,
    effort: float,
    only: tuple[str, ...],
    samples: Path | None,
    teacher: str | None,
    overwrite: bool,
) -> None:
    """Fit the models to every labelled folder in FOLDER. A stopped run goes on where it was."""
    if not all(map(find_spec, ("torch", "sklearn", "scipy"))):
        raise LivetrackError("training needs the extra `train`; run pip install '.[train]'")
    if any(out.glob("*.npz")) and not overwrite:
        raise OutputError(f"{out} already holds models; choose another --out, or add --overwrite")
    from livetrack.training.cells import Workshop
    from livetrack.training.material import read_material
    from livetrack.training.train import Run, train

    workshop = Workshop(read_material(folder, effort), seed, samples or out / "samples")
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    train(Run(folder, out, {*only, *_CELLS * ("cells" in only)} or NAMES, teacher), workshop)
    click.echo(f"Wrote {out}. To use it, set detection.models to that folder in a config.")
    if workshop.folder.exists():
        click.echo(f"{workshop.folder} makes the next try quicker, and may be deleted.")
