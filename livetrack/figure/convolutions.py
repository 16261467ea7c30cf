"""The small convolutional network that reads one eye, in plain NumPy."""

from collections.abc import Mapping

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livetrack.detection.patches import Patch
from livetrack.images import Array

# In grey levels: keeps the noise of shadows from ruling the logarithm.
_BLACK_LEVEL = 12
_LOGARITHMS = np.log(np.arange(256, dtype=np.float32) + _BLACK_LEVEL)
# A quarter of the eye's width: light and shade vary more slowly than this, and creases faster.
_SHADING_SIDE_PX = 13
# Keeps a blank patch blank.
_LEAST_SPREAD = 0.02


def contrasts(patch: Array) -> Array:
    """The network's input: log grey, less its shading, over its spread. Alike on any skin."""
    values: Array = cv2.LUT(patch, _LOGARITHMS)
    values -= cv2.blur(values, (_SHADING_SIDE_PX, _SHADING_SIDE_PX))
    values *= 1 / (cv2.meanStdDev(values)[1].item() + _LEAST_SPREAD)
    return values


class ConvolutionalNetwork:
    """Zero-padded ReLU convolutions, then one linear layer. The arrays state every shape.

    `kernel0`, `bias0`, `kernel1`... are the layers, with kernels as (row, column, in, out) and
    their `strides`. `readout` is (row, column, channel, output).
    """

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        width_px, height_px, eye_width_px, x, y = arrays["patch"].tolist()
        self.patch = Patch(int(width_px), int(height_px), eye_width_px, complex(x, y))
        self.outputs: list[str] = arrays["outputs"].tolist()
        self._layers = []
        rows, columns = self.patch.height_px, self.patch.width_px
        for layer, stride in enumerate(arrays["strides"].tolist()):
            kernel = arrays[f"kernel{layer}"].astype(np.float32)
            side, places = len(kernel), rows * columns
            # The padding is one more place, which holds zeros.
            grid = np.pad(np.arange(places).reshape(rows, -1), side // 2, constant_values=places)
            windows = sliding_window_view(grid, (side, side))[::stride, ::stride]
            rows, columns = windows.shape[:2]
            # Whole arrays are added faster than a row is broadcast.
            biases = np.tile(arrays[f"bias{layer}"].astype(np.float32), (rows * columns, 1))
            self._layers.append((windows.flatten(), kernel.reshape(-1, kernel.shape[3]), biases))
        self._readout = arrays["readout"].astype(np.float32).reshape(-1, len(self.outputs))
        self._offsets = arrays["offsets"].astype(np.float32)

    def __call__(self, patch: Array) -> Array:
        """The outputs for one grey patch."""
        values = np.zeros((patch.size + 1, 1), np.float32)
        values[:-1, 0] = contrasts(patch).ravel()
        for windows, kernel, biases in self._layers:
            unrolled = values.take(windows, axis=0, mode="clip").reshape(len(biases), -1)
            values = np.zeros((len(biases) + 1, biases.shape[1]), np.float32)
            codes = unrolled.dot(kernel, out=values[:-1])
            codes += biases
            np.maximum(values, 0, out=values)
        return np.asarray(values[:-1].ravel().dot(self._readout) + self._offsets)
