import csv
import shutil
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from support import DATA, RECORDINGS, assert_refused, cli, needs_data, rows_of, truth_of

import livetrack
from livetrack.detection.networks import PatchNetwork
from livetrack.detection.patches import Patch

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `train`")


def test_a_folder_without_labels_is_refused(tmp_path):
    assert_refused(cli("train", tmp_path, "--out", tmp_path / "out"), "labels.csv")
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def toy():
    """Ten named outputs on pairs of rows; one is the partner's input."""
    from livetrack.training.recipes import Recipe
    from livetrack.training.samples import INPUT_STEP, Samples

    inputs = (
        np.random.default_rng(0).normal(0, 30, (6000, 12 * 3 * 3)).clip(-127, 127).astype(np.int8)
    )
    values = inputs * np.float32(INPUT_STEP)
    targets = {f"length_{index}": 0.1 * values[:, 9 * index] for index in range(8)}
    targets["sign_logit"] = (values[:, 4] > 0).astype(np.float32)
    targets["partner"] = 0.1 * values[:, 8].reshape(-1, 2)[:, ::-1].ravel()
    patch, outputs = Patch(11, 12, 4.0, 5 + 5j), dict.fromkeys(targets, 1.0)
    recipe = Recipe("toy", patch, outputs, 2, 1, 24, (32,), 30, group_codes=32, paired_width=32)
    return recipe, Samples(inputs, targets), values


def test_an_exported_network_computes_what_was_fitted_and_names_it(toy):
    from livetrack.training.fitting import fit

    recipe, samples, values = toy
    network = PatchNetwork(fit(recipe, samples, seed=0))
    outputs = dict(zip(network.outputs, network.network(values).T, strict=True))
    assert network.patch == recipe.patch
    assert np.mean((outputs["sign_logit"] > 0) == samples.targets["sign_logit"]) > 0.95
    for name in ("length_7", "partner"):
        assert np.abs(outputs[name] - samples.targets[name]).mean() < 0.02


def test_a_stopped_fit_resumes_to_the_same_end(toy, tmp_path, monkeypatch):
    from livetrack.training import fitting

    recipe, samples = replace(toy[0], epochs=1), toy[1]
    whole = fitting.fit(recipe, samples, 0)
    monkeypatch.setattr(fitting, "_STEPS_BETWEEN_SAVES", 50)
    with monkeypatch.context() as stopping:
        stopping.setattr(fitting, "tqdm", lambda steps, *_, **__: steps[:70])
        stopped = fitting.fit(recipe, samples, 0, tmp_path / "toy.pt")
    resumed = fitting.fit(recipe, samples, 0, tmp_path / "toy.pt")
    assert not np.array_equal(stopped["weights0"], whole["weights0"])
    assert all(np.array_equal(resumed[name], whole[name]) for name in whole)


@needs_data
def test_a_small_run_gives_models_that_find_eyes(tmp_path, collins):
    data, out = tmp_path / "data", tmp_path / "out"
    (folder := data / "any name").mkdir(parents=True)
    (data / "backgrounds").symlink_to(DATA / "backgrounds")
    classed = {row["file"] for row in rows_of(DATA / "faces" / "eyelids.csv")[::8]}
    kept = classed | {row["file"] for row in rows_of(DATA / "faces" / "labels.csv")[::9]}
    for name in (*kept, "mesh.npz"):
        (folder / name).symlink_to(DATA / "faces" / name)
    for name, files in (("labels.csv", kept), ("eyelids.csv", classed)):
        rows = [row for row in rows_of(DATA / "faces" / name) if row["file"] in files]
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    run = cli("train", data, "--out", out, "--effort", 0.05)
    assert run.returncode == 0, run.stderr

    config = livetrack.load_config(detection={"models": out, "find_confidence": 0.8})
    results = livetrack.replay(RECORDINGS / "closures.mp4", config).results
    errors = [shot.error(one) for shot, one in zip(truth_of("closures"), results, strict=True)]
    assert np.median(errors) < 0.12
    assert results != livetrack.replay(RECORDINGS / "closures.mp4").results

    # A part that is refitted alone, from samples that are drawn anew, comes out the same.
    manifest = (out / "manifest.json").read_text()
    shutil.rmtree(out / "samples")
    assert_refused(cli("train", data, "--out", out), "--overwrite")
    run = cli("train", data, "--out", out, "--effort", 0.05, "--only", "mouth", "--overwrite")
    assert run.returncode == 0, run.stderr
    assert (out / "manifest.json").read_text() == manifest
