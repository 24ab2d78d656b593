"""Writes a published Whisper checkpoint in CTranslate2's format, in 8 bits. Its own converter needs PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

TIMESTAMP_SECONDS = 0.02


class _Weights:
    def __init__(self, file: Path) -> None:
        self._arrays = load_file(file)

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self._arrays[f"model.{name}"].astype(np.float32, copy=False)

    def linear(self, spec: Any, *names: str) -> None:
        """Several projections of one input are stacked into one."""
        spec.weight = np.concatenate([self[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([self._bias(name) for name in names])

    def norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self[f"{name}.weight"], self[f"{name}.bias"]

    def attention(self, spec: Any, name: str, *stacks: str) -> None:
        for linear, stack in zip(spec.linear, [*stacks, "out"], strict=True):
            self.linear(linear, *(f"{name}.{part}_proj" for part in stack.split()))
        self.norm(spec.layer_norm, f"{name}_layer_norm")

    def tower(self, spec: Any, name: str) -> None:
        spec.position_encodings.encodings = self[f"{name}.embed_positions.weight"]
        self.norm(spec.layer_norm, f"{name}.layer_norm")
        for number, layer in enumerate(spec.layer):
            prefix = f"{name}.layers.{number}"
            self.attention(layer.self_attention, f"{prefix}.self_attn", "q k v")
            if name == "decoder":
                self.attention(layer.attention, f"{prefix}.encoder_attn", "q", "k v")
            self.linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self.linear(layer.ffn.linear_1, f"{prefix}.fc2")
            self.norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")

    def _bias(self, name: str) -> NDArray[np.float32]:
        keys = name.endswith("k_proj")  # Whisper gives them none
        return np.zeros(len(self[f"{name}.weight"]), np.float32) if keys else self[f"{name}.bias"]


def convert(published: Path, folder: Path) -> None:
    config, generation = (
        json.loads((published / f"{name}.json").read_bytes()) for name in ("config", "generation_config")
    )
    sizes = (config[f"{tower}_{size}"] for tower in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec, weights = WhisperSpec(*sizes), _Weights(published / "model.safetensors")
    weights.tower(spec.encoder, "encoder")
    weights.tower(spec.decoder, "decoder")
    weights.linear(spec.encoder.conv1, "encoder.conv1")
    weights.linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    vocabulary = Tokenizer.from_file(str(published / "tokenizer.json")).get_vocab()
    timestamps = [f"<|{step * TIMESTAMP_SECONDS:.2f}|>" for step in range(config["vocab_size"] - len(vocabulary))]
    spec.register_vocabulary(sorted(vocabulary, key=vocabulary.__getitem__) + timestamps)
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))
    shutil.copyfile(published / "tokenizer.json", folder / "tokenizer.json")  # or faster-whisper downloads one
    (folder / "preprocessor_config.json").write_text(json.dumps({"feature_size": config["num_mel_bins"]}))
