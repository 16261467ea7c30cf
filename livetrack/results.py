"""The records that the tracker and the monitor give out."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from livetrack.images import Array


class EyeState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    UNKNOWN = "unknown"


class Eyelid(StrEnum):
    SINGLE = "single"
    NARROW = "narrow"
    CLEAR = "clear"
    UNKNOWN = "unknown"


class Corner(StrEnum):
    SHARP = "sharp"
    DOWN = "down"
    ROUND = "round"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    """Why no eyes were found."""

    NO_FACE = "no_face"
    TURNED_AWAY = "turned_away"
    TOO_DARK = "too_dark"
    NO_CONTRAST = "no_contrast"
    NO_SIGNAL = "no_signal"


class EventType(StrEnum):
    BLINK = "blink"
    LONG_CLOSURE = "long_closure"
    MICROSLEEP = "microsleep"
    SLEEP = "sleep"
    UNRESPONSIVE = "unresponsive"
    DISTRACTION = "distraction"
    FREQUENT_GLANCES = "frequent_glances"
    DROWSY = "drowsy"
    NOT_VISIBLE = "not_visible"


@dataclass(frozen=True, slots=True)
class Point:
    """Pixels of the image; (0, 0) is the centre of its first pixel. Unpacks as `x, y`."""

    x: float
    y: float

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y))

    def __getitem__(self, index: int) -> float:
        return (self.x, self.y)[index]

    def __len__(self) -> int:
        return 2


@dataclass(frozen=True, slots=True)
class Region:
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Head:
    """Yaw is positive towards the image's right, pitch upwards, and roll clockwise."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float


@dataclass(frozen=True, slots=True)
class Gaze:
    """The coarse line of sight, head and eyes together. Zero is straight at the camera."""

    yaw_deg: float
    pitch_deg: float


@dataclass(frozen=True, slots=True)
class Eye:
    """`x` and `y` are the iris centre, or the middle of the lid line when the eye is shut."""

    x: float
    y: float
    inner: Point
    outer: Point
    openness: float | None
    state: EyeState
    eyelid: Eyelid = Eyelid.UNKNOWN
    corner: Corner = Corner.UNKNOWN
    eyelid_confidence: float = 0.0
    corner_confidence: float = 0.0


@dataclass(frozen=True, slots=True)
class Result:
    """One frame. Left is the person's own left, which is the image's right."""

    time_s: float
    found: bool
    reason: Reason | None = None
    confidence: float = 0.0
    subject: int | None = None
    left: Eye | None = None
    right: Eye | None = None
    head: Head | None = None
    gaze: Gaze | None = None
    region: Region | None = None


@dataclass(frozen=True, slots=True)
class Event:
    """`start_s` is the onset and `time_s` when it was issued. A raised alarm has no end yet."""

    type: EventType
    start_s: float
    end_s: float | None
    time_s: float


@dataclass(frozen=True, slots=True)
class DriverState:
    """`perclos` and `coverage` are shares from 0 to 1. What is not known is None."""

    perclos: float | None = None
    coverage: float = 0.0
    blinks_per_minute: float | None = None
    mean_blink_s: float | None = None
    away: bool = False
    alarms: tuple[EventType, ...] = ()
    ahead: Gaze = Gaze(0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Frame:
    """`image` is None while a live source is stalled."""

    image: Array | None
    time_s: float
    index: int
    # The user pressed the key for "this is the road" just before this frame.
    set_ahead: bool = False
    # The user pressed the key for "follow the next face" just before this frame.
    next_face: bool = False
