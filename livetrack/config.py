"""Every setting, with its default, its range and its meaning. config.yaml is printed from here."""

import re
from dataclasses import dataclass, fields
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from livetrack.config_section import Section
from livetrack.errors import ConfigError

MatcherName: TypeAlias = Literal["cells", "hu", "histogram"]
Backend: TypeAlias = Literal["auto", "v4l2", "msmf", "dshow", "avfoundation"]
Share: TypeAlias = Annotated[float, Meta(ge=0, le=1)]
Seconds: TypeAlias = Annotated[float, Meta(gt=0, le=3600)]
Degrees: TypeAlias = Annotated[float, Meta(gt=0, le=90)]
Direction: TypeAlias = Annotated[float, Meta(ge=-90, le=90)]
Pixels: TypeAlias = Annotated[int, Meta(ge=16, le=8192)]
Count: TypeAlias = Annotated[int, Meta(ge=1, le=1000)]
Rate: TypeAlias = Annotated[float, Meta(ge=0.1, le=1000)]
Box: TypeAlias = tuple[Share, Share, Share, Share]
Seat: TypeAlias = Literal["auto", "left", "right"] | Box
Rotation: TypeAlias = Literal[0, 90, 180, 270]


@dataclass(frozen=True)
class DetectionConfig(Section):
    """Finding a pair of eyes."""

    matcher: Annotated[MatcherName, "cells, or the paper's own hu and histogram"] = "cells"
    min_eye_distance_px: Annotated[Pixels, "smallest face sought; larger is quicker"] = 28
    find_confidence: Annotated[Share, "needed to accept a face from a search"] = 0.98
    keep_confidence: Annotated[Share, "needed to keep following it"] = 0.5
    models: Annotated[str | None, "a folder from `livetrack train`; null for the shipped"] = None

    _ordered = (("keep_confidence", "find_confidence"),)

    def _from_text(self, name: str, text: str) -> object:
        return text if name == "models" else super()._from_text(name, text)


@dataclass(frozen=True)
class TrackingConfig(Section):
    """Following faces, and choosing the subject."""

    smoothing: Annotated[bool, "steady the reported points; false gives raw values"] = True
    search_interval_s: Annotated[Seconds, "between searches, from 1 s after a loss"] = 0.2
    wait_for_subject_s: Annotated[Seconds, "how long a lost subject is waited for"] = 10.0
    seat: Annotated[Seat, "auto, left, right, or x,y,width,height in shares of the image"] = "auto"
    max_faces: Annotated[int, Meta(ge=1, le=16), "how many faces are reported, up to 16"] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.seat, tuple):
            x, y, width, height = self.seat
            # The slack lets thirds be typed as 0.67 and 0.34.
            if not (width and height and max(x, y) < 1 and max(x + width, y + height) < 1.02):
                raise ConfigError(
                    f"tracking.seat {self.seat} is empty or reaches outside the image; "
                    "give x, y, width and height, such as 0.5,0,0.5,1"
                )

    def _from_text(self, name: str, text: str) -> object:
        if name == "seat" and len(shares := re.findall(r"[^\s,;()\[\]]+", text)) > 1:
            return [float(share) for share in shares]
        return super()._from_text(name, text)


@dataclass(frozen=True)
class EyesConfig(Section):
    """When an eye counts as closed, open or unknown."""

    closed_below: Annotated[Share, "openness at which an eye is closed (80% shut)"] = 0.2
    reopened_above: Annotated[Share, "openness at which it is open again"] = 0.35
    min_visibility: Annotated[Share, "an eye less surely in sight is unknown"] = 0.97
    far_eye_yaw_deg: Annotated[Degrees, "past this turn the far eye is unknown"] = 42.0
    max_yaw_deg: Annotated[Degrees, "past this turn both are"] = 62.0
    max_closed_yaw_deg: Annotated[Degrees, "past this, a shut lid looks like an eye's white"] = 55.0
    max_pitch_deg: Annotated[Degrees, "past this nod both are"] = 40.0

    _ordered = (("closed_below", "reopened_above"),)


@dataclass(frozen=True)
class FigureConfig(Section):
    """The eyelid and corner classes."""

    rule: Annotated[Literal["learned", "signs"], "learned, or the paper's signs"] = "learned"
    min_eyelid_width_px: Annotated[Pixels, "narrowest eye given an eyelid class"] = 28
    min_corner_width_px: Annotated[Pixels, "narrowest eye given a corner class"] = 32
    min_confidence: Annotated[Share, "under this a class is unknown"] = 0.5
    gather_s: Annotated[Seconds, "the sharpest frames, this long in all, decide a class"] = 2.0


@dataclass(frozen=True)
class DriverConfig(Section):
    """The driver monitor's measures and alarms."""

    blink_below: Annotated[Share, "a quick dip under this openness is a blink too"] = 0.68
    long_closure_s: Annotated[Seconds, "a shorter closure is a blink"] = 0.5
    microsleep_s: Annotated[Seconds, "eyes shut this long raise microsleep"] = 1.0
    sleep_s: Annotated[Seconds, "... sleep"] = 3.0
    unresponsive_s: Annotated[Seconds, "... unresponsive"] = 6.0
    bridge_gap_s: Annotated[Seconds, "a blind gap up to this does not end a closure"] = 0.6
    reopen_s: Annotated[Seconds, "eyes surely open this long end a closure; less is a flutter"] = (
        0.2
    )
    bowed_microsleep_s: Annotated[Seconds, "microsleep waits this long on a bowed head"] = 2.0
    unsure_below: Annotated[Share, "... and on eyes whose mean confidence is under this"] = 0.45
    nod_deg: Annotated[Degrees, "a head this far under ahead is bowed"] = 12.0
    nod_lids_below: Annotated[Share, "openness of the lowered lids that make a bow a nod"] = 0.45
    longest_nod_s: Annotated[Seconds, "a head that comes back later has not nodded"] = 10.0
    yawn_above: Annotated[Share, "mouth openness of a yawn"] = 0.45
    yawn_s: Annotated[Seconds, "... held this long"] = 1.6
    yawn_peak_above: Annotated[Share, "... and reaching this; more with a smile"] = 0.58
    longest_yawn_s: Annotated[Seconds, "a mouth open for longer only hangs open"] = 12.0
    covered_yawn_s: Annotated[Seconds, "a hand may cover a yawn's middle this long"] = 4.0
    laugh_above: Annotated[Share, "smile at which shut lids are laughter"] = 0.55
    longest_excuse_s: Annotated[Seconds, "no yawn or laugh excuses eyes shut this long"] = 6.0
    not_visible_s: Annotated[Seconds, "eyes unseen this long raise not_visible"] = 5.0
    perclos_window_s: Annotated[Seconds, "PERCLOS and the blink rate look back this far"] = 60.0
    perclos_min_observed_s: Annotated[Seconds, "no PERCLOS with less observed"] = 30.0
    blink_rate_min_observed_s: Annotated[Seconds, "no blink rate with less observed"] = 10.0
    drowsy_perclos: Annotated[Share, "PERCLOS that raises drowsy"] = 0.15
    alert_perclos: Annotated[Share, "drowsy ends under this, or under the above if lower"] = 0.14
    tiring_perclos: Annotated[Share, "PERCLOS at which the level is tiring"] = 0.08
    signs_window_s: Annotated[Seconds, "microsleeps, nods and yawns are counted this far back"] = (
        120.0
    )
    tiring_microsleeps: Annotated[Count, "this many microsleeps mean tiring"] = 1
    drowsy_microsleeps: Annotated[Count, "... drowsy"] = 3
    tiring_nods: Annotated[Count, "this many nods mean tiring"] = 2
    drowsy_nods: Annotated[Count, "... drowsy"] = 3
    tiring_yawns: Annotated[Count, "this many yawns mean tiring"] = 2
    drowsy_yawns: Annotated[Count, "... drowsy"] = 5
    away_yaw_deg: Annotated[Degrees, "away is this far to a side of ahead"] = 25.0
    away_down_deg: Annotated[Degrees, "... or this far down"] = 20.0
    away_up_deg: Annotated[Degrees, "... or this far up"] = 20.0
    away_margin_deg: Annotated[Degrees, "back on the road is this much nearer"] = 2.0
    min_glance_s: Annotated[Seconds, "a shorter move of the eyes alone is ignored"] = 0.25
    distraction_s: Annotated[Seconds, "one look away this long raises distraction"] = 3.0
    no_return_s: Annotated[Seconds, "still away this long after it raises unresponsive"] = 3.0
    glances_s: Annotated[Seconds, "this much time away raises frequent_glances"] = 10.0
    glances_window_s: Annotated[Seconds, "... within this window"] = 30.0
    glances_clear_s: Annotated[Seconds, "... and this long on the road ends it"] = 2.0
    ahead_yaw_deg: Annotated[Direction | None, "head yaw when facing the road; null learns"] = None
    ahead_pitch_deg: Annotated[Direction | None, "the same for pitch"] = None
    ahead_hold_s: Annotated[Seconds, "the first direction held this long is ahead"] = 1.0
    ahead_mend_s: Annotated[Seconds, "another takes over with more time, and at least this"] = 20.0
    ahead_learn_s: Annotated[Seconds, "with this much time, ahead is learned for good"] = 30.0
    ahead_max_yaw_deg: Annotated[Degrees, "further from the camera is never learned"] = 50.0
    ahead_max_pitch_deg: Annotated[Degrees, "the same for pitch"] = 40.0

    _ordered = (
        ("long_closure_s", "microsleep_s", "sleep_s", "unresponsive_s"),
        ("perclos_min_observed_s", "perclos_window_s"),
        ("blink_rate_min_observed_s", "perclos_window_s"),
        ("glances_s", "glances_window_s"),
        ("away_margin_deg", "away_yaw_deg"),
        ("away_margin_deg", "away_down_deg"),
    )


@dataclass(frozen=True)
class CaptureConfig(Section):
    """Cameras, streams and files."""

    width_px: Annotated[Pixels, "asked of a camera; the eyelid class needs the pixels"] = 1280
    height_px: Annotated[Pixels, "asked of a camera"] = 720
    fps: Annotated[Rate | None, "of files with no times; asked of a camera (null asks 30)"] = None
    format: Annotated[str, Meta(pattern="^[ -~]{4}$"), "four letters, such as YUYV"] = "MJPG"
    backend: Annotated[Backend, "auto, v4l2, msmf, dshow or avfoundation"] = "auto"
    stall_s: Annotated[Seconds, "a live source with no new picture this long is stalled"] = 1.0
    rotate_deg: Annotated[Rotation, "turn each picture clockwise by 0, 90, 180 or 270"] = 0

    @property
    def fps_or_usual(self) -> float:
        """The rate that the user gave, or else that of most webcams."""
        return self.fps or 30.0

    def _from_text(self, name: str, text: str) -> object:
        return text.upper() if name == "format" else super()._from_text(name, text)


@dataclass(frozen=True)
class RecordConfig(Section):
    """Recordings."""

    lossless: Annotated[bool, "PNG frames, which replay exactly; false is JPEG"] = False
    jpeg_quality: Annotated[int, Meta(ge=1, le=100), "from 1 to 100"] = 92


@dataclass(frozen=True)
class WindowConfig(Section):
    """The window and its sound."""

    mirror: Annotated[bool | None, "null mirrors cameras only; data is never mirrored"] = None
    sound: Annotated[bool, "beep while an alarm is raised"] = True


@dataclass(frozen=True)
class Config:
    """All settings. It is checked however it is made: `load_config`, by hand or `replace`."""

    detection: DetectionConfig = DetectionConfig()
    tracking: TrackingConfig = TrackingConfig()
    eyes: EyesConfig = EyesConfig()
    figure: FigureConfig = FigureConfig()
    driver: DriverConfig = DriverConfig()
    capture: CaptureConfig = CaptureConfig()
    record: RecordConfig = RecordConfig()
    window: WindowConfig = WindowConfig()

    def __post_init__(self) -> None:
        for section in fields(self):
            if not isinstance(value := getattr(self, section.name), kind := type(section.default)):
                raise ConfigError(
                    f"{section.name} must be a {kind.__name__}, not a {type(value).__name__}; "
                    f"use load_config({section.name}={{...}})"
                )
