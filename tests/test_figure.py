"""The eyelid and corner classes."""

from itertools import groupby

import cv2
import eye_figure
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    DATA,
    RECORDINGS,
    ROOT,
    images_of,
    needs_data,
    noisy,
    track,
)

import livetrack
from livetrack import models
from livetrack.figure import slits
from livetrack.figure.classes import EYELIDS, Evidence, FigureModel
from livetrack.figure.description import describe_eyes
from livetrack.figure.gathering import Gatherer
from livetrack.figure.sketch import sketch
from livetrack.scoring.folders import read_class_labels
from livetrack.scoring.metrics import balanced_accuracy, first_against_rest


@pytest.fixture(scope="module")
def readings(close):
    result = livetrack.detect(close.image)
    return eye_figure.reading(result.right), eye_figure.reading(result.left)


def gathered(model, images, readings, **settings):
    """The right eye's classes after each frame."""
    gatherer, shown = Gatherer(livetrack.load_config(figure=settings).figure, model), []
    for index, image in enumerate(images):
        gatherer.add(image, *readings, 1 / 30 if index else 0.0)
        shown.append(gatherer.right)
    return shown


def out_of_focus(image, readings):
    return eye_figure.blurred(image, abs(readings[0].inner - readings[0].outer))


class Scripted:
    """A figure model that gives the evidence handed to it, and counts the views that it reads."""

    def __init__(self, model, evidence):
        self.network, self.script, self.reads = model.network, evidence, 0

    def evidence(self, image, axes, rule):
        self.reads += 1
        return self.script[self.reads % len(self.script)]


def test_slits_find_the_orientation_and_height_of_a_drawn_lid():
    y, x = np.indices((slits.PATCH.height_px, slits.PATCH.width_px))
    edge_y = slits.PATCH.anchor.imag - 10 + np.tan(np.radians(9)) * (x - slits.PATCH.anchor.real)
    lid = slits.lid_slits(np.tanh(edge_y - y).astype(np.float32))
    assert lid.orientations_deg[2] == 9
    assert lid.peaks[2] == pytest.approx(0.2, abs=0.01)


def test_a_small_eye_has_no_class(close):
    assert livetrack.detect(close.image).left.eyelid in EYELIDS
    small = livetrack.detect(close.moved(distance_px=45).image).left
    assert (small.eyelid, small.corner, small.eyelid_confidence) == ("unknown", "unknown", 0)


def test_a_known_margin_keeps_the_slits_off_a_dark_rim():
    y = np.indices((slits.PATCH.height_px, slits.PATCH.width_px))[0]
    lashes_y, rim_y = slits.PATCH.anchor.imag - 8, slits.PATCH.anchor.imag - 16
    patch = (0.3 * np.tanh(lashes_y - y) - 3 * (abs(y - rim_y + 0.5) < 1.6)).astype(np.float32)
    assert slits.lid_slits(patch).peaks[2] > 0.3
    margin = np.linspace(-0.5, 0.5, 5) - 0.13j
    assert slits.lid_slits(patch, margin).peaks[2] == pytest.approx(0.16, abs=0.02)


def test_a_large_but_blurred_eye_has_no_class(model, close, readings):
    assert gathered(model, [close.image], readings)[0][0] in ("narrow", "clear")
    soft = out_of_focus(close.image, readings)
    assert gathered(model, [soft], readings) == [("unknown", "unknown", 0, 0)]


def test_each_eye_is_classified_by_itself(close, readings):
    half, middle = close.image.copy(), round((close.left + close.right).real / 2)
    half[:, middle:] = out_of_focus(close.image, readings)[:, middle:]
    for result in (livetrack.detect(half), track(noisy(half, 70, 1))[-1]):
        assert result.right.eyelid == livetrack.detect(close.image).right.eyelid
        assert result.left.eyelid == "unknown"


def test_a_mirrored_eye_has_the_same_classes(model, close, readings):
    def mirrored(eye):
        last = close.image.shape[1] - 1
        return eye._replace(inner=last - eye.inner.conjugate(), outer=last - eye.outer.conjugate())

    gatherer = Gatherer(livetrack.Config().figure, model)
    gatherer.add(cv2.flip(close.image, 1), *map(mirrored, readings[::-1]), 0.0)
    right = gathered(model, [close.image], readings)[0]
    assert gatherer.left[:2] == right[:2]
    assert gatherer.left[2:] == pytest.approx(right[2:], abs=0.02)


def test_the_papers_rule_goes_by_two_signs(model, close):
    config = livetrack.load_config(figure={"rule": "signs", "min_confidence": 0})
    figures = describe_eyes(close.image, livetrack.detect(close.image, config), model)
    assert len(figures) == 2
    for one in (figure.parameters for figure in figures.values()):
        first, second = one.eyelid_scores[:2]
        assert one.eyelid == ("single" if first < 0 else "narrow" if second > 0 else "clear")
        first, second = one.corner_scores[:2]
        assert one.corner == ("round" if first < 0 else "sharp" if second > 0 else "down")


def drawn_eyes():
    """Two eyes 50 px wide, of which only the right has a crease."""
    y, x = np.indices((120, 240))
    along = (abs(x - 120) - 55) / 25
    lid_y = 70 - 10 * (1 - along**2)
    shade = np.exp(-(((y - lid_y) / 2) ** 2)) + 0.4 * (x < 120) * np.exp(-((y - lid_y + 6) ** 2))
    iris = (np.hypot(25 * along, y - 66) < 9) & (y > lid_y)
    return (190 - 140 * np.maximum(shade * (abs(along) < 1), iris)).astype(np.uint8)


def test_a_format_1_model_classifies_as_it_did(close, readings):
    old = FigureModel(models.load(ROOT / "tests" / "stored" / "models-1", "figure"))
    corners_px = [(90 + 70j, 40 + 70j), (150 + 70j, 200 + 70j)]
    # What release 0.1.0 gives for this picture.
    released = {
        "learned": ("single", "down", 0.488, 0.603),
        "signs": ("clear", "down", 0.471, 0.717),
    }
    eyes = [
        eye._replace(inner=inner, outer=outer)
        for eye, (inner, outer) in zip(readings, corners_px, strict=True)
    ]
    for rule, classes in released.items():
        gatherer = Gatherer(
            livetrack.load_config(figure={"rule": rule, "min_confidence": 0}).figure, old
        )
        gatherer.add(drawn_eyes(), *eyes, 0.0)
        assert gatherer.right == gatherer.left == pytest.approx(classes, abs=0.002)
    figure = describe_eyes(close.image, livetrack.detect(close.image), old)["right"]
    assert sketch(figure.parameters, old).std() > 20


def test_a_sharper_view_improves_the_answer_and_a_softer_one_leaves_it(model, close, readings):
    soft = [out_of_focus(close.image, readings)] * 150
    shown = gathered(model, [*soft, *[close.image] * 105, *soft * 6], readings)
    assert shown[149][0] == "unknown"
    assert shown[190][0] == gathered(model, [close.image], readings)[0][0]
    assert len(set(shown[254:])) == 1


def test_leaning_in_gives_a_class(close):
    distances_px = [*[50] * 90, *np.linspace(50, close.distance_px, 45), *[close.distance_px] * 60]
    results = track(close.moved(distance_px=distance_px).image for distance_px in distances_px)
    runs = [name for name, _ in groupby(result.right.eyelid for result in results)]
    assert runs == ["unknown", livetrack.detect(close.image).right.eyelid]


def test_a_steady_view_is_seldom_read_and_one_eye_at_a_time(model, close, readings):
    scripted = Scripted(model, [Evidence(np.zeros((2, 3)), 0.01)])
    gatherer, reads = Gatherer(livetrack.Config().figure, scripted), []
    for _ in range(300):
        gatherer.add(close.image, *readings, 1 / 30)
        reads.append(scripted.reads)
    assert np.diff(reads, prepend=0).max() == 1
    assert 8 <= reads[-1] <= 12


def test_a_moving_face_and_a_lowered_lid_are_not_read(model, close, readings):
    scripted = Scripted(model, [Evidence(np.zeros((2, 3)), 0.01)])
    gatherer = Gatherer(livetrack.Config().figure, scripted)
    gatherer.add(close.image, *readings, 0.0)
    for _ in range(15):
        gatherer.add(close.image, *(eye._replace(gap=eye.gap / 3) for eye in readings), 1 / 30)
    for shift in (10, -10) * 15:
        eyes = (eye._replace(inner=eye.inner + shift, outer=eye.outer + shift) for eye in readings)
        gatherer.add(close.image, *eyes, 1 / 30)
    assert scripted.reads == 2


@given(
    st.lists(
        st.tuples(st.lists(st.floats(-6, 6), min_size=6, max_size=6), st.floats(0.005, 0.06)),
        min_size=1,
        max_size=7,
    ),
    st.floats(0, 1),
)
def test_no_class_is_shown_under_the_least_confidence(model, close, readings, views, least):
    scripted = Scripted(model, [Evidence(np.reshape(one, (2, 3)), blur) for one, blur in views])
    for shown in gathered(scripted, [close.image] * 70, readings, min_confidence=least):
        for name, confidence in zip(shown[:2], shown[2:], strict=True):
            assert confidence == 0 if name == "unknown" else least <= confidence <= 1


def test_evidence_that_wavers_about_the_limit_does_not_flicker(model, close, readings):
    # Each eye's views say 0.54 and 0.44 by turns.
    chances = [
        np.log([[one, (1 - one) / 2, (1 - one) / 2]] * 2) for one in (0.54, 0.54, 0.44, 0.44)
    ]
    scripted = Scripted(model, [Evidence(one, 0.01) for one in chances])
    shown = gathered(scripted, [close.image] * 300, readings, gather_s=5)
    assert [name for name, _ in groupby(one[1] for one in shown)] == ["round", "unknown"]


def test_a_first_view_that_the_next_belies_is_never_shown(model, close, readings):
    chances = [[0.1, 0.1, 0.8]] * 2 + [[0.1, 0.8, 0.1]] * 9
    scripted = Scripted(
        model, [Evidence(np.log([one] * 2), 0.01) for one in chances[-1:] + chances]
    )
    gatherer, shown = Gatherer(livetrack.Config().figure, scripted), []
    for _ in range(70):
        gatherer.add(close.image, *readings, 1 / 30)
        shown.append(gatherer.right[0])
    assert [name for name, _ in groupby(shown)] == ["unknown", "narrow"]


def test_views_of_half_shut_eyes_give_way_when_the_eyes_open(model, close, readings):
    scripted = Scripted(model, [Evidence(np.log([[0.9, 0.05, 0.05]] * 2), 0.01)])
    gatherer = Gatherer(livetrack.Config().figure, scripted)
    for gap, eyelid in ((0.07, "single"), (0.14, "clear")):
        for _ in range(120):
            gatherer.add(close.image, *(eye._replace(gap=gap) for eye in readings), 1 / 30)
        assert gatherer.right[0] == gatherer.left[0] == eyelid
        scripted.script = [Evidence(np.log([[0.05, 0.05, 0.9]] * 2), 0.01)]


@needs_data
def test_a_lone_frame_in_the_middle_of_a_blink_is_not_single():
    images = images_of(DATA / "clips" / "long_closure_after_blinks.mp4", 68)
    results = [livetrack.detect(images[index]) for index in (18, 39, 63, 67)]
    assert "single" not in {eye.eyelid for one in results for eye in (one.right, one.left)}


def test_the_class_does_not_change_after_three_seconds():
    results = livetrack.replay(RECORDINGS / "demo.mp4").results[90:]
    eyes = [result.right for result in results if result.found and result.right.state != "unknown"]
    assert len({(eye.eyelid, eye.corner) for eye in eyes}) == 1
    assert eyes[0].eyelid in EYELIDS


def test_a_new_person_gets_a_new_class(close, hopper):
    far = hopper.moved(distance_px=45, size=(960, 540))
    results = track([*noisy(close.image, 80), *noisy(far.image, 30)])
    assert results[79].left.eyelid in EYELIDS
    assert results[-1].left.eyelid == "unknown"


def real_matrices(spoil):
    labels = read_class_labels(DATA / "eyelids-real")
    answers = [eye_figure.right_classes(path, spoil) for path in labels]
    return [eye_figure.matrix_of(part, labels.values(), answers) for part in ("eyelid", "corner")]


# The floors are the project's targets; docs/eye-figure.md has the measurements.
@needs_data
def test_the_classes_of_real_photographs():
    lids, corners = real_matrices(eye_figure.as_it_is)
    assert balanced_accuracy(lids) >= 0.85
    assert balanced_accuracy(first_against_rest(lids)) >= 0.93
    assert balanced_accuracy(corners) >= 0.65
    assert min(one[:, :-1].sum() / one.sum() for one in (lids, corners)) >= 0.75


@needs_data
def test_a_lost_crease_is_seldom_called_single():
    lids = real_matrices(eye_figure.small_jpeg)[0]
    assert balanced_accuracy(lids) >= 0.75
    assert lids[:, :-1].sum() / lids.sum() >= 0.4
    assert lids[1:, 0].sum() / lids[1:].sum() <= 0.1


@needs_data
@pytest.mark.parametrize("name", eye_figure.BEARDED_CLIPS)
def test_a_high_crease_is_clear_and_never_single(name):
    for runs in eye_figure.eyelid_runs(DATA / "clips" / f"{name}.mp4").values():
        assert {eyelid for eyelid, _ in runs} - {"unknown"} == {"clear"}
