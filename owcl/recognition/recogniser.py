"""A bundle, loaded: frames to embeddings, and windows to verdicts."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Protocol

import numpy as np

from owcl.features.parts import features_of_all
from owcl.model.bundle import FRAME_GRAPH, WINDOW_GRAPH, Bundle
from owcl.model.encoding import FrameEncoder
from owcl.model.window import MODALITIES, EncodedWindow
from owcl.novelty.moas import Logits, nearest_class
from owcl.prototype.opening import open_head
from owcl.recognition.graph_head import GraphHead
from owcl.runtime.runner import RuntimeSettings
from owcl.runtime.select import open_runner
from owcl.stretches.namer import Namer
from owcl.stretches.signature import SIZE, signatures_with


class Head(Protocol):
    def logits(self, windows: Sequence[EncodedWindow], features: Mapping[str, np.ndarray]) -> Logits:
        """A row for each of some windows with the same sensors."""


@dataclass(slots=True)
class Verdict:
    """All None while no activity is known for the sensors at hand."""

    label: str | None = None
    score: float | None = None
    threshold: float | None = None
    weights: dict[str, float] = field(default_factory=dict)
    spread: float = 1.0  # of the scores of known activities
    # The window's, whether or not the model knows anything.
    signature: np.ndarray = field(
        default_factory=lambda: np.zeros(SIZE, np.float32), compare=False, repr=False
    )

    @property
    def novel(self) -> bool:
        return self.score is not None and self.threshold is not None and self.score < self.threshold


class Recogniser:
    def __init__(self, bundle: Bundle, settings: RuntimeSettings, engine_cache: Path | None = None) -> None:
        self.bundle = bundle
        manifest = bundle.manifest
        encoder = manifest.encoder
        self.frame_encoder = FrameEncoder(manifest.window, encoder.image_px, self.embed) if encoder else None
        self._head: Head | None = None
        self._rules = manifest.novelty
        with ExitStack() as opened:  # a model that fails half way must not keep a graph loaded
            self._runners = {
                name: opened.enter_context(closing(open_runner(bundle, name, settings, engine_cache)))
                for name in manifest.graphs
            }
            if manifest.head == "graph":
                self._head = GraphHead(self._runners[WINDOW_GRAPH], manifest)
            elif manifest.activities:
                self._head, self._rules = open_head(bundle)
            self._opened = opened.pop_all()

    @property
    def backend(self) -> str:
        return "; ".join(dict.fromkeys(runner.description for runner in self._runners.values())) or "numpy"

    @cached_property
    def namer(self) -> Namer:
        """Fitting it takes up to seconds on a small CPU, and only a run needs it."""
        return Namer.of(self.bundle)

    def embed(self, image: np.ndarray) -> np.ndarray:
        return self._runners[FRAME_GRAPH].run({"image": image[None]})["embedding"][0]

    def judge(self, window: EncodedWindow) -> Verdict:
        """Decide on as many of the window's sensors as the model has learned."""
        return self._judge_alike([window])[0]

    def judge_all(self, windows: Sequence[EncodedWindow]) -> list[Verdict]:
        """The same verdicts as one by one, digit for digit, for less CPU."""
        runs = (list(alike) for _, alike in groupby(windows, lambda window: window.sensors))
        return [verdict for alike in runs for verdict in self._judge_alike(alike)]

    def _judge_alike(self, windows: Sequence[EncodedWindow]) -> list[Verdict]:
        manifest, features = self.bundle.manifest, features_of_all(windows)
        signatures = signatures_with(windows, features)
        at_hand = windows[0].sensors or ""
        sensors = next((known for known in MODALITIES if known in at_hand and known in self._rules), None)
        if not self._head or not sensors:
            return [Verdict(signature=own) for own in signatures]
        if sensors != at_hand:
            windows = [window.only(sensors) for window in windows]
        rule, logits = self._rules[sensors], self._head.logits(windows, features)
        scores, weights = rule.moas.score(logits)
        labels = [manifest.activities[place].name for place in nearest_class(logits).tolist()]
        shares = zip(*(rows.tolist() for rows in weights.values()), strict=True)
        return [
            Verdict(label, score, rule.threshold, dict(zip(weights, share, strict=True)), rule.spread, own)
            for label, score, share, own in zip(labels, scores.tolist(), shares, signatures, strict=True)
        ]

    def close(self) -> None:
        self._opened.close()
