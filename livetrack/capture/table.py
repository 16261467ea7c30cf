"""A saved CSV as a source: it has no pictures, but all that the monitor reads."""

import logging
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain, groupby
from pathlib import Path
from typing import TypeVar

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
_EYE_NUMBERS = {
    side: [f"{side}_{point}{xy}" for point in ("", "inner_", "outer_") for xy in "xy"]
    + [f"{side}_eyelid_confidence", f"{side}_corner_confidence"]
    for side in ("left", "right")
}
_WORDS: dict[type, dict[str, str]] = {
    kind: {str(word): word for word in kind} for kind in (EyeState, Eyelid, Corner, Reason)
}


def is_honoured(setting: str) -> bool:
    """Whether a setting, given as `section.key`, acts without the pictures."""
    return setting.startswith("driver.") or setting in ("eyes.closed_below", "eyes.reopened_above")


def _number(row: Row, column: str) -> float | None:
    """The table is ours, so a comma is always a spreadsheet's decimal mark."""
    if not (text := row.cells.get(column)):
        return None
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    return value if math.isfinite(value) else row.number(column)


def _numbers(row: Row, *columns: str) -> list[float]:
    return [_number(row, column) or 0.0 for column in columns]


def _word(row: Row, column: str, kind: type[Word]) -> Word:
    words = _WORDS[kind]
    text = row.cells.get(column) or "unknown"
    return kind(words.get(text) or row.choice(column, words))


def _eye(row: Row, side: str) -> Eye:
    x, y, inner_x, inner_y, outer_x, outer_y, eyelid_sure, corner_sure = _numbers(
        row, *_EYE_NUMBERS[side]
    )
    openness, confidence = _number(row, f"{side}_openness"), _number(row, f"{side}_confidence")
    if openness is not None and not 0 <= openness <= 1:
        raise row.error(f"{side}_openness is {openness:g}, not 0 to 1; was its decimal mark lost?")
    return Eye(
        *(x, y, Point(inner_x, inner_y), Point(outer_x, outer_y), openness),
        _word(row, f"{side}_state", EyeState),
        _word(row, f"{side}_eyelid", Eyelid),
        _word(row, f"{side}_corner", Corner),
        *(eyelid_sure, corner_sure, _number(row, f"{side}_gap")),
        float(openness is not None) if confidence is None else confidence,
    )


def _result(row: Row) -> Result:
    cells, region = row.cells, None
    if (time_s := _number(row, "time_s")) is None or "subject" not in cells:
        raise row.error("the row is cut short, or has no time_s; mend or remove it")
    if cells.get("region_x"):
        region = Region(
            *map(int, _numbers(row, "region_x", "region_y", "region_width", "region_height"))
        )
    if not row.flag("found"):
        reason = _word(row, "reason", Reason) if cells["reason"] else Reason.NO_FACE
        return Result(time_s, False, reason, region=region)
    confidence, subject, *head = _numbers(
        row, "confidence", "subject", "yaw_deg", "pitch_deg", "roll_deg"
    )
    gaze = mouth = None
    if cells.get("gaze_yaw_deg"):
        gaze = Gaze(*_numbers(row, "gaze_yaw_deg", "gaze_pitch_deg"))
    if cells.get("mouth_openness"):
        mouth = Mouth(*_numbers(row, "mouth_x", "mouth_y", "mouth_openness", "mouth_smile"))
    eyes = _eye(row, "left"), _eye(row, "right")
    return Result(
        time_s,
        True,
        None,
        confidence,
        int(subject) or None,
        *eyes,
        Head(*head),
        gaze,
        region,
        mouth,
    )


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
        for _, (row, *others) in frames:
            result = _result(row)
            if result.time_s < last_s:
                raise row.error("time_s goes back; sort the rows by frame, and give one run")
            last_s = result.time_s
            # A row that is only repeated is no other face.
            others = [
                one for one in others if one.cells.get("is_subject") and not one.flag("is_subject")
            ]
            self.result = replace(result, others=tuple(map(_result, others))) if others else result
            yield Frame(None, last_s, int(_number(row, "frame") or 0), row.flag("set_ahead"))

    def close(self) -> None:
        """Lets go of the file."""
        super().close()
        self._rows = iter(())
