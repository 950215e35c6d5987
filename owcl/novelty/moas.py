"""Modality-aware Adaptive Scoring (MoAS): Algorithm 1 of the MAND paper, arXiv 2603.16970v1."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from owcl.settings import Settings

MAIN = "main"

# Class logits, [..., classes], under MAIN and under each modality that is present.
Logits = Mapping[str, np.ndarray]


class EnergyStatistics(Settings):
    mean: float
    std: float = Field(gt=0)


class Moas(Settings):
    """With a temperature and a gain of 1, exactly the paper's score."""

    energies: dict[str, EnergyStatistics]
    temperature: float = Field(1.0, gt=0)
    gain: float = Field(1.0, ge=0)

    def score(self, logits: Logits) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """How familiar the input is, and the weight that each modality got."""
        names = tuple(name for name in logits if name != MAIN)
        # [..., modality, class]
        stacked = np.concatenate([logits[name][..., None, :] for name in names], axis=-2, dtype=np.float64)
        usual = [(each.mean, each.std * self.temperature) for each in map(self.energies.__getitem__, names)]
        means, scales = np.array(usual).T
        reliability = (means - energy(stacked)) / scales
        weights = np.exp(reliability - np.logaddexp.reduce(reliability, axis=-1, keepdims=True))
        combined = self.gain * np.add.reduce(weights[..., None] * stacked, axis=-2) + logits.get(MAIN, 0.0)
        by_name = {name: weights[..., at] for at, name in enumerate(names)}
        return np.maximum.reduce(combined, axis=-1), by_name


def energy(logits: np.ndarray) -> np.ndarray:
    """The negative log-sum-exp. `np.logaddexp.reduce` takes ten times as long on many rows."""
    top = np.maximum.reduce(logits, axis=-1)
    return -top - np.log(np.add.reduce(np.exp(logits - top[..., None]), axis=-1))


def main_logits(logits: Logits) -> np.ndarray:
    """A trained model has no main logits while a sensor is missing, and goes by the modalities' sum."""
    return logits[MAIN] if MAIN in logits else np.sum(list(logits.values()), axis=0)


def nearest_class(logits: Logits) -> np.ndarray:
    return main_logits(logits).argmax(axis=-1)
