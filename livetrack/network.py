"""A small ReLU network in plain NumPy."""

from collections.abc import Mapping

import numpy as np

from livetrack.images import Array

_ZERO = np.zeros((), np.float32)


class Network:
    """Its first layer reads small blocks of the input, all with the same weights.

    `blocks` holds the input indices of each block. Then come `weights0`, `bias0`, `weights1`...
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.blocks = arrays["blocks"].astype(np.intp)
        self._first, *self._hidden, self._last = (
            (
                np.ascontiguousarray(arrays[f"weights{layer}"].T, np.float32),
                arrays[f"bias{layer}"].astype(np.float32),
            )
            for layer in range(sum(name.startswith("weights") for name in arrays))
        )

    def __call__(self, inputs: Array) -> Array:
        """The outputs for each row of inputs."""
        return self.read_blocks(inputs.take(self.blocks, axis=1))

    def read_blocks(self, blocks: Array) -> Array:
        """The same, given (rows, blocks, inputs of a block)."""
        codes = self.encode(blocks.reshape(-1, blocks.shape[2]))
        return self.decide(codes.reshape(len(blocks), blocks.shape[1] * codes.shape[1]))

    def encode(self, blocks: Array) -> Array:
        weights, bias = self._first
        codes: Array = blocks.dot(weights)
        codes += bias
        np.maximum(codes, _ZERO, out=codes)
        return codes

    def decide(self, codes: Array) -> Array:
        # A few rows are quicker one by one, since BLAS then skips repacking the weights.
        values = codes[:, None] if len(codes) < 5 else codes
        for weights, bias in self._hidden:
            values = values @ weights
            values += bias
            np.maximum(values, _ZERO, out=values)
        weights, bias = self._last
        values = values @ weights
        values += bias
        return values.reshape(len(codes), len(bias))
