"""How the default frame encoder turns its last grid of features into an embedding.

What a wearer does is mostly in the middle of the picture, so the cells there count more. The backbone's
last layer, which came after the pooling, is left out: it holds half of the weights, and adds no accuracy.
"""

import math

import numpy as np

_CELL_PX = 32


def centre_weights(image_px: int) -> np.ndarray:
    """[1, 1, cells, cells], with a mean of 1: half a sine wave in each direction."""
    cells = math.ceil(image_px / _CELL_PX)
    wave = np.sin(np.pi * (np.arange(cells) + 0.5) / cells)
    return (np.outer(wave, wave) / wave.mean() ** 2).astype(np.float32)[None, None]
