"""The table of `livetrack describe`: a row for each open eye, or for a picture's fault."""

import csv
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from livetrack.batch.summary_table import as_text
from livetrack.errors import writing
from livetrack.figure.description import Figure
from livetrack.figure.slits import CORNER_COMPONENTS, LID_COMPONENTS, STRIPS
from livetrack.output.files import STANDARD_OUTPUT

_SERIES = {
    "orientations_deg": STRIPS,
    "peaks": STRIPS,
    "eyelid_scores": LID_COMPONENTS,
    "corner_scores": CORNER_COMPONENTS,
}
COLUMNS = (
    *("file", "error", "eye", "width_px"),
    *("eyelid", "eyelid_confidence", "corner", "corner_confidence"),
    *("crease_height", "lower_lid_depth"),
    *(f"{name}_{number + 1}" for name, count in _SERIES.items() for number in range(count)),
)
RowWriter = Callable[[Path, Mapping[str, Figure], str | None], None]


def _cells(side: str, figure: Figure) -> dict[str, object]:
    cells = asdict(figure.parameters)
    for name in _SERIES:
        cells |= {f"{name}_{number}": one for number, one in enumerate(cells.pop(name), 1)}
    return cells | {"eye": side, "width_px": round(abs(figure.inner - figure.outer), 1)}


@contextmanager
def figure_table(name: str) -> Iterator[RowWriter]:
    """Gives a function that writes one picture's rows. Rows written survive an interruption."""
    is_piped = name == STANDARD_OUTPUT
    with (
        writing(name),
        open(
            sys.stdout.fileno() if is_piped else name,
            "w",
            # The mark makes Excel read names as UTF-8.
            encoding="utf-8" if is_piped else "utf-8-sig",
            errors="backslashreplace",
            newline="",
            closefd=not is_piped,
        ) as file,
    ):
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()

        def write_rows(picture: Path, figures: Mapping[str, Figure], error: str | None) -> None:
            head = {"file": as_text(str(picture)), "error": as_text(error)}
            writer.writerows([head | _cells(*eye) for eye in figures.items()] or [head])
            file.flush()

        yield write_rows
