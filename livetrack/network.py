"""A small ReLU network in plain NumPy."""

from collections.abc import Mapping

import numpy as np

from livetrack.images import Array


class Network:
    """Its first layer reads small blocks of the input, all with the same weights.

    `blocks` holds the input indices of each block. Then come `weights0`, `bias0`, `weights1`...
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.blocks = arrays["blocks"].astype(np.intp)
        # max(x W + b, 0) is max(x W, -b) + b. Handing that last b to the next layer saves a call.
        layers, carried = [], np.zeros(1)
        for layer in range(sum(name.startswith("weights") for name in arrays)):
            weights = arrays[f"weights{layer}"].astype(np.float32)
            carried = arrays[f"bias{layer}"] + weights @ np.resize(carried, weights.shape[1])
            layers.append((weights.T, -carried.astype(np.float32)))
        (first, self._first_floor), *self._hidden, self._last = layers
        self._first = np.ascontiguousarray(first)

    def __call__(self, inputs: Array) -> Array:
        """The outputs for each row of inputs."""
        return self.read_blocks(inputs.take(self.blocks, axis=1))

    def read_blocks(self, blocks: Array) -> Array:
        """The same, given (rows, blocks, inputs of a block)."""
        codes = self.encode(blocks.reshape(-1, blocks.shape[2]))
        return self.decide(codes.reshape(len(blocks), blocks.shape[1] * codes.shape[1]))

    def encode(self, blocks: Array) -> Array:
        codes: Array = blocks.dot(self._first)
        np.maximum(codes, self._first_floor, out=codes)
        return codes

    def decide(self, codes: Array) -> Array:
        # A few rows are quicker one by one, since BLAS then skips repacking the weights.
        values = codes[:, None] if 1 < len(codes) < 5 else codes
        for weights, floor in self._hidden:
            values = values @ weights
            np.maximum(values, floor, out=values)
        weights, floor = self._last
        outputs: Array = values.reshape(len(codes), len(weights)).dot(weights) - floor
        return outputs
