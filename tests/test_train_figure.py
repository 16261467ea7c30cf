import csv
import shutil
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from support import (
    DATA,
    needs_data,
    rows_of,
)

import livetrack
from livetrack.errors import DataError
from livetrack.figure.classes import OUTPUTS, FigureModel
from livetrack.figure.convolutions import ConvolutionalNetwork, contrasts
from livetrack.figure.description import describe_eyes
from livetrack.figure.sketch import sketch

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `train`")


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
def test_training_is_seeded_and_never_reads_a_folder_without_points(few_faces, close):
    from livetrack.training.figure import train_figure

    data = few_faces.parent
    first = train_figure(data, 0.01, np.random.default_rng(0), None)
    (data / "scoring").mkdir()
    (data / "scoring" / "eyelids.csv").write_text("not even a table")
    second = train_figure(data, 0.01, np.random.default_rng(0), None)
    assert all(np.array_equal(first[name], second[name]) for name in first)
    fitted = FigureModel(first)
    figure = describe_eyes(close.image, livetrack.detect(close.image), fitted)["right"]
    assert sketch(figure.parameters, fitted).std() > 10
    table = few_faces / "eyelids.csv"
    table.write_text(table.read_text().replace("single", "unsure"))
    with pytest.raises(DataError, match="single eyelid"):
        train_figure(data, 0.01, np.random.default_rng(0), None)


@needs_data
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
