"""A larger open model as a teacher: it carries the labels over to the eyes that have none."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from tqdm import tqdm

from livetrack.detection.patches import Patch
from livetrack.errors import ModelError
from livetrack.images import Array
from livetrack.training.figure_eyes import UNLABELLED, Eye, class_weights
from livetrack.training.workers import chunks

# In whole tokens of DINOv2: the eye, and a closer look at its inner corner.
_EYE, _CORNER = Patch(140, 84, 108.0, 66 + 52j), Patch(84, 84, 150.0, -22 + 48j)
# In cross-validation the tokens of a middle layer told shapes best, and far better than the
# last layer's summary.
_LAYERS = 7
# The ridge and the temperature that gave the least cross-validated log loss.
_RIDGE, _TEMPERATURE = 0.7, 0.2


def load_teacher(name: str) -> Any:
    """The first layers of a DINOv2 model, from a folder or by its name on Hugging Face."""
    try:
        from transformers import AutoModel
    except ImportError as error:
        raise ModelError(
            "a teacher needs the extra `teacher`; run pip install '.[teacher]'"
        ) from error
    advice = "name a DINOv2 model, such as facebook/dinov2-small, or its folder"
    try:
        model = AutoModel.from_pretrained(name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"cannot load the teacher {name} ({cause}); {advice}") from error
    if model.config.model_type != "dinov2":
        raise ModelError(f"the teacher {name} is a {model.config.model_type} model; {advice}")
    model.encoder.layer = model.encoder.layer[:_LAYERS]
    return model.eval()


def _features(model: Any, patch: Patch, eyes: Sequence[Eye]) -> Array:
    patches = np.array([patch.cut(eye.image, [eye.axes]) for eye in eyes], np.float32)
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    patches /= patches.std(axis=(1, 2), keepdims=True) + 1e-3
    with torch.inference_mode():
        pixels = torch.from_numpy(patches)[:, None].expand(-1, 3, -1, -1)
        tokens = model(pixels, output_hidden_states=True).hidden_states[-1][:, 1:]
        return torch.nn.functional.layer_norm(tokens, tokens.shape[2:]).flatten(1).numpy()


def _likenesses(model: Any, patch: Patch, eyes: Sequence[Eye]) -> Array:
    is_labelled = np.array([max(eye.classes) != UNLABELLED for eye in eyes])
    labelled = chunks(list(compress(eyes, is_labelled)), 16)
    others = chunks(np.flatnonzero(~is_labelled).tolist(), 16)
    batches = tqdm(labelled, "teacher: labelled eyes", disable=None)
    known = np.concatenate([_features(model, patch, batch) for batch in batches])
    mean = known.mean(axis=0)
    known -= mean
    alike = np.empty((len(eyes), len(known)), np.float32)
    alike[is_labelled] = known @ known.T
    for rows in tqdm(others, "teacher: other eyes", disable=None):
        alike[rows] = (_features(model, patch, [eyes[row] for row in rows]) - mean) @ known.T
    return np.asarray(alike / alike[is_labelled].diagonal().mean())


def likenesses(name: str, eyes: Sequence[Eye]) -> Array:
    """How alike the teacher finds them, by (eyelid or corner, eye, labelled eye)."""
    model = load_teacher(name)
    whole, close = (_likenesses(model, patch, eyes) for patch in (_EYE, _CORNER))
    return np.array([whole, (whole + close) / 2])


def taught_shares(alike: Array, eyes: Sequence[Eye], usable: Array) -> Array:
    """The chance of each (eye, part, class), by kernel ridge regression on the `usable` eyes."""
    classes = np.array([eye.classes for eye in eyes])
    labelled = np.flatnonzero(classes.max(axis=1) != UNLABELLED)
    shares = []
    for labels, part in zip(classes.T, alike, strict=True):
        columns = usable[labelled] & (labels[labelled] != UNLABELLED)
        rows = labelled[columns]
        kernel = part[rows][:, columns] + np.diag(_RIDGE / class_weights(labels[rows]))
        weights = np.linalg.solve(kernel, np.eye(3)[labels[rows]] - 1 / 3)
        shares.append(softmax(part[:, columns] @ weights / _TEMPERATURE, axis=1))
    return np.stack(shares, axis=1)
