"""One recording's analysis. The same function runs in a local process or on a cluster."""

import hashlib
import json
import logging
import os
import re
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

from livetrack import models
from livetrack.capture.files import pictures_in
from livetrack.capture.opening import open_recorded
from livetrack.capture.source import is_address, redact, silence_opencv
from livetrack.capture.table import SavedTable
from livetrack.config import Config
from livetrack.engine import model_folder
from livetrack.errors import LivetrackError, writing
from livetrack.loop import Output, run
from livetrack.output.hints import hint_if_faceless
from livetrack.output.report.recording import Report
from livetrack.output.tables import EventLines, FrameTable
from livetrack.summary import Summary
from livetrack.threads import use_one_thread

_log = logging.getLogger("livetrack")

SummaryRow: TypeAlias = dict[str, Any]

_ENDINGS = {"csv": ".csv", "events": ".events.jsonl", "report": ".html"}
_LONGEST_STEM = 40
_RESULT_SECTIONS = ("detection", "tracking", "eyes", "figure", "driver")


@cache
def _version() -> str:
    return version("livetrack")


@dataclass(frozen=True)
class Job:
    """`source` and `out` are absolute, since a worker may have another working directory."""

    name: str
    source: str
    out: Path
    config: Config
    with_report: bool
    with_thumbnails: bool = False

    @property
    def _stem(self) -> str:
        """Equal names in different folders differ in the hash of their path."""
        shown = redact(self.source) if is_address(self.source) else self.source
        words = re.sub(r"[^\w-]+", "_", Path(shown).stem).strip("_-")[:_LONGEST_STEM] or "recording"
        place = self.source.rpartition("@")[2] if is_address(self.source) else self.source
        return f"{words}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:8]}"

    @property
    def outputs(self) -> dict[str, Path]:
        """The files to write, by their column in the summary."""
        kinds = [kind for kind in _ENDINGS if kind != "report" or self.with_report]
        return {kind: self.out / f"{self._stem}{_ENDINGS[kind]}" for kind in kinds}

    @property
    def drafts(self) -> dict[str, Path]:
        """Outputs take their real names only when whole, so a killed worker spoils nothing."""
        return {kind: path.with_name(f".{path.name}.part") for kind, path in self.outputs.items()}

    def size_bytes(self) -> int:
        """A guess at the work. It is 0 for what has no size, or cannot be read."""
        with suppress(OSError):
            return os.path.getsize(self.source)
        return 0

    def remove_drafts(self) -> None:
        """Clears up after a run that did not finish."""
        for draft in self.drafts.values():
            with suppress(OSError):
                draft.unlink()

    @property
    def receipt(self) -> Path:
        """Says that the job is done, and from what."""
        return self.out / ".done" / f"{self._stem}.json"

    def fingerprint(self) -> str:
        """Changes with the recording, the options that affect the outputs, and livetrack itself."""
        if is_address(self.source):
            return os.urandom(8).hex()  # Nothing tells whether it has changed.
        source = Path(self.source)
        files = pictures_in(source) if source.is_dir() else [source]
        facts = (
            [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files],
            [asdict(getattr(self.config, section)) for section in _RESULT_SECTIONS],
            (self.config.capture.fps, self.config.capture.rotate_deg),
            (model_folder(self.config) / models.MANIFEST).read_text(),
            self.with_thumbnails,
            _version(),
        )
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def finished_row(self) -> SummaryRow | None:
        """The row of an earlier run, if that still holds and its outputs are whole."""
        try:
            receipt = json.loads(self.receipt.read_bytes())
            whole = all(
                path.stat().st_size == receipt["sizes"][kind] for kind, path in self.outputs.items()
            )
            return (
                dict(receipt["row"])
                if whole and receipt["fingerprint"] == self.fingerprint()
                else None
            )
        except (OSError, ValueError, KeyError, TypeError):
            return None


running_jobs: set[Job] = set()  # In this process.


def analyze(job: Job, cores: int = 1) -> SummaryRow:
    """Never raises for a bad recording: its error is its row."""
    use_one_thread(opencv_threads=cores)
    silence_opencv()
    logging.basicConfig(format="livetrack: %(message)s")
    thread = threading.get_ident()  # A cluster's worker runs several jobs at once.

    def name_the_recording(record: logging.LogRecord) -> bool:
        if record.thread == thread and job.name not in (message := record.getMessage()):
            record.msg, record.args = f"{job.name}: {message}", ()
        return True

    running_jobs.add(job)
    _log.addFilter(name_the_recording)
    try:
        return _analyze(job)
    except (LivetrackError, OSError) as error:
        return {"error": str(error)}
    finally:
        job.remove_drafts()
        running_jobs.discard(job)
        _log.removeFilter(name_the_recording)


def _analyze(job: Job) -> SummaryRow:
    drafts = job.drafts
    with ExitStack() as stack:
        source = stack.enter_context(open_recorded(job.source, job.config))
        fingerprint = job.fingerprint()
        outputs: list[Output] = [
            stack.enter_context(closing(FrameTable(drafts["csv"]))),
            stack.enter_context(closing(EventLines(drafts["events"]))),
        ]
        if job.with_report:
            outputs.append(report := Report(job.config, job.with_thumbnails))
        summary = run(source, job.config, outputs)
    hint_if_faceless(source, summary)
    if (is_table := isinstance(source, SavedTable)) and job.with_thumbnails:
        _log.warning("%s is a table, so it has no pictures for --thumbnails", job.name)
    row = _row(summary) | {kind: path.name for kind, path in job.outputs.items()}
    with writing(job.out):
        if job.with_report:
            drafts["report"].write_bytes(report.html(job.name, summary, is_table))
        sizes = {
            kind: draft.replace(job.outputs[kind]).stat().st_size for kind, draft in drafts.items()
        }
        job.receipt.write_text(json.dumps({"fingerprint": fingerprint, "sizes": sizes, "row": row}))
    return row


def _row(summary: Summary) -> SummaryRow:
    figures = asdict(summary)
    counts = {str(kind): count for kind, count in figures.pop("counts").items()}
    return {
        name: None if value is None else round(value, 3) for name, value in figures.items()
    } | counts
