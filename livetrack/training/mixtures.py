"""Fitting the paper's Gaussian mixtures to tell their classes apart."""

import numpy as np
import torch
from torch.nn import functional

from livetrack.images import Array

_BATCH = 512
_MIXTURE_PARTS = ("whiten", "shift", "log_peaks")
_MOST_MIXTURE_STEPS = 3000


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
