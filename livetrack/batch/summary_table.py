"""summary.csv: a row for every input."""

import csv
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from livetrack.batch.jobs import SummaryRow
from livetrack.errors import writing
from livetrack.results import EventType
from livetrack.summary import Summary

_FIRST_COLUMNS = (
    *("file", "error", "frames", "frames_found", "duration_s", "lost_s"),
    *("blink", "long_closure", "microsleep", "sleep", "unresponsive"),
    *("distraction", "frequent_glances", "drowsy", "not_visible"),
    *("mean_blink_s", "max_perclos", "csv", "events", "report"),
)
_FIGURES = [one.name for one in fields(Summary) if one.name not in ("counts", "dropped_frames")]
# Columns keep their places, so any other event type or figure comes last.
COLUMNS = tuple(dict.fromkeys([*_FIRST_COLUMNS, *map(str, EventType), *_FIGURES]))
# The mark makes Excel read names as UTF-8.
_ENCODING = "utf-8-sig"


def is_summary(path: Path) -> bool:
    """Whether livetrack wrote this file as a summary."""
    with path.open(encoding=_ENCODING, errors="replace") as file:
        return file.readline(1000).startswith(",".join(COLUMNS[:4]))


def as_text(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, even after a semicolon or a tab."""
    return (
        re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value)
        if isinstance(value, str)
        else value
    )


def write_summary(path: Path, rows: Iterable[SummaryRow]) -> None:
    """Replaces the table in one step."""
    draft = path.with_name(f".{path.name}.part")
    with writing(path):
        with draft.open("w", encoding=_ENCODING, errors="backslashreplace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows([as_text(row.get(column)) for column in COLUMNS] for row in rows)
        draft.replace(path)
