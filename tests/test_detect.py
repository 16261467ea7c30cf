import dataclasses

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import livetrack
from livetrack import detect


@given(st.floats(28, 230), st.floats(-30, 30), st.floats(-60, 60), st.booleans())
def test_finds_eyes_of_any_size_and_roll(collins, hopper, distance_px, roll_deg, shift_px, first):
    shot = (collins if first else hopper).moved(320 + shift_px + 190j, distance_px, roll_deg)
    result = detect(shot.image)
    assert shot.error(result) < 0.08
    assert result.head.roll_deg == pytest.approx(roll_deg, abs=4)


@pytest.mark.parametrize(("gain", "gamma"), [(0.15, 1), (1.25, 1), (1, 0.5), (1, 2.2)])
def test_needs_no_fixed_grey_level(collins, gain, gamma):
    result = detect(cv2.convertScaleAbs(255 * gain * (collins.image / 255) ** gamma))
    assert collins.error(result) < 0.05
    assert result.left.state == result.right.state == "open"


def test_side_light_a_mask_and_the_edge(collins):
    ramp = np.interp(np.arange(640), [280, 360], [1, 0.2])[None, :, None]
    assert collins.error(detect((collins.image * ramp).astype(np.uint8))) < 0.06
    mouth = (collins.left + collins.right) / 2 + 1.1j * collins.distance_px
    assert collins.error(detect(collins.painted(mouth, width=2, height=1.5).image)) < 0.06
    assert collins.error(detect(collins.image[:, : int(collins.left.real + 16)])) < 0.1


def test_left_is_the_persons_own_and_corners_flank_the_iris(collins):
    result = detect(collins.image)
    left, right = result.left, result.right
    assert right.outer.x < right.x < right.inner.x < left.inner.x < left.x < left.outer.x
    with pytest.raises(dataclasses.FrozenInstanceError):
        left.x = 0


def test_a_mirror_gives_opposite_signs(hopper):
    image = hopper.moved(roll_deg=15).image
    result, mirrored = detect(image), detect(image[:, ::-1])
    assert mirrored.head.roll_deg == pytest.approx(-result.head.roll_deg, abs=2)
    assert mirrored.head.yaw_deg == pytest.approx(-result.head.yaw_deg, abs=5)
    assert 639 - mirrored.left.x == pytest.approx(result.right.x, abs=2)


def test_grey_and_colour_agree(collins):
    grey = cv2.cvtColor(collins.image, cv2.COLOR_BGR2GRAY)
    for image in (grey, grey[..., None], np.asfortranarray(grey)):
        assert detect(image).left.x == pytest.approx(detect(collins.image).left.x, abs=0.3)


def test_shut_eyes_are_closed(shut):
    result = detect(shut.image)
    assert result.left.state == result.right.state == "closed"
    assert result.gaze is None


@pytest.mark.parametrize("tone", [(140, 160, 200), (0, 0, 0), (255, 255, 255)])
def test_a_covered_eye_is_unknown(collins, tone):
    result = detect(collins.painted(collins.left, tone=tone).image)
    assert (result.left.state, result.left.openness, result.right.state) == (
        "unknown",
        None,
        "open",
    )
    result = detect(collins.painted(collins.right, tone=tone).image)
    assert (result.left.state, result.right.state) == ("open", "unknown")


def test_says_why_there_are_no_eyes():
    checks = (np.indices((480, 640)) // 20).sum(axis=0) % 2 * 255
    pictures = {"too_dark": checks // 30, "no_contrast": checks * 0 + 130, "no_face": checks}
    for reason, picture in pictures.items():
        result = detect(picture.astype(np.uint8))
        assert (result.found, result.reason, result.left, result.right) == (
            False,
            reason,
            None,
            None,
        )


@pytest.mark.parametrize("matcher", ["cells", "hu", "histogram"])
@given(image=arrays(np.uint8, st.tuples(st.integers(1, 90), st.integers(1, 90))))
def test_any_small_array_is_answered(matcher, image):
    result = detect(image, livetrack.load_config(detection={"matcher": matcher}))
    assert not result.found or result.left.state == result.right.state == "unknown"


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("face.jpg", "NumPy array"),
        (None, "NumPy array"),
        (np.zeros((40, 40), np.float32), "uint8"),
        (np.zeros((40, 40, 4), np.uint8), "shape"),
        (np.zeros((0, 40), np.uint8), "shape"),
        (np.zeros(40, np.uint8), "shape"),
        (np.zeros((10, 9000), np.uint8), "8K"),
    ],
)
def test_a_wrong_array_is_named(image, cause):
    with pytest.raises(livetrack.LivetrackError, match=cause):
        detect(image)


def test_draw_leaves_the_image_alone(collins):
    image = collins.image.copy()
    drawn = livetrack.draw(image, detect(image), livetrack.DriverMonitor().state)
    assert np.array_equal(image, collins.image)
    x, y = round(collins.left.real), round(collins.left.imag)
    assert (
        drawn[y - 3 : y + 4, x - 3 : x + 4, 1] > image[y - 3 : y + 4, x - 3 : x + 4, 1] + 80.0
    ).any()
    tiny = np.zeros((3, 5), np.uint8)
    assert livetrack.draw(tiny, detect(tiny), livetrack.DriverMonitor().state).shape == (3, 5, 3)
