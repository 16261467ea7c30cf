"""`livetrack train`."""

from importlib.util import find_spec
from pathlib import Path

import click

from livetrack.cli.options import overwrite_option
from livetrack.errors import LivetrackError, OutputError, writing

_PARTS = ("cells", "identity", "figure", "hu", "histogram")


@click.command("train")
@click.argument("folder", type=Path)
@click.option("--out", type=Path, default="models", show_default=True, help="Write models here.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option(
    "--effort", type=click.FloatRange(0.001, 4), default=1.0, help="Scale the samples drawn."
)
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Fit these; copy the rest.")
@overwrite_option
def command(
    folder: Path, out: Path, seed: int, effort: float, only: tuple[str, ...], overwrite: bool
) -> None:
    """Fit the models to FOLDER/faces and FOLDER/backgrounds."""
    if not all(map(find_spec, ("torch", "sklearn", "scipy"))):
        raise LivetrackError("training needs the extra `train`; run pip install '.[train]'")
    if any(out.glob("*.npz")) and not overwrite:
        raise OutputError(f"{out} already holds models; choose another --out, or add --overwrite")
    from livetrack.training.train import read_material, train

    material = read_material(folder, effort)
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    train(folder, material, out, seed, only or _PARTS)
    click.echo(f"Wrote {out}. To use it, set detection.models to that folder in a config.")
