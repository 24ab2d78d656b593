"""Tiny random checkpoints of SigLIP's architecture."""

import io
import json

import numpy as np
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

from inkling_vision.encoder import samples

WIDTH, HEADS, LAYERS, PATCH, GRID, LENGTH, TOKENS = 32, 4, 4, 4, 3, 8, 200


def create_weights(seed):
    shapes = {
        "logit_scale": (1,),
        "logit_bias": (1,),
        "vision_model.embeddings.position_embedding.weight": (GRID * GRID, WIDTH),
        "vision_model.head.probe": (1, 1, WIDTH),
        "vision_model.head.attention.in_proj_weight": (3 * WIDTH, WIDTH),
        "vision_model.head.attention.in_proj_bias": (3 * WIDTH,),
        "text_model.embeddings.position_embedding.weight": (LENGTH, WIDTH),
        "text_model.embeddings.token_embedding.weight": (TOKENS, WIDTH),
    }
    norm, square = (WIDTH,), (WIDTH, WIDTH)
    perceptron = {"mlp.fc1": (4 * WIDTH, WIDTH), "mlp.fc2": (WIDTH, 4 * WIDTH)}
    attention = {f"self_attn.{part}_proj": square for part in ("q", "k", "v", "out")}
    blocks = {
        "vision_model": {"embeddings.patch_embedding": (WIDTH, 3, PATCH, PATCH), "post_layernorm": norm},
        "vision_model.head": {"attention.out_proj": square, "layernorm": norm, **perceptron},
        "text_model": {"final_layer_norm": norm, "head": square},
    }
    for tower in ("vision", "text"):
        for index in range(LAYERS):
            layer = {"layer_norm1": norm, "layer_norm2": norm, **attention, **perceptron}
            blocks[f"{tower}_model.encoder.layers.{index}"] = layer
    for block, parts in blocks.items():
        for part, shape in parts.items():
            shapes |= {f"{block}.{part}.weight": shape, f"{block}.{part}.bias": shape[:1]}
    random = np.random.default_rng(seed)
    return {
        name: random.normal(name.endswith("weight") and shape == norm, 0.15, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def write_checkpoint(directory, seed=0):
    directory.mkdir(parents=True, exist_ok=True)
    save_file(create_weights(seed), directory / "model.safetensors")
    sizes = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
    (directory / "config.json").write_text(
        json.dumps({"model_type": "siglip", "vision_config": sizes, "text_config": sizes})
    )
    tokenizer = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(samples.CALIBRATION_TEXTS),
        model_writer=tokenizer,
        model_type="char",
        vocab_size=TOKENS,
        **{"pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3, "minloglevel": 2},
    )
    (directory / "tokenizer.model").write_bytes(tokenizer.getvalue())
    return directory
