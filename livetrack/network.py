"""A small ReLU network in plain NumPy."""

import math
from collections.abc import Mapping

import numpy as np

from livetrack.images import Array


class Network:
    """Its first layer reads small blocks of the input, all with the same weights.

    `blocks` holds the input indices of each block. Then come `weights0`, `bias0`, `weights1`...
    Each layer reads as many of the values before it, in order, as it has inputs. So a layer may
    join neighbouring blocks, a whole patch, or both eyes.
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.blocks = arrays["blocks"].astype(np.intp)
        # max(x W + b, 0) is max(x W, -b) + b. Handing that last b to the next layer saves a call.
        layers, carried = [], np.zeros(1)
        for layer in range(sum(name.startswith("weights") for name in arrays)):
            weights = arrays[f"weights{layer}"].astype(np.float32)
            carried = arrays[f"bias{layer}"] + weights @ np.resize(carried, weights.shape[1])
            layers.append((weights.T.copy(), -carried.astype(np.float32)))
        (self._first, self._first_floor), *self._hidden, self._last = layers

    def __call__(self, inputs: Array) -> Array:
        """The outputs for each row of inputs."""
        blocks = inputs.take(self.blocks, axis=1).reshape(-1, self.blocks.shape[1])
        return self.decide(self.encode(blocks))

    def encode(self, blocks: Array) -> Array:
        """The first layer, on a row for each block."""
        codes: Array = blocks.dot(self._first)
        np.maximum(codes, self._first_floor, out=codes)
        return codes

    def decide(self, values: Array) -> Array:
        """The other layers, on the codes of the blocks in their order."""
        for weights, floor in self._hidden:
            width = len(weights)
            # A few rows are quicker one by one, since BLAS then skips repacking the weights.
            if width < values.size < 5 * width:
                values = values.reshape(-1, 1, width) @ weights
            else:
                values = values.reshape(-1, width).dot(weights)
            np.maximum(values, floor, out=values)
        weights, floor = self._last
        outputs: Array = values.reshape(-1, len(weights)).dot(weights) - floor
        return outputs


def logit_of(probability: float) -> float:
    """The log odds."""
    probability = min(max(probability, 1e-12), 1 - 1e-12)
    return math.log(probability / (1 - probability))


def probability_of(logit: float) -> float:
    """The inverse of `logit_of`."""
    return 0.5 + 0.5 * math.tanh(logit / 2)
