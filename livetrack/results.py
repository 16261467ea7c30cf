"""The records that the tracker and the monitor give out."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from livetrack.images import Array


class EyeState(StrEnum):
    """`unknown` is an eye that cannot be seen: covered, dark or turned away."""

    OPEN = "open"
    CLOSED = "closed"
    UNKNOWN = "unknown"


class Eyelid(StrEnum):
    """How the crease of the upper lid appears."""

    SINGLE = "single"
    NARROW = "narrow"
    CLEAR = "clear"
    UNKNOWN = "unknown"


class Corner(StrEnum):
    """How the inner corner appears."""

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
    """What the monitor reports."""

    BLINK = "blink"
    LONG_CLOSURE = "long_closure"
    MICROSLEEP = "microsleep"
    SLEEP = "sleep"
    UNRESPONSIVE = "unresponsive"
    DISTRACTION = "distraction"
    FREQUENT_GLANCES = "frequent_glances"
    DROWSY = "drowsy"
    NOT_VISIBLE = "not_visible"
    YAWN = "yawn"
    NOD = "nod"
    GLANCE = "glance"

    @property
    def is_alarm(self) -> bool:
        """Whether this type is raised and later ended. The others come once, when over."""
        return self not in ("blink", "long_closure", "yawn", "nod", "glance")


class Direction(StrEnum):
    """Where a glance went. Left is the driver's own."""

    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"


class Level(StrEnum):
    """How drowsy the driver seems. It is no sleepiness scale."""

    UNKNOWN = "unknown"
    ALERT = "alert"
    TIRING = "tiring"
    DROWSY = "drowsy"


class Sign(StrEnum):
    """What speaks for drowsiness."""

    PERCLOS = "perclos"
    MICROSLEEPS = "microsleeps"
    NODS = "nods"
    YAWNS = "yawns"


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
    """A box, in pixels of the image."""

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
    gap: float | None = None  # Between the lids, in eye distances, before any personal scale.
    confidence: float = 1.0  # The chance that `state` is right. The tracker gives 0 for `unknown`.


@dataclass(frozen=True, slots=True)
class Mouth:
    """`x` and `y` lie between the lips. `openness` is 0 when shut and about 1 in a full yawn."""

    x: float
    y: float
    openness: float
    smile: float = 0.0  # From 0 to 1.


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
    mouth: Mouth | None = None
    others: tuple["Result", ...] = ()  # The other reported faces.


@dataclass(frozen=True, slots=True)
class Event:
    """`start_s` is the onset and `time_s` when it was issued. A raised alarm has no end yet."""

    type: EventType
    start_s: float
    end_s: float | None
    time_s: float
    direction: Direction | None = None  # Of a glance.

    @property
    def is_alarm(self) -> bool:
        """Whether its type is raised and later ended."""
        return self.type.is_alarm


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
    yawns_per_minute: float | None = None
    level: Level = Level.UNKNOWN
    signs: tuple[Sign, ...] = ()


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
