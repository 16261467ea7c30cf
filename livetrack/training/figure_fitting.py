"""Fitting the eye figure's convolutional network in PyTorch, and exporting it as arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from livetrack.figure.classes import OUTPUTS
from livetrack.figure.convolutions import contrasts
from livetrack.images import Array
from livetrack.training.figure_samples import PATCH, Views

# Channels, kernel side and stride. Twice the work scored no better in cross-validation.
_LAYERS = ((16, 5, 2), (32, 3, 2), (48, 3, 2), (48, 3, 1), (48, 3, 1))
_ROWS, _COLUMNS = PATCH.height_px // 8, PATCH.width_px // 8
# The classes and the blur are read from four upright bands; the outline from every place.
_BANDS, _BAND_OUTPUTS = 4, OUTPUTS.index("log_blur") + 1
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 48, 6e-3, 0.05
# Every eye has an outline, and learning it helps most with the corner.
_BLUR_WEIGHT, _OUTLINE_WEIGHT = 0.5, 3.0


class Lessons(NamedTuple):
    """For each view: how often it is shown, and the weight of each (part, class) in its loss."""

    chances: Array
    targets: Array


class Schedule(NamedTuple):
    """How long to fit, and what then calibrates the eyelid's and the corner's logits."""

    steps: int
    temperatures: tuple[float, float]


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body, before = nn.Sequential(), 1
        for channels, side, stride in _LAYERS:
            self.body.append(nn.Conv2d(before, channels, side, stride, side // 2, bias=False))
            self.body.extend(nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True)))
            before = channels
        self.dropout = nn.Dropout(0.1)
        self.from_bands = nn.Linear(before * _BANDS, _BAND_OUTPUTS)
        self.from_places = nn.Linear(before * _ROWS * _COLUMNS, len(OUTPUTS) - _BAND_OUTPUTS)

    def forward(self, patches: Tensor) -> Tensor:
        codes = self.body(patches[:, None])
        bands = codes.mean(2).unflatten(2, (_BANDS, -1)).mean(3).flatten(1)
        outputs = self.from_bands(self.dropout(bands)), self.from_places(codes.flatten(1))
        return torch.cat(outputs, 1)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Sums then come out the same on any number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _exported(network: _Network, scales: Array, shifts: Array) -> dict[str, Array]:
    """Batch norms are folded into the kernels, and pooling and units into one readout."""
    arrays = {}
    convolutions = [one for one in network.body if isinstance(one, nn.Conv2d)]
    norms = [one for one in network.body if isinstance(one, nn.BatchNorm2d)]
    for layer, pair in enumerate(zip(convolutions, norms, strict=True)):
        fused = nn.utils.fuse_conv_bn_eval(*pair).state_dict()
        arrays[f"kernel{layer}"] = fused["weight"].permute(2, 3, 1, 0).numpy()
        arrays[f"bias{layer}"] = fused["bias"].numpy()
    state = {name: value.numpy() for name, value in network.state_dict().items()}
    bands = state["from_bands.weight"].reshape(_BAND_OUTPUTS, -1, 1, _BANDS)
    spread = bands.repeat(_ROWS, 2).repeat(_COLUMNS // _BANDS, 3) * _BANDS / (_ROWS * _COLUMNS)
    places = state["from_places.weight"].reshape(-1, *spread.shape[1:])
    arrays["readout"] = np.concatenate((spread, places)).transpose(2, 3, 1, 0) * scales
    offsets = np.concatenate((state["from_bands.bias"], state["from_places.bias"]))
    return {name: np.ascontiguousarray(one, np.float16) for name, one in arrays.items()} | {
        "offsets": offsets * scales + shifts,
        "strides": np.array([stride for *_, stride in _LAYERS]),
        "patch": np.array([*PATCH[:3], PATCH.anchor.real, PATCH.anchor.imag]),
        "outputs": np.array(OUTPUTS),
    }


def fit_network(
    views: Views, lessons: Lessons, schedule: Schedule, random: Generator
) -> dict[str, Array]:
    """The arrays of a `ConvolutionalNetwork`."""
    means, spreads = views.measures.mean(axis=0), views.measures.std(axis=0) + 1e-6
    measures = torch.from_numpy((views.measures - means) / spreads)
    targets = torch.from_numpy(lessons.targets.astype(np.float32))
    batches = random.choice(len(targets), (schedule.steps, _BATCH), p=lessons.chances)
    torch.manual_seed(int(random.integers(2**31)))
    network = _Network()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _LEARNING_RATE, schedule.steps, pct_start=0.15
    )
    with one_torch_thread():
        for rows in tqdm(batches, "fitting the eye figure", disable=None):
            inputs = np.array([contrasts(patch) for patch in views.patches[rows]])
            outputs = network(torch.from_numpy(inputs))
            logits = outputs[:, :6].unflatten(1, (2, 3))
            errors = nn.functional.smooth_l1_loss(outputs[:, 6:], measures[rows], reduction="none")
            loss = -(targets[rows] * logits.log_softmax(2)).sum() / _BATCH
            loss += _BLUR_WEIGHT * errors[:, 0].mean() + _OUTLINE_WEIGHT * errors[:, 1:].mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            rates.step()
    scales = np.concatenate((1 / np.repeat(schedule.temperatures, 3), spreads))
    return _exported(network.eval(), scales, np.concatenate((np.zeros(6), means)))
