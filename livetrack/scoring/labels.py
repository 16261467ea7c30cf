"""Reading label tables as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from livetrack.errors import DataError

MAX_TABLE_BYTES = 64 * 2**20
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> DataError:
        return DataError(f"{self.path}, line {self.line}: {problem}")

    def text(self, column: str) -> str:
        if not self.cells.get(column):
            raise self.error(f"{column} is empty; fill it in or remove the row")
        return self.cells[column]

    def file(self) -> Path:
        path = self.path.parent / self.text("file")
        if not path.is_file():
            raise self.error(f"there is no file {self.text('file')!r}; mend or remove the row")
        return path

    def number(self, column: str) -> float:
        text = self.text(column)
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"the comma in {column} = {text!r} is ambiguous; use a decimal point")
        try:
            value = float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}; write a number such as 12.5")
        return value

    def point(self, name: str) -> complex:
        return complex(self.number(f"{name}_x"), self.number(f"{name}_y"))

    def choice(self, column: str, allowed: Collection[str]) -> str:
        word = self.text(column).lower()
        if word not in allowed:
            raise self.error(f"{column} is {word!r}; write one of {', '.join(allowed)}")
        return word


def read_table(path: Path, columns: Sequence[str]) -> list[Row]:
    """The rows under the first line that names all the `columns`."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise DataError(f"{path} is past the limit of 64 MB; split the folder")
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        rows = list(_rows(path, lines, columns))
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}; check the folder") from error
    except (UnicodeError, csv.Error) as error:
        raise DataError(f"{path} is not CSV text in UTF-8; save it as 'CSV UTF-8'") from error
    if not rows:
        raise DataError(f"{path} has no rows under its header; add some labels")
    return rows


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]


def _find_header(path: Path, lines: list[str], columns: Sequence[str]) -> tuple[int, str]:
    missing = list(columns)
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = _column_names(cells)
            missing = min(missing, [name for name in columns if name not in names], key=len)
            if not missing:
                return index, separator
    raise DataError(f"{path} has no header with {', '.join(missing)}; add what is missing")


def _rows(path: Path, lines: list[str], columns: Sequence[str]) -> Iterator[Row]:
    start, separator = _find_header(path, lines, columns)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    header = _column_names(next(reader))
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise DataError(f"{path} has the column {repeated[0]} twice; remove one")
    for cells in reader:
        values = [cell.strip() for cell in cells]
        row = Row(path, start + reader.line_num, dict(zip(header, values, strict=False)))
        if any(values[len(header) :]):
            raise row.error("there are more cells than columns; check the separators")
        if any(values) and _column_names(cells) != header:
            yield row
