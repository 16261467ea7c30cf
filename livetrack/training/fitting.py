"""Everything that PyTorch fits, exported as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from livetrack.detection.moments import MOMENTS_PER_CELL
from livetrack.images import Array
from livetrack.training.samples import INPUT_STEP, Samples

_BATCH = 512
# Lengths are learned in tenths of an eye distance, which is about their spread.
_LENGTH_UNIT = 0.1
_MIXTURE_PARTS = ("whiten", "shift", "log_peaks")
_MOST_MIXTURE_STEPS = 3000


@dataclass(frozen=True)
class Recipe:
    """Outputs named `*_logit` are yes-or-no; the rest are lengths."""

    name: str
    outputs: Sequence[str]
    blocks: Array
    codes_per_block: int
    hidden: Sequence[int]
    epochs: int
    loss_weights: dict[str, float]
    exclusive: bool = False  # Exactly one of the outputs is true.
    learning_rate: float = 8e-3
    weight_decay: float = 0.03


def square_blocks(rows: int, columns: int, side: int, stride: int) -> Array:
    """The input indices of square blocks of cells, a row for each block."""
    index = np.arange(MOMENTS_PER_CELL * rows * columns).reshape(-1, rows, columns)
    blocks = sliding_window_view(index, (side, side), (1, 2))[:, ::stride, ::stride]
    return np.asarray(blocks.transpose(1, 2, 0, 3, 4).reshape(-1, MOMENTS_PER_CELL * side**2))


def _build(recipe: Recipe) -> nn.Sequential:
    count, block_width = recipe.blocks.shape
    layers = [nn.Linear(block_width, recipe.codes_per_block), nn.ReLU(True), nn.Flatten()]
    width = count * recipe.codes_per_block
    for size in recipe.hidden:
        layers += [nn.Linear(width, size), nn.BatchNorm1d(size), nn.ReLU(True)]
        width = size
    return nn.Sequential(*layers, nn.Linear(width, len(recipe.outputs)))


def _export(model: nn.Sequential, recipe: Recipe, units: Array) -> dict[str, Array]:
    linears: list[nn.Linear] = []
    for layer in model:
        if isinstance(layer, nn.Linear):
            linears.append(layer)
        elif isinstance(layer, nn.BatchNorm1d):
            linears[-1] = nn.utils.fuse_linear_bn_eval(linears[-1], layer)
    arrays = {"blocks": recipe.blocks.astype(np.int16)}
    for index, linear in enumerate(linears):
        scale = units if linear is linears[-1] else np.ones(1)
        weights = linear.weight.detach().numpy() * scale[:, None]
        arrays[f"weights{index}"] = weights.astype(np.float16)
        arrays[f"bias{index}"] = (linear.bias.detach().numpy() * scale).astype(np.float32)
    return arrays


def fit(recipe: Recipe, samples: Samples, seed: int) -> dict[str, Array]:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    is_logit = np.array([name.endswith("_logit") for name in recipe.outputs])
    units = np.where(is_logit, 1, _LENGTH_UNIT).astype(np.float32)
    inputs = np.concatenate(samples.inputs)
    targets = torch.from_numpy(np.concatenate(samples.targets) / units)
    loss_weights = torch.tensor([recipe.loss_weights.get(name, 1.0) for name in recipe.outputs])
    weights, targets = ~targets.isnan() * loss_weights, targets.nan_to_num()
    logits = torch.from_numpy(is_logit)

    model = _build(recipe)
    batches = max(1, len(inputs) // _BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=recipe.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        recipe.learning_rate,
        total_steps=batches * recipe.epochs + 20,
        pct_start=0.08,
        anneal_strategy="linear",
    )
    for _ in tqdm(range(recipe.epochs), f"fitting {recipe.name}", disable=None):
        for rows in torch.randperm(len(inputs)).tensor_split(batches):
            blocks = inputs[rows.numpy()].take(recipe.blocks, axis=1, mode="clip")
            outputs = model(torch.from_numpy(blocks).float().mul_(INPUT_STEP))
            wanted = targets[rows]
            if recipe.exclusive:
                loss = functional.cross_entropy(outputs, wanted, label_smoothing=0.1)
            else:
                wrong = functional.binary_cross_entropy_with_logits(
                    outputs, wanted, reduction="none"
                )
                off = functional.smooth_l1_loss(outputs, wanted, reduction="none", beta=0.03)
                loss = (torch.where(logits, wrong, off) * weights[rows]).sum() / len(rows)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
    torch.set_flush_denormal(False)
    return _export(model.eval(), recipe, units)


def sharpen_mixtures(
    arrays: dict[str, Array], vectors: dict[str, Array], temperature: float
) -> dict[str, Array]:
    """Moves each class's Gaussians to tell the classes apart, rather than to cover their own."""
    torch.manual_seed(0)
    inputs = torch.from_numpy(np.concatenate(list(vectors.values())))
    counts = torch.tensor([len(rows) for rows in vectors.values()])
    labels = torch.repeat_interleave(counts)
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-6
    inputs = (inputs - mean) / spread
    mixtures = []
    for name in vectors:
        whiten, shift, peaks = (torch.tensor(arrays[f"{name}_{part}"]) for part in _MIXTURE_PARTS)
        standardised = (whiten * spread[:, None], shift - mean @ whiten, peaks)
        mixtures.append([part.requires_grad_() for part in standardised])
    steps = min(_MOST_MIXTURE_STEPS, len(inputs) // 20 + 1)
    optimiser = torch.optim.Adam([part for mixture in mixtures for part in mixture], 5e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for rows in torch.multinomial(counts[labels] ** -0.5, steps * _BATCH, True).view(steps, -1):
        densities = [
            (
                peaks
                - (inputs[rows] @ whiten - shift).view(_BATCH, len(peaks), -1).square().sum(2) / 2
            ).amax(1)
            for whiten, shift, peaks in mixtures
        ]
        optimiser.zero_grad()
        logits = temperature * torch.stack(densities, 1)
        torch.autograd.backward(functional.cross_entropy(logits, labels[rows]))
        optimiser.step()
        schedule.step()
    sharpened = {}
    for name, (whiten, shift, peaks) in zip(vectors, mixtures, strict=True):
        raw = whiten / spread[:, None]
        for part, values in zip(_MIXTURE_PARTS, (raw, shift + mean @ raw, peaks), strict=True):
            sharpened[f"{name}_{part}"] = values.detach().numpy()
    return sharpened
