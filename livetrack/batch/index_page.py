"""index.html: every recording of a run, the worst first."""

from collections.abc import Sequence
from pathlib import Path

from livetrack.batch.jobs import SummaryRow
from livetrack.errors import writing
from livetrack.output.report.rendering import MARK, render
from livetrack.results import EventType

# One event of a kind outweighs any number of the kinds after it.
_GRAVEST_FIRST = (
    *(EventType.UNRESPONSIVE, EventType.SLEEP, EventType.MICROSLEEP, EventType.DROWSY),
    *(EventType.DISTRACTION, EventType.FREQUENT_GLANCES, EventType.NOT_VISIBLE),
    *(EventType.NOD, EventType.YAWN, EventType.LONG_CLOSURE),
)


def _gravity(row: SummaryRow) -> tuple[float, ...]:
    shares = row["max_perclos"] or 0, row["off_road_share"] or 0
    return *(row[kind] for kind in _GRAVEST_FIRST), *shares, -row["frames_found"] / row["frames"]


def is_index(path: Path) -> bool:
    """Whether livetrack wrote this page."""
    with path.open("rb") as file:
        return MARK.encode() in file.read(1000)


def write_index(path: Path, table: Sequence[SummaryRow]) -> None:
    """Replaces the page in one step."""
    rows = sorted((row for row in table if "error" not in row), key=_gravity, reverse=True)
    values = {
        "rows": rows,
        "failed": [row for row in table if "error" in row],
        "kinds": [kind for kind in _GRAVEST_FIRST if any(row[kind] for row in rows)],
    }
    draft = path.with_name(f".{path.name}.part")
    with writing(path):
        draft.write_bytes(render("index.html", values))
        draft.replace(path)
