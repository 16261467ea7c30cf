import csv
import json
import shutil
from dataclasses import replace
from importlib.util import find_spec
from itertools import combinations, groupby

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
    assert_refused,
    cli,
    frame_of,
    images_of,
    needs_data,
    noisy,
    rows_of,
    track,
)

import livetrack
from livetrack import models
from livetrack.engine import engine_for
from livetrack.errors import DataError
from livetrack.figure import slits
from livetrack.figure.classes import CORNERS, EYELIDS, OUTPUTS, Evidence, FigureModel
from livetrack.figure.convolutions import ConvolutionalNetwork, contrasts
from livetrack.figure.description import describe_eyes
from livetrack.figure.gathering import Gatherer
from livetrack.figure.sketch import ZOOM, sketch
from livetrack.scoring.folders import read_class_labels
from livetrack.scoring.metrics import balanced_accuracy, first_against_rest

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `train`")


@pytest.fixture(scope="module")
def close():
    return frame_of("demo", 0)


@pytest.fixture(scope="module")
def model():
    return engine_for(livetrack.Config()).figure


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


def test_each_class_has_a_sketch_of_its_own(model, close):
    figures = describe_eyes(close.image, livetrack.detect(close.image), model)
    for part, classes in (("eyelid", EYELIDS), ("corner", CORNERS)):
        parameters = [replace(figures["right"].parameters, **{part: one}) for one in classes]
        for first, second in combinations([sketch(one, model) for one in parameters], 2):
            assert (cv2.absdiff(first, second) > 20).sum() > 300


@given(
    st.sampled_from(list(livetrack.Eyelid)),
    st.lists(st.floats(-8, 8), min_size=8, max_size=8),
    st.floats(0.14, 0.32),
)
def test_a_sketch_has_its_lashes_at_the_peaks_and_no_blot(model, close, eyelid, scores, peak):
    parameters = describe_eyes(close.image, livetrack.detect(close.image), model)[
        "right"
    ].parameters
    peaks = tuple(peak * np.array([0.5, 0.9, 1, 0.9, 0.5]))
    changed = replace(parameters, eyelid=eyelid, eyelid_scores=tuple(scores), peaks=peaks)
    # What is dark and thicker than a crease.
    dark = cv2.erode((sketch(changed, model) < 70).astype(np.uint8), np.ones((7, 7), np.uint8))
    top_px = np.flatnonzero(dark.any(axis=1))[0] / ZOOM
    assert top_px == pytest.approx(slits.PATCH.anchor.imag - peak * slits.EYE_WIDTH_PX + 1, abs=2.5)


def test_describe(tmp_path, close, shut):
    cv2.imwrite(str(tmp_path / "a.png"), close.image)
    run = cli(
        "describe", "a.png", "--json", "--sketch", "s.png", "--terrain", "t.jpg", cwd=tmp_path
    )
    right = json.loads(run.stdout)["right"]
    assert right["eyelid"] == livetrack.detect(close.image).right.eyelid
    assert len(right["peaks"]) == len(right["orientations_deg"]) == 5
    assert all(cv2.imread(str(tmp_path / name)).std() > 20 for name in ("s.png", "t.jpg"))
    assert right["eyelid"] in cli("describe", "a.png", cwd=tmp_path).stdout
    cv2.imwrite(str(tmp_path / "shut.png"), shut.image)
    assert_refused(cli("describe", "shut.png", cwd=tmp_path), "no open eye")


def test_describe_goes_through_a_folder_and_past_bad_pictures(tmp_path, close):
    (tmp_path / "in").mkdir()
    for name in ("in/10.png", "in/2.PNG", "=é.png"):
        (tmp_path / name).write_bytes(cv2.imencode(".png", close.image)[1])
    (tmp_path / "in" / "3.jpg").write_text("no picture")
    (tmp_path / "in" / "notes.txt").write_text("not looked at")
    options = ("--csv", "t.csv", "--json", "--sketch", "s.png")
    run = cli("describe", "in", "=é.png", *options, cwd=tmp_path)
    assert run.returncode == 1
    assert "3.jpg is not a picture" in run.stderr
    assert "1 of 4 pictures" in run.stderr
    rows, lines = rows_of(tmp_path / "t.csv"), list(map(json.loads, run.stdout.splitlines()))
    names = [row["file"].replace("\\", "/") for row in rows]
    assert names == [*["in/2.PNG"] * 2, "in/3.jpg", *["in/10.png"] * 2, *["'=é.png"] * 2]
    assert [row["eye"] for row in rows[:3]] == ["right", "left", ""]
    assert [bool(line["error"]) for line in lines] == [False, True, False, False]
    assert (
        rows[1]["eyelid"] == lines[0]["left"]["eyelid"] == livetrack.detect(close.image).left.eyelid
    )
    assert float(rows[1]["peaks_5"]) == lines[0]["left"]["peaks"][4]
    assert cv2.imread(str(tmp_path / "s.png")).std() > 20
    piped = cli("describe", "in/2.PNG", "in/10.png", "--csv", "-", cwd=tmp_path)
    assert (piped.returncode, piped.stderr) == (0, "")
    assert len(list(csv.DictReader(piped.stdout.splitlines()))) == 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("empty",), "holds no pictures"),
        (("missing.png", "--csv", "new.csv"), "cannot read"),
        ((".", "--csv", "old.csv"), "--overwrite"),
        ((".", "--sketch", "a.png", "--overwrite"), "write over the input"),
        (("a.png", "a.png", "--terrain", "t.png"), "one picture"),
        ((*["a.png"] * 101, "--sketch", "s.png"), "at most 100"),
        (("a.png", "--json", "--csv", "-"), "standard output"),
    ],
)
def test_describe_refuses_before_it_writes(tmp_path, arguments, cause):
    (tmp_path / "empty").mkdir()
    for name in ("a.png", "old.csv"):
        (tmp_path / name).write_text("kept")
    assert_refused(cli("describe", *arguments, cwd=tmp_path), cause)
    files = {path.name: path.read_text() for path in tmp_path.glob("*.*")}
    assert files == {"a.png": "kept", "old.csv": "kept"}


@needs_torch
def test_the_exported_network_gives_what_it_was_taught():
    from livetrack.training.figure_fitting import Lessons, Schedule, fit_network
    from livetrack.training.figure_samples import PATCH, Views

    random, count = np.random.default_rng(0), 300
    labels = random.integers(3, size=(count, 2))
    patches = random.integers(100, 140, (count, PATCH.height_px, PATCH.width_px), np.uint8)
    for patch, (lid, corner) in zip(patches, labels, strict=True):
        patch[10 : 11 + 3 * lid, :30] = patch[20:, 50 : 51 + 3 * corner] = 20
    measures = np.outer(5 + labels[:, 0], np.arange(1, len(OUTPUTS) - 5)).astype(np.float32)
    views = Views(patches, measures, *[np.zeros(count, int)] * 3)
    lessons = Lessons(np.full(count, 1 / count), np.eye(3)[labels])
    network = ConvolutionalNetwork(fit_network(views, lessons, Schedule(80, (1, 1)), random))
    outputs = np.array([network(patch) for patch in patches])
    assert np.mean(outputs[:, :6].reshape(-1, 2, 3).argmax(axis=2) == labels) > 0.97
    assert np.abs(outputs[:, 6:] / measures - 1).mean() < 0.04
    assert not contrasts(np.full_like(patches[0], 90)).round(3).any()


@pytest.fixture
def few_faces(tmp_path):
    folder = tmp_path / "any name"
    folder.mkdir()
    kept = {row["file"] for row in rows_of(DATA / "faces" / "eyelids.csv")[::8]}
    for name in (*kept, "mesh.npz"):
        shutil.copy(DATA / "faces" / name, folder)
    for name in ("labels.csv", "eyelids.csv"):
        rows = [row for row in rows_of(DATA / "faces" / name) if row["file"] in kept]
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return folder


@needs_data
@needs_torch
def test_training_is_seeded_and_never_reads_a_folder_without_points(few_faces, close):
    from livetrack.training.figure import train_figure

    data = few_faces.parent
    first = train_figure(data, models.SHIPPED, 0.01, np.random.default_rng(0), None)
    (data / "scoring").mkdir()
    (data / "scoring" / "eyelids.csv").write_text("not even a table")
    second = train_figure(data, models.SHIPPED, 0.01, np.random.default_rng(0), None)
    assert all(np.array_equal(first[name], second[name]) for name in first)
    fitted = FigureModel(first)
    figure = describe_eyes(close.image, livetrack.detect(close.image), fitted)["right"]
    assert sketch(figure.parameters, fitted).std() > 10
    table = few_faces / "eyelids.csv"
    table.write_text(table.read_text().replace("single", "unsure"))
    with pytest.raises(DataError, match="single eyelid"):
        train_figure(data, models.SHIPPED, 0.01, np.random.default_rng(0), None)


@needs_data
@needs_torch
@pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra `teacher`")
def test_a_teacher_learns_only_from_the_usable_labels(few_faces, tmp_path):
    from transformers import Dinov2Config, Dinov2Model

    from livetrack.training.figure_eyes import read_eyes
    from livetrack.training.figure_teacher import likenesses, taught_shares

    small = Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)
    Dinov2Model(small).save_pretrained(tmp_path / "teacher")
    eyes = read_eyes(tmp_path)
    alike, usable = likenesses(str(tmp_path / "teacher"), eyes), np.arange(len(eyes)) % 8 > 0
    shares, labels = taught_shares(alike, eyes, usable), np.array([eye.classes for eye in eyes])
    assert np.mean((shares.argmax(axis=2) == labels)[usable[:, None] & (labels >= 0)]) > 0.8
    eyes[0] = replace(eyes[0], classes=(0, 2))
    assert np.array_equal(taught_shares(alike, eyes, usable), shares)
    with pytest.raises(livetrack.LivetrackError, match="cannot load the teacher"):
        likenesses(str(few_faces), eyes)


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
