"""The CSV's columns, and the rows that one frame gives."""

from livetrack.loop import Step
from livetrack.results import Eye

_EYE_COLUMNS = (
    *("x", "y", "inner_x", "inner_y", "outer_x", "outer_y", "openness", "state"),
    *("eyelid", "corner", "eyelid_confidence", "corner_confidence"),
)
COLUMNS = (
    *("frame", "time_s", "found", "confidence"),
    *(f"{side}_{column}" for side in ("left", "right") for column in _EYE_COLUMNS),
    *("reason", "subject", "yaw_deg", "pitch_deg", "roll_deg", "gaze_yaw_deg", "gaze_pitch_deg"),
    *("region_x", "region_y", "region_width", "region_height"),
    *("perclos", "coverage", "blinks_per_minute", "mean_blink_s", "away", "alarms"),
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


def csv_rows(step: Step) -> str:
    """No cell holds a user's text or a comma, so none needs quoting."""
    result, state = step.result, step.state
    head, gaze, region = result.head, result.gaze, result.region
    cells = (
        f"{step.frame.index},{result.time_s:.6f},{result.found:d},{result.confidence:.3f}",
        _eye_cells(result.left),
        _eye_cells(result.right),
        f"{result.reason or ''},{result.subject or ''}",
        f"{head.yaw_deg:.1f},{head.pitch_deg:.1f},{head.roll_deg:.1f}" if head else ",,",
        f"{gaze.yaw_deg:.1f},{gaze.pitch_deg:.1f}" if gaze else ",",
        f"{region.x},{region.y},{region.width},{region.height}" if region else ",,,",
        *map(_number, (state.perclos, state.coverage, state.blinks_per_minute, state.mean_blink_s)),
        f"{state.away:d}" if result.found or state.away else "",
        " ".join(state.alarms),
    )
    return ",".join(cells)
