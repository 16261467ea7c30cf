"""`livetrack analyze`."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import click
from tqdm import tqdm

from livetrack.batch.finding import find_recordings
from livetrack.batch.index_page import is_index, write_index
from livetrack.batch.jobs import Job, SummaryRow
from livetrack.batch.running import run_locally, run_on_cluster
from livetrack.batch.summary_table import is_summary, write_summary
from livetrack.cli.options import (
    config_option,
    faces_option,
    fps_option,
    matcher_option,
    rotate_option,
    seat_option,
    settings,
)
from livetrack.cli.signals import handling_signals
from livetrack.engine import engine_for
from livetrack.errors import LivetrackError, OutputError, writing
from livetrack.output.report.rendering import has_extra

_log = logging.getLogger("livetrack")


@click.command("analyze")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--out", type=Path, required=True, metavar="DIR", help="Write everything here.")
@click.option("--thumbnails", is_flag=True, help="Store the face around each alarm in its report.")
@click.option("--jobs", type=click.IntRange(1, 1024), help="Local processes; default one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@seat_option
@faces_option
@rotate_option
@fps_option
@config_option
@matcher_option
@click.option("--overwrite", is_flag=True, help="Redo what is already done.")
def command(
    paths: tuple[str, ...],
    out: Path,
    thumbnails: bool,
    jobs: int | None,
    scheduler: str | None,
    seat: str | None,
    faces: int | None,
    rotate: int | None,
    fps: float | None,
    config_path: str | None,
    matcher: str | None,
    overwrite: bool,
) -> int:
    """Write tables and a report for each recording or saved CSV, and an index of them all."""
    if jobs and scheduler:
        raise click.UsageError("Give --jobs or --scheduler, not both.")
    config = settings(
        config_path,
        detection={"matcher": matcher},
        tracking={"seat": seat, "max_faces": faces},
        capture={"rotate_deg": rotate, "fps": fps},
    )
    engine_for(config)
    if not (with_report := has_extra()):
        if thumbnails:
            raise LivetrackError(
                "--thumbnails needs the extra `report`; run pip install '.[report]'"
            )
        _log.warning("writing tables only; for HTML reports, run pip install '.[report]'")
    summary, index = out / "summary.csv", out / "index.html"
    if not overwrite:
        _check_replaceable(summary, is_summary)
        if with_report:
            _check_replaceable(index, is_index)
    everything = [
        Job(name, source, out.absolute(), config, with_report, thumbnails)
        for source, name in find_recordings(paths).items()
    ]
    _check_inputs_are_kept(everything, summary)
    with writing(out):
        everything[0].receipt.parent.mkdir(parents=True, exist_ok=True)
    rows = {job: None if overwrite else job.finished_row() for job in everything}
    waiting = [job for job, row in rows.items() if row is None]
    # A long one that came last would leave the other cores idle.
    waiting.sort(key=Job.size_bytes, reverse=True)
    signals: list[int] = []

    def stop(number: int) -> None:
        signals.append(number)
        if len(signals) == 1:  # Another would break into the clearing up.
            raise KeyboardInterrupt

    finished = (
        run_on_cluster(waiting, scheduler)
        if scheduler
        else run_locally(waiting, jobs or os.cpu_count() or 1)
    )
    try:
        with handling_signals(stop), suppress(KeyboardInterrupt), closing(finished):
            progress = tqdm(
                finished if waiting else (),
                total=len(waiting),
                unit=" recordings",
                leave=False,
                disable=None,
            )
            for job, row in progress:
                rows[job] = row
    finally:
        for job in waiting:
            job.remove_drafts()
        unfinished: SummaryRow = {"error": "not analysed: the run was stopped"}
        table = [{"file": job.name, **(row or unfinished)} for job, row in rows.items()]
        write_summary(summary, table)
        if with_report:
            write_index(index, table)
    if signals:
        _log.error("interrupted; run the same command again to finish")
        return 128 + signals[0]
    errors = [row["error"] for row in table if "error" in row]
    for error in errors:
        _log.error("%s", error)
    done, skipped = len(waiting) - len(errors), len(rows) - len(waiting)
    written = f"{summary} and {index}" if with_report else summary
    click.echo(
        f"{done} analysed, {skipped} skipped as done, {len(errors)} failed: {written}", err=True
    )
    return 1 if errors else 0


def _check_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    with writing(path):
        if path.exists() and not is_ours(path):
            raise OutputError(
                f"{path} is not livetrack's; choose another --out, or add --overwrite"
            )


def _check_inputs_are_kept(jobs: Sequence[Job], summary: Path) -> None:
    """A saved table may be where this run would write one."""
    tables = {os.path.realpath(path) for path in (summary, *(job.outputs["csv"] for job in jobs))}
    for job in jobs:
        if os.path.realpath(job.source) in tables:
            raise OutputError(f"this would write over the input {job.name}; choose another --out")
