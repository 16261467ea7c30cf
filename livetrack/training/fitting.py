"""Fitting a recipe's network to its samples, with PyTorch."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from livetrack.detection.moments import MOMENTS_PER_CELL
from livetrack.errors import DataError
from livetrack.models import Arrays
from livetrack.training.layers import Model
from livetrack.training.recipes import Recipe
from livetrack.training.samples import INPUT_STEP, Samples

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

_BATCH_ROWS = 1024
# A small set is passed over more often, so that a quick try still learns something.
_LEAST_STEPS, _LEAST_BATCHES = 150, 40
_STEPS_BETWEEN_SAVES = 1000
# Lengths are learned in tenths of an eye distance, which is about their spread.
_LENGTH_UNIT = 0.1
_MATRIX_RATE, _OTHER_RATE, _WEIGHT_DECAY, _MOMENTUM = 0.012, 0.004, 0.05, 0.92
_TUNING_PACE = 0.25
# How sharply cosines become odds, and the lead that a signature needs over other people's.
_COSINE_SCALE, _COSINE_MARGIN = 20.0, 0.1


def _orthogonal(step: torch.Tensor) -> torch.Tensor:
    """The nearest matrix with singular values of about one: the step of Jordan's Muon optimiser.

    PyTorch's own Muon works in bfloat16, which is slow on most processors.
    """
    matrix = step.reshape(len(step), -1)
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = (matrix.T if tall else matrix) / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return (matrix.T if tall else matrix).reshape(step.shape)


def _named_loss(recipe: Recipe, samples: Samples, units: torch.Tensor) -> Loss:
    if missing := [name for name in recipe.outputs if name not in samples.targets]:
        raise DataError(f"no sample has a target for the {recipe.name} network's {missing[0]}")
    targets = torch.from_numpy(np.column_stack([samples.targets[name] for name in recipe.outputs]))
    weights = ~targets.isnan() * torch.tensor(list(recipe.outputs.values()))
    targets, is_logit = targets.nan_to_num() / units, units == 1

    def loss(outputs: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        wanted = targets[rows]
        wrong = functional.binary_cross_entropy_with_logits(outputs, wanted, reduction="none")
        off = functional.smooth_l1_loss(outputs, wanted, reduction="none", beta=0.03)
        return (torch.where(is_logit, wrong, off) * weights[rows]).sum() / len(rows)

    return loss


def _signature_loss(samples: Samples, model: Model) -> Loss:
    """Each person gets a direction, and their signatures are drawn to it."""
    numbers, indices = np.unique(samples.targets["person"], return_inverse=True)
    people = torch.from_numpy(indices)
    model.directions = nn.Parameter(torch.randn(len(numbers), model.last.out_features) / 30)

    def loss(outputs: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        directions = functional.normalize(model.get_parameter("directions"))
        odds = _COSINE_SCALE * functional.normalize(outputs) @ directions.T
        odds[torch.arange(len(rows)), people[rows]] -= _COSINE_SCALE * _COSINE_MARGIN
        return functional.cross_entropy(odds, people[rows])

    return loss


def fit(
    recipe: Recipe,
    samples: Samples,
    seed: int,
    checkpoint: Path | None = None,
    parent: Path | None = None,
) -> Arrays:
    """The fitted arrays. A fit that was stopped goes on from its `checkpoint`, to the same end.

    Given the checkpoint of a finished `parent`, it tunes that network further, more gently. The
    result lies half way between the two, which keeps most of what each is good at.
    """
    if len(samples.inputs) < 4:
        raise DataError(f"too few samples for the {recipe.name} network; add faces, or --effort")
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # The result would depend on the number.
    torch.set_flush_denormal(True)
    units = torch.tensor(
        [1 if name.endswith("_logit") else _LENGTH_UNIT for name in recipe.outputs]
    )
    model = Model(recipe).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    loss = (
        _signature_loss(samples, model)
        if recipe.is_signature
        else _named_loss(recipe, samples, units)
    )
    matrices = [
        one for part in (model.shared, model.dense) for one in part.parameters() if one.ndim > 1
    ]
    others = [one for one in model.parameters() if all(one is not matrix for matrix in matrices)]
    optimiser = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)
    momenta = [torch.zeros_like(matrix) for matrix in matrices]

    together = 2 if recipe.paired_width else 1
    count = len(samples.inputs) // together
    size = min(_BATCH_ROWS // together, max(count // _LEAST_BATCHES, 32))
    steps = max(math.ceil(recipe.epochs * count / size), _LEAST_STEPS)
    order = torch.cat([torch.randperm(count) for _ in range(math.ceil(steps * size / count))])
    start, top_pace = 0, _TUNING_PACE if parent else 1.0
    if parent:
        model.load_state_dict(torch.load(parent)[1])
    if checkpoint and checkpoint.exists():
        start, model_state, optimiser_state, momenta = torch.load(checkpoint)
        model.load_state_dict(model_state)
        optimiser.load_state_dict(optimiser_state)

    shape = (MOMENTS_PER_CELL, recipe.patch.cell_rows, recipe.patch.cell_columns)
    inputs = torch.from_numpy(samples.inputs).view(-1, *shape)
    for step in tqdm(range(start, steps), f"fitting {recipe.name}", disable=None, leave=False):
        picked = order[step * size : (step + 1) * size, None]
        rows = (picked * together + torch.arange(together)).flatten()
        moments = inputs[rows].contiguous(memory_format=torch.channels_last).float()
        model.zero_grad()
        torch.autograd.backward(loss(model(moments.mul_(INPUT_STEP)), rows))
        pace = top_pace * min((step + 1) / (0.02 * steps), (steps - step) / (0.8 * steps), 1)
        optimiser.param_groups[0]["lr"] = _OTHER_RATE * pace
        optimiser.step()
        with torch.no_grad():
            for matrix, momentum in zip(matrices, momenta, strict=True):
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                matrix.mul_(1 - _MATRIX_RATE * pace * _WEIGHT_DECAY)
                matrix.sub_(
                    _orthogonal(matrix.grad.lerp(momentum, _MOMENTUM)), alpha=_MATRIX_RATE * pace
                )
        if checkpoint and ((step + 1) % _STEPS_BETWEEN_SAVES == 0 or step + 1 == steps):
            state = (step + 1, model.state_dict(), optimiser.state_dict(), momenta)
            torch.save(state, unfinished := checkpoint.with_suffix(".part"))
            unfinished.replace(checkpoint)
    torch.set_flush_denormal(False)
    if parent:
        first, tuned = torch.load(parent)[1], model.state_dict()
        model.load_state_dict({name: (first[name] + tuned[name]) / 2 for name in tuned})
    arrays: Arrays = model.export(units.numpy())
    return arrays
