import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livetrack.detection import terrain
from livetrack.detection.descriptors import HU_LABELS, hu_descriptor, region_moments, sample_patches
from livetrack.detection.label_matcher import contrast_of, label_and_pits
from livetrack.detection.patches import Pair, Patch
from livetrack.detection.terrain import Label

SURFACES = {
    Label.FLAT: lambda u, v: 0 * u,
    Label.PEAK: lambda u, v: -(u**2) - 2 * v**2,
    Label.PIT: lambda u, v: u**2 + 2 * v**2,
    Label.RIDGE: lambda u, v: -(u**2) + v,
    Label.RAVINE: lambda u, v: u**2 + v,
    Label.RIDGE_SADDLE: lambda u, v: -2 * u**2 + v**2,
    Label.RAVINE_SADDLE: lambda u, v: 2 * u**2 - v**2,
    Label.CONVEX_HILL: lambda u, v: 9 * u - u**2,
    Label.CONCAVE_HILL: lambda u, v: 9 * u + u**2,
    Label.CONVEX_SADDLE_HILL: lambda u, v: 9 * u - 2 * u**2 + v**2,
    Label.CONCAVE_SADDLE_HILL: lambda u, v: 9 * u + 2 * u**2 - v**2,
    Label.SLOPE_HILL: lambda u, v: 3 * u + v,
}
Y, X = np.mgrid[-10:11, -10:11].astype(np.float32)


@pytest.mark.parametrize("label", Label)
@given(angle=st.floats(0, 6.28), radius_px=st.integers(1, 3))
def test_an_analytic_surface_gets_its_label_at_any_angle(label, angle, radius_px):
    u, v = X * np.cos(angle) + Y * np.sin(angle), Y * np.cos(angle) - X * np.sin(angle)
    layers = terrain.survey(SURFACES[label](u, v).astype(np.float32), 1.0, radius_px)
    assert terrain.labels(layers, 0.05, 0.05)[0, 10 - radius_px, 10 - radius_px] == label


@given(
    x=st.floats(-3, 3), y=st.floats(-3, 3), twist=st.floats(-1, 1), cell_px=st.sampled_from([1, 3])
)
def test_a_pit_is_placed_between_pixels(x, y, twist, cell_px):
    bowl = (X - x) ** 2 + 2 * (Y - y) ** 2 + twist * (X - x) * (Y - y)
    points, _ = terrain.pits(terrain.survey(bowl, 0.7, cell_px=cell_px), 0.1)
    assert len(points)
    assert np.allclose(points, complex(10 + x, 10 + y), atol=0.01)


def test_the_layers_are_the_derivatives():
    layers = terrain.survey(2 * X - 3 * Y + 2 * X**2 + 4 * X * Y - Y**2, 1.0, 2)
    assert np.allclose(layers[:, 0, 8, 8], [2, -3, 3, 4, 6, -4], atol=1e-3)


def right_eye_patch(shot):
    view = Patch(80, 60, 28.0, 39.5 + 29.5j)
    region = view.cut(shot.image, [Pair(shot.right, shot.left).axes()], 4)
    _, labels, _ = label_and_pits(region, contrast_of(region))
    return sample_patches(labels, view.anchor + np.array([-14, 14j]), np.array([28, 28]))


def test_the_hu_moments_are_opencvs(collins):
    patch = right_eye_patch(collins)[:1]
    for label, ours in zip(HU_LABELS, region_moments(patch)[0][0], strict=True):
        region = (patch.reshape(12, 18) == label).astype(np.uint8)
        assert np.allclose(ours, cv2.HuMoments(cv2.moments(region)).ravel(), rtol=0.01, atol=1e-5)


@pytest.mark.parametrize("change", ["roll", "larger", "smaller", "dim", "gamma"])
def test_the_hu_descriptor_holds_under_rotation_scale_and_light(collins, change):
    changed = {
        "roll": collins.moved(roll_deg=30),
        "larger": collins.moved(distance_px=140),
        "smaller": collins.moved(distance_px=55),
        "dim": collins._replace(image=collins.image // 3 + 20),
        "gamma": collins._replace(image=(255 * (collins.image / 255) ** 1.4).astype(np.uint8)),
    }[change]
    eye, nose = hu_descriptor(right_eye_patch(collins))
    same_eye, _ = hu_descriptor(right_eye_patch(changed))
    for part in (np.s_[:35], np.s_[35:]):
        assert np.linalg.norm((same_eye - eye)[part]) < 0.6 * np.linalg.norm((nose - eye)[part])
