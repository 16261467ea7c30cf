"""A recipe's network in PyTorch, and its export to the plain arrays that `Network` runs."""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import nn

from livetrack.detection.moments import MOMENTS_PER_CELL
from livetrack.images import Array
from livetrack.models import Arrays
from livetrack.training.recipes import Recipe


class _WithPartner(nn.Module):
    """Puts beside each row the other row of its pair."""

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        pairs = rows.view(-1, 2, rows.shape[1])
        return torch.cat((pairs, pairs.flip(1)), 2).flatten(0, 1)


def block_indices(recipe: Recipe) -> Array:
    """The input indices of each block, a row each. Blocks that are joined follow each other."""
    rows, columns = recipe.patch.cell_rows, recipe.patch.cell_columns
    index = np.arange(MOMENTS_PER_CELL * rows * columns).reshape(-1, rows, columns)
    side, stride = recipe.block_cells, recipe.block_stride
    blocks = sliding_window_view(index, (side, side), (1, 2))[:, ::stride, ::stride]
    blocks = blocks.transpose(1, 2, 0, 3, 4)
    if recipe.group_codes:
        groups = sliding_window_view(blocks, (2, 2), (0, 1))[::2, ::2]
        blocks = groups.transpose(0, 1, 5, 6, 2, 3, 4)
    return np.asarray(blocks.reshape(-1, MOMENTS_PER_CELL * side**2))


class Model(nn.Module):
    """Takes moments shaped (sample, moment, cell row, cell column)."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, codes = recipe, recipe.block_codes
        shared = [nn.Conv2d(MOMENTS_PER_CELL, codes, recipe.block_cells, recipe.block_stride)]
        count = len(block_indices(recipe))
        if recipe.group_codes:
            shared.append(nn.Conv2d(codes, recipe.group_codes, 2, 2))
            count, codes = count // 4, recipe.group_codes
        self.shared = nn.ModuleList(shared)
        layers: list[nn.Module] = []
        width = count * codes
        for depth, size in enumerate(recipe.hidden):
            layers += [nn.Linear(width, size), nn.BatchNorm1d(size), nn.ReLU(True)]
            width = size
            if depth == 0 and recipe.paired_width:
                width = recipe.paired_width
                layers += [_WithPartner(), nn.Linear(2 * size, width)]
                layers += [nn.BatchNorm1d(width), nn.ReLU(True)]
        self.dense = nn.Sequential(*layers)
        self.last = nn.Linear(width, len(recipe.outputs))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        """The outputs, in the units in which they are fitted."""
        for layer in self.shared:
            values = layer(values).relu_()
        outputs: torch.Tensor = self.last(self.dense(values.permute(0, 2, 3, 1).flatten(1)))
        return outputs

    def export(self, units: Array) -> Arrays:
        """`units` scale the outputs from those of the fit to those of the targets."""
        layers: list[tuple[Array, Array]] = []
        for depth, conv in enumerate(self.shared):
            weights, bias = _arrays(conv)
            weights = weights.transpose(0, 2, 3, 1) if depth else weights
            layers.append((weights.reshape(len(weights), -1), bias))
        dense = list(self.eval().dense)
        for depth, layer in enumerate(dense):
            if isinstance(layer, nn.Linear):
                norm = dense[depth + 1]
                assert isinstance(norm, nn.BatchNorm1d)
                weights, bias = _arrays(nn.utils.fuse_linear_bn_eval(layer, norm))
                if isinstance(dense[depth - 1], _WithPartner):
                    own, other = np.hsplit(weights, 2)
                    weights, bias = np.block([[own, other], [other, own]]), np.tile(bias, 2)
                layers.append((weights, bias))
        weights, bias = _arrays(self.last)
        layers.append((weights * units[:, None], bias * units))
        *size, anchor = self.recipe.patch
        arrays = {
            "patch": np.array([*size, anchor.real, anchor.imag]),
            "outputs": np.array(list(self.recipe.outputs)),
            "blocks": block_indices(self.recipe).astype(np.int16),
        }
        for depth, (weights, bias) in enumerate(layers):
            arrays[f"weights{depth}"] = weights.astype(np.float16)
            arrays[f"bias{depth}"] = bias.astype(np.float32)
        return arrays


def _arrays(layer: nn.Module) -> tuple[Array, Array]:
    weights, bias = (part.detach().numpy() for part in layer.parameters())
    return weights, bias
