"""Fitting every model. Each has a seed of its own, so it comes out the same when fitted alone."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator

from livetrack import models
from livetrack.detection.label_matcher import DESCRIPTORS
from livetrack.errors import writing
from livetrack.models import Arrays
from livetrack.threads import use_one_thread
from livetrack.training import recipes
from livetrack.training.cells import Workshop, seeded
from livetrack.training.label_classes import Method, train_label_matcher
from livetrack.training.workers import run_jobs

_IN_CABINS = ("eye", "mouth")


@dataclass(frozen=True)
class Run:
    """What `livetrack train` was asked for."""

    data: Path
    out: Path
    parts: Collection[str]
    teacher: str | None = None


def _fit(job: tuple[Workshop, str, list[Path], list[Path]], _: Generator) -> Arrays:
    workshop, name, paths, cabins = job
    return workshop.fit(recipes.ALL[name], paths, cabins)


def train(run: Run, workshop: Workshop) -> None:
    """Parts that are not fitted are kept as they are in `out`, or else copied from the shipped."""
    use_one_thread()  # The workers have the other cores, and spinning threads would starve them.
    out, material, seed = run.out, workshop.material, workshop.seed

    def save(name: str, arrays: Arrays) -> None:
        with writing(out):
            models.save(out, name, arrays)

    def fit(names: list[str], paths: list[Path]) -> None:
        jobs = [(workshop, name, paths, cabins if name in _IN_CABINS else []) for name in names]
        for name, arrays in zip(
            names, run_jobs("fitting", _fit, jobs, seeded(seed, "")), strict=True
        ):
            save(name, arrays)

    def wanted(*names: str) -> list[str]:
        return [name for name in names if name in run.parts]

    if wanted("figure"):
        from livetrack.training.figure import check_figure_inputs

        check_figure_inputs(run.data, run.teacher)  # Not only after the long work.
    start = out if (out / models.MANIFEST).exists() else models.SHIPPED
    for name, arrays in {name: models.load(start, name) for name in models.NAMES}.items():
        save(name, arrays)
    if wanted(*recipes.ALL):
        faces = workshop.draw("faces")
        cabins = workshop.draw("cabins") if wanted(*_IN_CABINS) else []
        if names := wanted("search", "mouth", "identity"):
            fit(names, workshop.with_pits(faces) if "search" in names else faces)
        if names := wanted("face", "eye"):
            fit(names, workshop.with_impostors(faces, models.load(out, "search")))
    if wanted("figure"):
        from livetrack.training.figure import train_figure

        save(
            "figure",
            train_figure(run.data, material.effort, seeded(seed, "figure"), run.teacher),
        )
    for name in wanted(*DESCRIPTORS):
        save(name, train_label_matcher(Method(DESCRIPTORS[name]), material, seeded(seed, name)))
