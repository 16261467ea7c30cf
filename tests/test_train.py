import csv
from importlib.util import find_spec

import numpy as np
import pytest
from support import DATA, assert_refused, cli, needs_data, rows_of

import livetrack

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `train`")


def test_a_folder_without_labels_is_refused(tmp_path):
    assert_refused(cli("train", tmp_path, "--out", tmp_path / "out"), "labels.csv")
    assert not (tmp_path / "out").exists()


def test_an_exported_network_computes_what_was_fitted():
    from livetrack.network import Network
    from livetrack.training.fitting import Recipe, fit, square_blocks
    from livetrack.training.samples import Samples

    inputs, samples = (
        np.random.default_rng(0).normal(0, 1, (8000, 96)).astype(np.float32),
        Samples(),
    )
    samples.add(inputs, np.column_stack((inputs[:, 0] > 0, 0.1 * inputs[:, 50])))
    recipe = Recipe("toy", ("sign_logit", "length"), square_blocks(2, 4, 2, 2), 8, (16,), 15, {})
    outputs = Network(fit(recipe, samples, seed=0))(inputs)
    assert np.mean((outputs[:, 0] > 0) == (inputs[:, 0] > 0)) > 0.95
    assert np.abs(outputs[:, 1] - 0.1 * inputs[:, 50]).mean() < 0.02


@needs_data
def test_a_small_run_is_seeded_and_gives_models_that_load(tmp_path, collins):
    faces = tmp_path / "data" / "faces"
    faces.mkdir(parents=True)
    (tmp_path / "data" / "backgrounds").symlink_to(DATA / "backgrounds")
    kept = {row["file"] for row in rows_of(DATA / "faces" / "eyelids.csv")[::8]}
    for name in (*kept, "mesh.npz"):
        (faces / name).symlink_to(DATA / "faces" / name)
    for name in ("labels.csv", "eyelids.csv"):
        rows = [row for row in rows_of(DATA / "faces" / name) if row["file"] in kept]
        with (faces / name).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    for out in "ab":
        run = cli("train", tmp_path / "data", "--out", tmp_path / out, "--effort", 0.03)
        assert run.returncode == 0, run.stderr
    assert (tmp_path / "a" / "manifest.json").read_text() == (
        tmp_path / "b" / "manifest.json"
    ).read_text()
    for matcher in ("cells", "hu", "histogram"):
        config = livetrack.load_config(detection={"models": tmp_path / "a", "matcher": matcher})
        assert livetrack.detect(collins.image, config) != livetrack.detect(collins.image)
    assert_refused(cli("train", tmp_path / "data", "--out", tmp_path / "a"), "--overwrite")
