"""Reads a published SigLIP checkpoint, one tensor at a time."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from inkling_vision.encoder.layout import TEXT, TOKENIZER, VISION
from inkling_vision.encoder.source import CONFIG, WEIGHTS

Floats = NDArray[np.float32]

# config.json lists only what differs from these, the defaults of transformers' SiglipVisionConfig and SiglipTextConfig.
_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
}

_HASHED_ROWS_PER_CHUNK = 8192  # 25 MB of the default model's token table


@dataclass(frozen=True)
class Affine:
    """A matrix product `x @ weight + bias`, or for a layer norm `x * weight + bias`."""

    weight: Floats
    bias: Floats


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._weights, self._tokenizer = folder / WEIGHTS, folder / TOKENIZER
        self._config = json.loads((folder / CONFIG).read_bytes())
        if self._config.get("model_type") != "siglip":
            raise ValueError(f"its model_type is {self._config.get('model_type')!r}, not 'siglip'")

    def compute_digest(self) -> str:
        """Return the SHA-256 of all that determines the model's output, regardless of how the files are formatted."""
        digest = hashlib.sha256(self._tokenizer.read_bytes())
        for tower in (VISION, TEXT):
            architecture = self.architecture(tower)
            digest.update(repr((architecture.layers, architecture.heads, architecture.epsilon)).encode())
        with safe_open(self._weights, "np") as file:
            names = sorted(file.keys())
        for name in names:
            shape = self.shape(name)
            digest.update(repr((name, shape)).encode())
            for start in range(0, shape[0], _HASHED_ROWS_PER_CHUNK):
                rows = slice(start, min(start + _HASHED_ROWS_PER_CHUNK, shape[0]))
                digest.update(np.ascontiguousarray(self.tensor(name, rows), "<f4"))
        return digest.hexdigest()

    def shape(self, name: str) -> list[int]:
        with safe_open(self._weights, "np") as file:
            return list(file.get_slice(name).get_shape())

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        # Opened anew each time: the file is mapped, and pages once read would stay resident until it is closed.
        with safe_open(self._weights, "np") as file:
            return np.asarray(file.get_slice(name)[rows], np.float32)

    def affine(self, name: str) -> Affine:
        return Affine(self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias"))

    def architecture(self, tower: str) -> Architecture:
        config = _DEFAULTS | self._config.get(f"{tower}_config", {})
        if config["hidden_act"] != _DEFAULTS["hidden_act"]:
            raise ValueError(f"its activation is {config['hidden_act']!r}, not {_DEFAULTS['hidden_act']!r}")
        length, width = self.shape(f"{tower}_model.embeddings.position_embedding.weight")
        return Architecture(
            config["num_hidden_layers"], config["num_attention_heads"], config["layer_norm_eps"], length, width
        )


@dataclass(frozen=True)
class Architecture:
    layers: int
    heads: int
    epsilon: float
    length: int
    width: int
