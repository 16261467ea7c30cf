"""The CSV's columns, and the rows that one frame gives."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from livetrack.loop import Step
from livetrack.results import DriverState, Eye, Result

Cell: TypeAlias = int | float | str | None

_WORDS = ("state", "eyelid", "corner", "reason", "alarms", "level", "signs")
_WHOLE = ("frame", "found", "subject", "region", "away", "is_subject", "set_ahead")
_EYE_COLUMNS = (
    *("x", "y", "inner_x", "inner_y", "outer_x", "outer_y", "openness", "state"),
    *("eyelid", "corner", "eyelid_confidence", "corner_confidence"),
)
# New columns go last, so that programs that count them keep working.
COLUMNS = (
    *("frame", "time_s", "found", "confidence"),
    *(f"{side}_{column}" for side in ("left", "right") for column in _EYE_COLUMNS),
    *("reason", "subject", "yaw_deg", "pitch_deg", "roll_deg", "gaze_yaw_deg", "gaze_pitch_deg"),
    *("region_x", "region_y", "region_width", "region_height"),
    *("perclos", "coverage", "blinks_per_minute", "mean_blink_s", "away", "alarms"),
    *("left_gap", "left_confidence", "right_gap", "right_confidence"),
    *("mouth_x", "mouth_y", "mouth_openness", "mouth_smile"),
    *("yawns_per_minute", "level", "signs", "ahead_yaw_deg", "ahead_pitch_deg"),
    *("is_subject", "set_ahead"),
)


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _eye_cells(eye: Eye | None) -> str:
    if eye is None:
        return "," * (len(_EYE_COLUMNS) - 1)
    inner, outer = eye.inner, eye.outer
    return (
        f"{eye.x:.2f},{eye.y:.2f},{inner.x:.2f},{inner.y:.2f},{outer.x:.2f},{outer.y:.2f},"
        f"{_number(eye.openness)},{eye.state!s},{eye.eyelid!s},{eye.corner!s},"
        f"{_number(eye.eyelid_confidence or None)},{_number(eye.corner_confidence or None)}"
    )


def _lid_cells(eye: Eye | None) -> str:
    return f"{_number(eye.gap)},{eye.confidence:.3f}" if eye else ","


def _state_cells(state: DriverState, found: bool) -> tuple[str, str]:
    rates = (state.perclos, state.coverage, state.blinks_per_minute, state.mean_blink_s)
    away = f"{state.away:d}" if found or state.away else ""
    return (
        f"{','.join(map(_number, rates))},{away},{' '.join(state.alarms)}",
        f"{_number(state.yawns_per_minute)},{state.level!s},{' '.join(state.signs)},"
        f"{state.ahead.yaw_deg:.1f},{state.ahead.pitch_deg:.1f}",
    )


def _row(step: Step, result: Result) -> str:
    head, gaze, region, mouth = result.head, result.gaze, result.region, result.mouth
    is_subject = result is step.result
    measures, signs = _state_cells(step.state, result.found) if is_subject else (",,,,,", ",,,,")
    cells = (
        f"{step.frame.index},{result.time_s:.6f},{result.found:d},{result.confidence:.3f}",
        _eye_cells(result.left),
        _eye_cells(result.right),
        f"{result.reason or ''},{result.subject or ''}",
        f"{head.yaw_deg:.1f},{head.pitch_deg:.1f},{head.roll_deg:.1f}" if head else ",,",
        f"{gaze.yaw_deg:.1f},{gaze.pitch_deg:.1f}" if gaze else ",",
        f"{region.x},{region.y},{region.width},{region.height}" if region else ",,,",
        measures,
        _lid_cells(result.left),
        _lid_cells(result.right),
        f"{mouth.x:.2f},{mouth.y:.2f},{mouth.openness:.3f},{mouth.smile:.3f}" if mouth else ",,,",
        signs,
        f"{is_subject:d},{is_subject and step.frame.set_ahead:d}",
    )
    return ",".join(cells)


def csv_rows(step: Step) -> str:
    """The subject's row, then one for each other face. No cell needs quoting."""
    return "\n".join([_row(step, result) for result in (step.result, *step.result.others)])


def _type_of(column: str) -> Callable[[str], Cell]:
    return str if column.endswith(_WORDS) else int if column.startswith(_WHOLE) else float


def as_columns(steps: Iterable[Step]) -> dict[str, list[Cell]]:
    """The same rows, as a list of values for each column."""
    columns: list[list[Cell]] = [[] for _ in COLUMNS]
    types = list(map(_type_of, COLUMNS))
    for step in steps:
        for row in csv_rows(step).split("\n"):
            for column, kind, cell in zip(columns, types, row.split(","), strict=True):
                column.append(kind(cell) if cell else None)
    return dict(zip(COLUMNS, columns, strict=True))
