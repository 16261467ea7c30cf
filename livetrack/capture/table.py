"""A saved CSV as a source: it has no pictures, but all that the monitor reads."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypeVar

from livetrack.capture.source import Source
from livetrack.config import Config
from livetrack.results import (
    Corner,
    Eye,
    Eyelid,
    EyeState,
    Frame,
    Gaze,
    Head,
    Mouth,
    Point,
    Reason,
    Region,
    Result,
)
from livetrack.table_file import Row, iterate_table

_log = logging.getLogger("livetrack")

Word = TypeVar("Word", EyeState, Eyelid, Corner, Reason)

TABLE_SUFFIXES = (".csv", ".tsv")
# Two days at 30 frames a second.
MAX_BYTES = 2 * 2**30
_NEEDED = (
    *("time_s", "frame", "found", "reason", "subject", "yaw_deg", "pitch_deg"),
    *(f"{side}_{part}" for side in ("left", "right") for part in ("x", "y", "openness", "state")),
)
_FACE = ("confidence", "subject", "yaw_deg", "pitch_deg", "roll_deg")
_GAZE = ("gaze_yaw_deg", "gaze_pitch_deg")
_MOUTH = ("mouth_x", "mouth_y", "mouth_openness", "mouth_smile")
_REGION = ("region_x", "region_y", "region_width", "region_height")
_EYE_PARTS = (
    (
        "x",
        "y",
        "inner_x",
        "inner_y",
        "outer_x",
        "outer_y",
        "eyelid_confidence",
        "corner_confidence",
    ),
    ("openness", "gap", "confidence"),
    ("state", "eyelid", "corner"),
)
_EYE_COLUMNS = {
    side: [[f"{side}_{part}" for part in parts] for parts in _EYE_PARTS]
    for side in ("left", "right")
}
_WORDS: dict[type, dict[str, Any]] = {
    kind: {str(word): word for word in kind} for kind in (EyeState, Eyelid, Corner, Reason)
}


def is_honoured(setting: str) -> bool:
    """Whether a setting, given as `section.key`, acts without the pictures."""
    return setting.startswith("driver.") or setting in ("eyes.closed_below", "eyes.reopened_above")


def _numbers(row: Row, columns: Sequence[str], empty: float | None = 0.0) -> list[Any]:
    """The table is ours, so a comma is always a spreadsheet's decimal mark."""
    texts = map(row.cells.get, columns)
    try:
        values = [float(text.replace(",", ".")) if text else empty for text in texts]
        if math.isfinite(sum(filter(None, values))):
            return values
    except ValueError:
        pass
    # Slower, but it names the cell.
    row = replace(row, cells={name: text.replace(",", ".") for name, text in row.cells.items()})
    return [row.number(column) if row.cells.get(column) else empty for column in columns]


def _word(row: Row, column: str, kind: type[Word]) -> Word:
    words = _WORDS[kind]
    word: Word = words.get(row.cells.get(column) or "unknown") or words[row.choice(column, words)]
    return word


def _eye(row: Row, side: str) -> Eye:
    numbers, readings, (state, eyelid, corner) = _EYE_COLUMNS[side]
    x, y, inner_x, inner_y, outer_x, outer_y, eyelid_sure, corner_sure = _numbers(row, numbers)
    openness, gap, confidence = _numbers(row, readings, None)
    if openness is not None and not 0 <= openness <= 1:
        raise row.error(f"{side}_openness is {openness:g}, not 0 to 1; was its decimal mark lost?")
    return Eye(
        *(x, y, Point(inner_x, inner_y), Point(outer_x, outer_y), openness),
        _word(row, state, EyeState),
        _word(row, eyelid, Eyelid),
        _word(row, corner, Corner),
        *(eyelid_sure, corner_sure, gap),
        float(openness is not None) if confidence is None else confidence,
    )


def _result(row: Row, time_s: float) -> Result:
    cells, region = row.cells, None
    if cells.get("region_x"):
        region = Region(*map(int, _numbers(row, _REGION)))
    if not row.flag("found"):
        reason = _word(row, "reason", Reason) if cells["reason"] else Reason.NO_FACE
        return Result(time_s, False, reason, region=region)
    confidence, subject, *head = _numbers(row, _FACE)
    return Result(
        time_s,
        True,
        None,
        confidence,
        int(subject) or None,
        _eye(row, "left"),
        _eye(row, "right"),
        Head(*head),
        Gaze(*_numbers(row, _GAZE)) if cells.get("gaze_yaw_deg") else None,
        region,
        Mouth(*_numbers(row, _MOUTH)) if cells.get("mouth_openness") else None,
    )


def _is_other_face(row: Row) -> bool:
    """A row that is only repeated is none."""
    return bool(row.cells.get("is_subject")) and not row.flag("is_subject")


class SavedTable(Source):
    """Its frames have no `image`. `result` is the tracker's for the frame that was given last."""

    def __init__(self, path: Path, config: Config) -> None:
        super().__init__(str(path))
        self._rows = iterate_table(path, _NEEDED, MAX_BYTES)
        self._first = next(self._rows)
        self.result = Result(0.0, False, Reason.NO_SIGNAL)
        if "mouth_openness" not in self._first.cells:
            _log.warning("%s has no mouth columns, so no yawn or laugh can be told", path)
        defaults = asdict(Config())
        ignored = [
            f"{section}.{key}"
            for section in ("detection", "tracking", "eyes", "figure")
            for key, value in asdict(getattr(config, section)).items()
            if value != defaults[section][key] and not is_honoured(f"{section}.{key}")
        ]
        if ignored := ignored + ["capture.rotate_deg"] * bool(config.capture.rotate_deg):
            _log.warning("a table cannot honour %s; track the video again", ", ".join(ignored))

    def _read(self) -> Iterator[Frame]:
        last_s = -math.inf
        frames = groupby(chain([self._first], self._rows), lambda row: row.cells.get("frame"))
        # A spreadsheet may drop the empty cells at a row's end, so look for one that never is.
        last = next(
            (one for one in ("is_subject", "coverage") if one in self._first.cells), "subject"
        )
        for _, rows in frames:
            row, *others = sorted(rows, key=_is_other_face)
            time_s, index = _numbers(row, ("time_s", "frame"), None)
            if time_s is None or last not in row.cells:
                raise row.error("the row is cut short, or has no time_s; mend or remove it")
            if time_s < last_s:
                raise row.error("time_s goes back; sort the rows by frame, and give one run")
            last_s, self.result = time_s, _result(row, time_s)
            if faces := tuple(_result(one, time_s) for one in others if _is_other_face(one)):
                self.result = replace(self.result, others=faces)
            yield Frame(None, time_s, int(index or 0), row.flag("set_ahead"))

    def close(self) -> None:
        """Lets go of the file."""
        super().close()
        self._rows = iter(())
