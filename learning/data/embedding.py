"""Frames to embeddings, outside the training loop."""

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
import torch

from owcl.errors import UserError
from owcl.learning.data.samples import Clip, Sample, Spool
from owcl.learning.networks.backbone import FrameNetwork, best_device
from owcl.learning.networks.onnx_form import onnx_form
from owcl.log import log
from owcl.model.encoding import Embed
from owcl.model.jpeg import decode_square
from owcl.runtime.onnx_runner import OnnxRunner

LOCK_TIMEOUT_S = 60
REMEMBERED_FRAMES = 256  # neighbouring windows share most of theirs


def frozen_embed(network: FrameNetwork, cache_folder: Path | None) -> Embed:
    """For a backbone that no longer changes. With a folder, embeddings are kept between runs."""
    quickest = cache(partial(_quickest, network.to(best_device())))  # a full cache never needs it

    def embed(image: np.ndarray) -> np.ndarray:
        return quickest()(image)

    return _cached(embed, network, cache_folder) if cache_folder else embed


def without_images(clips: Sequence[Clip], network: FrameNetwork) -> list[Clip]:
    """The clips with the network's present embeddings in place of their images."""

    @lru_cache(REMEMBERED_FRAMES)
    def embed(jpeg: bytes) -> np.ndarray:
        image = decode_square(jpeg, network.image_px)
        assert image is not None
        return network.embed(image)

    def embedded(sample: Sample) -> Sample:
        if not sample.jpegs:
            return sample
        window = replace(sample.example.window, embeddings=np.array(list(map(embed, sample.jpegs))))
        return Sample(replace(sample.example, window=window))

    spool = Spool()
    return [spool.write(map(embedded, clip)) or clip for clip in clips]


def _quickest(network: FrameNetwork) -> Embed:
    """On a CPU, ONNX Runtime takes a third of torch's time or less."""
    if network.mean.is_cuda:
        return network.embed
    blank = torch.zeros(1, network.image_px, network.image_px, 3, dtype=torch.uint8)
    try:
        graph = onnx_form(network, [blank], ["image"], ["embedding"])
        runner = OnnxRunner(graph, threads=torch.get_num_threads())
    except (RuntimeError, UserError):
        log.warning(f"{network.recipe.name} does not run as ONNX, so owcl-export will refuse this model")
        return network.embed
    return lambda image: runner.run({"image": image[None]})["embedding"][0]


def _cached(compute: Embed, network: FrameNetwork, folder: Path) -> Embed:
    """By the hash of the weights and of the image."""
    weights = hashlib.sha256(network.recipe.architecture.encode())
    for tensor in network.state_dict().values():
        weights.update(tensor.cpu().numpy().tobytes())
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder / f"embeddings-{weights.hexdigest()[:16]}.sqlite"
    path.touch(mode=0o600)
    store = sqlite3.connect(path, timeout=LOCK_TIMEOUT_S, isolation_level=None)
    try:
        store.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS embeddings (image BLOB PRIMARY KEY, embedding BLOB);"
        )
    except sqlite3.Error as error:
        raise UserError(f"cannot use the cache {path}: {error}. Delete it.") from None

    def embed(image: np.ndarray) -> np.ndarray:
        key = hashlib.sha256(image.tobytes()).digest()
        if row := store.execute("SELECT embedding FROM embeddings WHERE image = ?", (key,)).fetchone():
            return np.frombuffer(row[0], np.float32)
        embedding = compute(image)
        store.execute("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", (key, embedding.tobytes()))
        return embedding

    return embed
