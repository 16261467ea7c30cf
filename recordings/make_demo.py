"""Makes demo.mp4 and demo.csv: Eileen Collins's portrait acts out a drive.

Run `python recordings/make_demo.py` with the extra `dev` installed. The captions that go with these
times are in livetrack/cli/demo.py. All points are model-labelled.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np
from make import COLLINS, FPS, HOPPER, along, enlarged, eye_shape, pose, write

from livetrack.images import Array, resample

SIZE, SECONDS, SCALE = (960, 540), 45, 2.5
CORNER = 150 + 14j  # Of the frame, in the enlarged photograph.

# Each track is (time in seconds, value) pairs, joined smoothly.
BLINKS_S = (2.2, 4.4, 5.7, 7.0, 12.4, 15.8, 18.3, 24.9, 33.6, 35.2, 44.2)
LIDS = [(20.2, 0), (20.9, 1), (22.9, 1), (23.4, 0), (26, 0), (27.3, 0.25), (27.7, 1), (31.5, 1),
        (31.65, 0)]  # fmt: skip
IRISES = [(8.9, 0), (9.05, 0.075), (10.8, 0.075), (10.95, 0)]  # In eye distances.
TURN_DEG = [(8.95, 0), (9.4, 24), (10.75, 24), (11.2, 0), (19.8, 0), (21, 5j), (22.8, 5j), (24, 0),
            (28.2, 0), (29.6, -25j), (31.45, -28j), (31.8, 2j), (32.4, 0)]  # fmt: skip
SHIFT_PX = [(0, 0), (3, 5 + 1j), (6, -5 + 2j), (8.9, 0), (9.5, 10), (10.7, 10), (11.3, 0), (13, -6),
            (18, -3 + 1j), (21, -6j), (23, -6j), (25, 2), (28, 4j), (29.6, 22j), (31.45, 26j),
            (31.8, -4j), (33, 0), (38, 4), (42, -4), (45, 0)]  # fmt: skip
ROLL_DEG = [(0, 0), (3, -3), (6, 1.5), (9, -2), (15, -4), (20, -2), (27, -2), (30, 2), (31.5, 2),
            (32, -2), (38, -3), (45, -1)]  # fmt: skip
SMILE = [(18.2, 1), (19.3, 0)]
JAW = [(19.7, 0), (20.7, 0.48), (22.6, 0.54), (23.7, 0)]  # In eye distances.
VISITOR_PX = [(12.2, 1250 + 330j), (13.5, 790 + 320j), (17, 780 + 324j), (18.2, 1250 + 330j)]
SUNGLASSES = [(36.2, -3.4), (36.8, 0), (43, 0), (43.6, -3.4)]  # Above the eyes, in eye distances.

RIGHT, LEFT = (enlarged(eye[-1], SCALE) for eye in COLLINS.eyes)
MIDDLE, AXIS = (RIGHT + LEFT) / 2, LEFT - RIGHT
# In the face's own axes, in which the eyes are at -0.5 and 0.5.
LIP_CORNERS, MOUTH_X, HALF_MOUTH, UPPER_LIP, LOWER_LIP = 0.885, 0.015, 0.47, 0.93, 1.1
NECK = 2.0j
HIDDEN = complex(math.nan, math.nan)
VISITOR_SCALE = 0.84
VISITOR_OUTLINE = [
    (262, 24), (236, 27), (218, 42), (196, 51), (181, 65), (175, 85), (160, 98), (151, 120),
    (150, 160), (152, 183), (160, 186), (154, 205), (161, 235), (160, 262), (170, 283), (200, 298),
    (203, 314), (178, 339), (130, 356), (80, 370), (52, 383), (32, 430), (21, 500), (14, 599),
    (511, 599), (511, 450), (492, 394), (440, 370), (385, 350), (350, 330), (330, 312), (349, 298),
    (361, 275), (364, 245), (376, 200), (369, 178), (371, 130), (367, 93), (355, 87), (346, 66),
    (326, 50), (301, 41), (286, 28),
]  # fmt: skip


def face_axes(shape: tuple[int, ...], corner: complex = 0j) -> Array:
    """Where each pixel lies in the face's own axes."""
    y, x = np.indices(shape[:2], np.float32)
    return (x + 1j * y + np.complex64(corner - MIDDLE)) / np.complex64(AXIS)


def sampled(photo: Array, points: Array) -> Array:
    """The photograph's colours at points of the face's axes."""
    pixels = points * AXIS + MIDDLE
    return resample(photo, pixels.real, pixels.imag)


def ramp(values: Array, start: float, end: float) -> Array:
    """Rises smoothly from 0 at the start to 1 at the end."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def mixed(under: Array, over: Array | tuple[float, ...], share: Array) -> Array:
    """One picture or colour laid over another."""
    return under + (np.asarray(over, np.float32) - under) * share[..., None]


def with_mouth(photo: Array, smile: float, jaw: float) -> Array:
    """The photograph's smile relaxed, and its jaw dropped by so many eye distances."""
    if smile == 1:
        return photo
    box = np.s_[280:640, 380:740]
    at = face_axes(photo[box].shape, 380 + 280j)
    x, y, calm = at.real - MOUTH_X, at.imag, 1 - smile
    near = np.exp(-((x / 0.62) ** 4)) * ramp(y, 0.4, 0.85) * ramp(y, 2.1 + jaw, 1.2 + jaw)
    source_x = x * (1 + (0.34 * calm - 0.1 * jaw) * near)
    arch = np.maximum(1 - (source_x / HALF_MOUTH) ** 2, 0)
    upper = LIP_CORNERS + (UPPER_LIP - LIP_CORNERS) * arch
    lower = LIP_CORNERS + (LOWER_LIP - LIP_CORNERS) * arch
    cheeks = np.exp(-((source_x / 0.75) ** 4))
    parting = upper + (calm * (0.14 - 0.075 * arch) + 0.22 * jaw) * cheeks
    opening = (lower - upper) * smile + 0.012 * arch + jaw * np.sqrt(arch)
    top = parting - 0.34 * jaw * np.sqrt(arch)
    bottom = top + opening
    chin = (0.8 * jaw - 0.05 * calm) * np.exp(-((x / 0.9) ** 4)) * ramp(y, 3.1, 1.85 + jaw)
    above = y - (top - upper) * np.clip((y - 0.6) / (top - 0.6), 0, 1)
    below = y - (bottom - lower) - (chin - bottom + lower) * ramp(y - bottom, 0.08, 0.6)
    source_y = np.where(y < (top + bottom) / 2, above, below)
    drawn = sampled(photo, source_x + MOUTH_X + 1j * source_y).astype(np.float32)
    # The folds of the smile go with it.
    folds = np.exp(-(((abs(x) - 0.33 - 0.28 * (y - 0.55)) / 0.15) ** 4) - ((y - 0.8) / 0.36) ** 4)
    smooth = cv2.GaussianBlur(cv2.dilate(drawn, np.ones((3, 3))), (0, 0), 7)
    drawn = mixed(
        drawn, smooth, 0.9 * calm * folds * ramp(abs(source_x + 2j * (y - parting)), 0.42, 0.56)
    )
    teeth = np.minimum((lower - upper) * (0.6 + 0.4 * smile), 0.45 * opening + 0.2 * smile)
    tongue = ramp((x / 0.27) ** 2 + ((y - bottom) / (0.45 * jaw + 0.01)) ** 2, 1.2, 0.2)
    throat = mixed(np.array([22, 18, 48], np.float32), (92, 90, 165), tongue)
    inside = ramp(y - top - teeth, -0.012, 0.012) * ramp(y - bottom, 0.012, -0.012)
    drawn = mixed(drawn, throat, inside * ramp(opening, 0, 0.03) * calm)
    # Closed lips meet in a dark line, and the lower one loses its shine.
    is_closed = ramp(opening, 0.08, 0.02) * calm * np.sqrt(arch)
    drawn = mixed(
        drawn, (128, 130, 196), 0.7 * is_closed * np.exp(-(((y - top - 0.03) / 0.1) ** 4))
    )
    drawn = mixed(drawn, (52, 56, 110), 0.9 * is_closed * np.exp(-(((y - top) / 0.022) ** 2)))
    photo = photo.copy()
    photo[box] = np.clip(drawn, 0, 255)
    return photo


def with_sunglasses(photo: Array, height: float) -> Array:
    """Dark lenses, so many eye distances below the eyes."""
    box = np.s_[:330, 400:730]
    at = face_axes(photo[box].shape, 400) - 1j * height
    x, y = abs(at.real), at.imag
    lens = (abs(x - 0.54) / 0.45) ** 3 + (abs(y - 0.04) / np.where(y < 0.04, 0.27, 0.36)) ** 2.6
    sheen = 26 + 34 * ramp(y + 0.3 * at.real % 0.32, 0.3, -0.3)
    drawn = mixed(
        photo[box].astype(np.float32), (16, 16, 18), ramp(abs(y + 0.1), 0.045, 0.03) * (x < 1.1)
    )
    drawn = mixed(drawn, (16, 16, 18), ramp(lens, 1.03, 0.95))
    drawn = mixed(drawn, sheen[..., None] * (1.15, 1, 0.9), ramp(lens, 0.76, 0.68))
    photo = photo.copy()
    photo[box] = drawn
    return photo


class Head:
    """Turns the head on a made-up relief. What is around it stretches to follow."""

    STEP_PX = 6

    def __init__(self) -> None:
        y, x = np.mgrid[: SIZE[1] : self.STEP_PX, : SIZE[0] : self.STEP_PX] + (self.STEP_PX - 1) / 2
        self._grid = ((x + 1j * y + CORNER - MIDDLE) / AXIS).astype(np.complex64)

    @staticmethod
    def motion(at: Array, time_s: float) -> Array:
        """How far each point of the photograph has moved, in the face's axes."""
        x, y, turn = at.real, at.imag, complex(along(TURN_DEG, time_s))
        skull = np.exp(-((abs(x / 1.2) ** 2.6) + abs((y - 0.35) / 1.75) ** 3))
        nose = np.exp(-((x / 0.24) ** 2) - ((y - 0.52) / np.where(y < 0.52, 0.45, 0.24)) ** 2)
        # In a nod, a face that is flatter across keeps its eyes level.
        front = np.exp(-((x / 1.45) ** 4) - ((y - 0.35) / 1.9) ** 4)
        yaw, pitch = math.radians(turn.real), math.radians(turn.imag)
        turned = (0.95 * skull + 0.27 * nose) * math.sin(yaw)
        turned = turned - 1j * (0.6 * front + 0.35 * skull + 0.4 * nose) * math.sin(pitch)
        turned += skull * (x * (math.cos(yaw) - 1) + 1j * (y - 0.3) * (math.cos(pitch) - 1))
        rolled = (at - NECK) * (np.exp(1j * np.radians(along(ROLL_DEG, time_s))) - 1)
        whole = ramp(np.hypot(x / 1.05, (y - 0.1) / 1.25), 3.0, 1.7)
        return turned + whole * (rolled + along(SHIFT_PX, time_s) / AXIS)

    def frame(self, photo: Array, time_s: float) -> Array:
        """The part of the moved photograph that the camera sees."""
        source = self._grid.copy()
        for _ in range(14):  # Half steps, since whole ones swing where the relief is steep.
            source += (self._grid - source - self.motion(source, time_s)) / 2
        parts = (cv2.resize(part.astype(np.float32), SIZE) for part in (source.real, source.imag))
        return sampled(photo, next(parts) + 1j * next(parts))

    def place(self, point: complex, time_s: float) -> complex:
        """Where a point of the photograph is in the frame."""
        return point + self.motion(np.array((point - MIDDLE) / AXIS), time_s) * AXIS - CORNER


def visitor() -> Array:
    """Grace Hopper, cut out: BGRA."""
    photo = HOPPER.load()
    mask = cv2.fillPoly(np.zeros(photo.shape[:2], np.uint8), [np.array(VISITOR_OUTLINE)], 255)
    mask = cv2.GaussianBlur(cv2.erode(mask, np.ones((3, 3))), (0, 0), 1.3)
    return np.dstack((cv2.GaussianBlur(photo, (0, 0), 0.8), mask))


def with_visitor(frame: Array, cutout: Array, eyes_px: complex) -> Array:
    """The frame with the point between the visitor's eyes at this place."""
    shift = eyes_px - VISITOR_SCALE * sum(eye[-1] for eye in HOPPER.eyes) / 2
    if shift.real > SIZE[0]:
        return frame
    matrix = np.array([[VISITOR_SCALE, 0, shift.real], [0, VISITOR_SCALE, shift.imag]])
    placed = cv2.warpAffine(cutout, matrix, SIZE)
    return mixed(frame, placed[..., :3], placed[..., 3] / 255).astype(np.uint8)


def frames(times_s: Array) -> Iterator[tuple[Array, list[complex], float]]:
    """Each picture, with its eye centres and how far the lids are shut."""
    photo = cv2.resize(COLLINS.load(), None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_CUBIC)
    photo, cutout, head = photo[:700], visitor(), Head()
    eyes = [eye_shape(points, SCALE) for points in COLLINS.eyes]

    @lru_cache(maxsize=1)
    def expression(closing: float, irises: float, smile: float, jaw: float) -> tuple[Array, list]:
        picture, posed = pose(photo, eyes, closing, irises)
        return with_mouth(picture, smile, jaw), posed

    for time_s in times_s:
        blink = np.clip(1.6 - min(abs(time_s - at_s) for at_s in BLINKS_S) / 0.08, 0, 1)
        closing = float(max(blink, along(LIDS, time_s)))
        picture, posed = expression(closing, *(along(one, time_s) for one in (IRISES, SMILE, JAW)))
        if SUNGLASSES[0][0] < time_s < SUNGLASSES[-1][0]:
            picture = with_sunglasses(picture, along(SUNGLASSES, time_s))
        frame = with_visitor(head.frame(picture, time_s), cutout, along(VISITOR_PX, time_s))
        is_hidden = along(SUNGLASSES, time_s) > -0.45
        centres = [HIDDEN if is_hidden else head.place(eye.iris, time_s) for eye in posed]
        yield frame, centres, closing


if __name__ == "__main__":
    write("demo", SIZE, frames(np.arange(SECONDS * FPS) / FPS))
