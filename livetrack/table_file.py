"""Reading tables as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from livetrack.errors import DataError

MAX_TABLE_BYTES = 64 * 2**20
_HEADER_WITHIN_LINES, _LONGEST_LINE = 200, 2**20
_SEPARATORS = ",;\t|"
_YES, _NO = ("1", "1.0", "yes", "true", "y", "x"), ("0", "0.0", "no", "false", "n")


@dataclass(frozen=True)
class Row:
    """One row, by the names of its columns. Its errors name the file and the line."""

    path: Path
    line: int
    cells: dict[str, str]

    def error(self, problem: str) -> DataError:
        """An error to raise."""
        return DataError(f"{self.path}, line {self.line}: {problem}")

    def text(self, column: str) -> str:
        """A cell that must not be empty."""
        if not self.cells.get(column):
            raise self.error(f"{column} is empty; fill it in or remove the row")
        return self.cells[column]

    def file(self) -> Path:
        """The file that the row names, beside the table."""
        path = self.path.parent / self.text("file").replace("\\", "/")
        if not path.is_file():
            raise self.error(f"there is no file {self.text('file')!r}; mend or remove the row")
        return path

    def number(self, column: str) -> float:
        """With a decimal point or comma."""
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

    def seconds(self, column: str) -> float:
        """As `83.5`, `83.5 s`, `1:23.5` or `0:01:23.5`."""
        text, number = self.text(column), r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
        found = re.fullmatch(rf"(?:(?:(\d+):)?(\d+):)?({number})\s*(?:s|secs?)?", text, re.I)
        if not found or (found[2] and float(found[3].replace(",", ".")) >= 60):
            raise self.error(f"{column} is {text!r}; write seconds such as 83.5, or 1:23.5")
        if not found[2]:
            return replace(self, cells={column: found[3]}).number(column)
        return 3600 * int(found[1] or 0) + 60 * int(found[2]) + float(found[3].replace(",", "."))

    def flag(self, column: str) -> bool:
        """Yes or no, however it is spelled. An empty or absent cell is no."""
        text = self.cells.get(column) or "0"
        return text == "1" or (text != "0" and self.choice(column, (*_YES, *_NO)) in _YES)

    def point(self, name: str) -> complex:
        """`NAME_x` + i `NAME_y`."""
        return complex(self.number(f"{name}_x"), self.number(f"{name}_y"))

    def choice(self, column: str, allowed: Collection[str]) -> str:
        """One of the allowed words, in any case."""
        word = re.sub(r"[\s-]+", "_", self.text(column).lower())
        if word not in allowed:
            raise self.error(f"{column} is {word!r}; write one of {', '.join(allowed)}")
        return word


def read_table(path: Path, columns: Sequence[str]) -> list[Row]:
    """The rows under the first line that names all the `columns`."""
    return list(iterate_table(path, columns, MAX_TABLE_BYTES))


def iterate_table(path: Path, columns: Sequence[str], most_bytes: int) -> Iterator[Row]:
    """The same, one row at a time."""
    try:
        if path.stat().st_size > most_bytes:
            raise DataError(f"{path} is past the limit of {most_bytes >> 20} MB; split it")
        with path.open(encoding="utf-8-sig") as file:
            rows = _rows(path, iter(lambda: file.readline(_LONGEST_LINE), ""), columns)
            if (first := next(rows, None)) is None:
                raise DataError(f"{path} has no rows under its header; add some")
            yield first
            yield from rows
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}; check the path") from error
    except (UnicodeError, csv.Error) as error:
        raise DataError(f"{path} is not CSV text in UTF-8; save it as 'CSV UTF-8'") from error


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


def _rows(path: Path, lines: Iterator[str], columns: Sequence[str]) -> Iterator[Row]:
    top = list(islice(lines, _HEADER_WITHIN_LINES))
    start, separator = _find_header(path, top, columns)
    reader = csv.reader(chain(top[start:], lines), delimiter=separator, skipinitialspace=True)
    header = _column_names(next(reader))
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise DataError(f"{path} has the column {repeated[0]} twice; remove one")
    key = header.index(columns[0])
    for cells in reader:
        values = list(map(str.strip, cells))
        row = Row(path, start + reader.line_num, dict(zip(header, values, strict=False)))
        if any(values[len(header) :]):
            raise row.error("there are more cells than columns; check the separators")
        # Tables that were joined repeat their header.
        may_be_header = len(values) > key and values[key][:1].lower() == columns[0][0]
        if any(values) and not (may_be_header and _column_names(cells) == header):
            yield row
