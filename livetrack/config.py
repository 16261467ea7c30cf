"""Every setting, with its default, its range and its meaning. config.yaml is printed from here."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

MatcherName: TypeAlias = Literal["cells", "hu", "histogram"]
Backend: TypeAlias = Literal["auto", "v4l2", "msmf", "dshow", "avfoundation"]
Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Seconds: TypeAlias = Annotated[float, Meta(gt=0, le=3600)]
Degrees: TypeAlias = Annotated[float, Meta(gt=0, le=90)]
Direction: TypeAlias = Annotated[float, Meta(ge=-90, le=90)]
Pixels: TypeAlias = Annotated[int, Meta(ge=16, le=8192)]
Rate: TypeAlias = Annotated[float, Meta(ge=0.1, le=1000)]


@dataclass(frozen=True)
class DetectionConfig:
    matcher: Annotated[MatcherName, "cells, or the paper's own hu and histogram"] = "cells"
    min_eye_distance_px: Annotated[Pixels, "smallest face sought; larger is quicker"] = 28
    find_confidence: Annotated[Share, "needed to accept a face from a search"] = 0.98
    keep_confidence: Annotated[Share, "needed to keep following it"] = 0.5
    models: Annotated[str | None, "a folder from `livetrack train`; null for the shipped"] = None


@dataclass(frozen=True)
class TrackingConfig:
    smoothing: Annotated[bool, "steady the reported points; false gives raw values"] = True
    search_interval_s: Annotated[Seconds, "between searches, from 1 s after a loss"] = 0.2
    wait_for_subject_s: Annotated[Seconds, "how long after a loss bystanders are ignored"] = 10.0


@dataclass(frozen=True)
class EyesConfig:
    closed_below: Annotated[Share, "openness at which an eye is closed (80% shut)"] = 0.2
    reopened_above: Annotated[Share, "openness at which it is open again"] = 0.35
    min_visibility: Annotated[Share, "an eye less surely in sight is unknown"] = 0.97
    far_eye_yaw_deg: Annotated[Degrees, "past this turn the far eye is unknown"] = 42.0
    max_yaw_deg: Annotated[Degrees, "past this turn both are"] = 62.0
    max_pitch_deg: Annotated[Degrees, "past this nod both are"] = 40.0


@dataclass(frozen=True)
class FigureConfig:
    rule: Annotated[Literal["learned", "signs"], "learned, or the paper's signs"] = "learned"
    min_eyelid_width_px: Annotated[Pixels, "narrowest eye given an eyelid class"] = 28
    min_corner_width_px: Annotated[Pixels, "narrowest eye given a corner class"] = 32
    min_confidence: Annotated[Share, "under this a class is unknown"] = 0.5
    gather_s: Annotated[Seconds, "good frames are gathered this long, then a class stays"] = 2.0


@dataclass(frozen=True)
class DriverConfig:
    blink_below: Annotated[Share, "a quick dip under this openness is a blink too"] = 0.62
    long_closure_s: Annotated[Seconds, "a shorter closure is a blink"] = 0.5
    microsleep_s: Annotated[Seconds, "eyes shut this long raise microsleep"] = 1.0
    sleep_s: Annotated[Seconds, "... sleep"] = 3.0
    unresponsive_s: Annotated[Seconds, "... unresponsive"] = 6.0
    bridge_gap_s: Annotated[Seconds, "a blind gap up to this does not end a closure"] = 0.6
    not_visible_s: Annotated[Seconds, "eyes unseen this long raise not_visible"] = 5.0
    perclos_window_s: Annotated[Seconds, "PERCLOS and the blink rate look back this far"] = 60.0
    perclos_min_observed_s: Annotated[Seconds, "no PERCLOS with less observed"] = 30.0
    blink_rate_min_observed_s: Annotated[Seconds, "no blink rate with less observed"] = 10.0
    drowsy_perclos: Annotated[Share, "PERCLOS that raises drowsy"] = 0.15
    alert_perclos: Annotated[Share, "drowsy ends under this, or under the above if lower"] = 0.14
    away_yaw_deg: Annotated[Degrees, "away is this far to a side of ahead"] = 25.0
    away_down_deg: Annotated[Degrees, "... or this far down"] = 20.0
    away_margin_deg: Annotated[Degrees, "back on the road is this much nearer"] = 2.0
    min_glance_s: Annotated[Seconds, "a shorter move of the eyes alone is ignored"] = 0.25
    distraction_s: Annotated[Seconds, "one look away this long raises distraction"] = 3.0
    glances_s: Annotated[Seconds, "this much time away raises frequent_glances"] = 10.0
    glances_window_s: Annotated[Seconds, "... within this window"] = 30.0
    glances_clear_s: Annotated[Seconds, "... and this long on the road ends it"] = 2.0
    ahead_yaw_deg: Annotated[Direction | None, "head yaw when facing the road; null learns"] = None
    ahead_pitch_deg: Annotated[Direction | None, "the same for pitch"] = None
    ahead_learn_s: Annotated[Seconds, "time observed before ahead is learned"] = 30.0
    ahead_max_yaw_deg: Annotated[Degrees, "further from the camera is never learned"] = 36.0
    ahead_max_pitch_deg: Annotated[Degrees, "the same for pitch"] = 25.0


@dataclass(frozen=True)
class CaptureConfig:
    width_px: Annotated[Pixels, "asked of a camera; the eyelid class needs the pixels"] = 1280
    height_px: Annotated[Pixels, "asked of a camera"] = 720
    fps: Annotated[Rate, "asked of a camera, and assumed where a file has no times"] = 30.0
    format: Annotated[str, Meta(pattern="^[ -~]{4}$"), "four letters, such as YUYV"] = "MJPG"
    backend: Annotated[Backend, "auto, v4l2, msmf, dshow or avfoundation"] = "auto"
    stall_s: Annotated[Seconds, "a live source with no new picture this long is stalled"] = 1.0


@dataclass(frozen=True)
class RecordConfig:
    lossless: Annotated[bool, "PNG frames, which replay exactly; false is JPEG"] = False
    jpeg_quality: Annotated[int, Meta(ge=1, le=100), "from 1 to 100"] = 92


@dataclass(frozen=True)
class WindowConfig:
    mirror: Annotated[bool | None, "null mirrors cameras only; data is never mirrored"] = None
    sound: Annotated[bool, "beep while an alarm is raised"] = True


@dataclass(frozen=True)
class Config:
    """Make one with `load_config`, which checks it."""

    detection: DetectionConfig = DetectionConfig()
    tracking: TrackingConfig = TrackingConfig()
    eyes: EyesConfig = EyesConfig()
    figure: FigureConfig = FigureConfig()
    driver: DriverConfig = DriverConfig()
    capture: CaptureConfig = CaptureConfig()
    record: RecordConfig = RecordConfig()
    window: WindowConfig = WindowConfig()


# In each chain, a setting may not be larger than the next.
ORDERED_SETTINGS = (
    ("detection", "keep_confidence", "find_confidence"),
    ("eyes", "closed_below", "reopened_above"),
    ("driver", "long_closure_s", "microsleep_s", "sleep_s", "unresponsive_s"),
    ("driver", "perclos_min_observed_s", "perclos_window_s"),
    ("driver", "blink_rate_min_observed_s", "perclos_window_s"),
    ("driver", "glances_s", "glances_window_s"),
    ("driver", "away_margin_deg", "away_yaw_deg"),
    ("driver", "away_margin_deg", "away_down_deg"),
)
