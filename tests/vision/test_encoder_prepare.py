"""Preparing, on a tiny random model of SigLIP's architecture."""

import dataclasses
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors.numpy import load_file, save_file

from inkling_vision.encoder import (
    DEFAULT_MODEL,
    DEFAULT_MODEL_ID,
    Encoder,
    ModelUnavailable,
    convert,
    find_prepared,
    inference,
    prepare,
    prepared,
)
from inkling_vision.encoder import source as encoder_source
from inkling_vision.encoder.checkpoint import Checkpoint
from inkling_vision.encoder.inputs import Vocabulary
from inkling_vision.encoder.layout import MODEL_ID_FILE, Manifest
from inkling_vision.encoder.quantize import quantize
from tests.vision.checkpoints import GRID, HEADS, LAYERS, LENGTH, PATCH, WIDTH, create_weights, write_checkpoint

PIXELS = np.random.default_rng(1).integers(0, 256, (PATCH * GRID, PATCH * GRID, 3), np.uint8)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return write_checkpoint(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def ready(published, tmp_path_factory):
    return prepare(str(published), tmp_path_factory.mktemp("cache"))


class Textbook:
    """The forward pass as the paper gives it, with nothing fused or folded."""

    def __init__(self, published, tower):
        prefix = f"{tower}_model."
        self.weights = {k.removeprefix(prefix): v for k, v in load_file(published / "model.safetensors").items()}
        self.normalised = []

    def linear(self, x, name):
        return x @ self.weights[f"{name}.weight"].reshape(-1, x.shape[-1]).T + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def perceptron(self, x, name):
        x = self.linear(x, f"{name}.mlp.fc1")
        return self.linear(x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))), f"{name}.mlp.fc2")

    def attend(self, *parts):
        query, key, value = (part.reshape(-1, HEADS, WIDTH // HEADS) for part in parts)
        shares = np.exp(np.einsum("qhd,khd->hqk", query, key) / np.sqrt(WIDTH // HEADS))
        return np.einsum("hqk,khd->qhd", shares / shares.sum(-1, keepdims=True), value).reshape(-1, WIDTH)

    def layers(self, x):
        x = x + self.weights["embeddings.position_embedding.weight"]
        for name in (f"encoder.layers.{index}" for index in range(LAYERS)):
            self.normalised.append(normalised := self.norm(x, f"{name}.layer_norm1"))
            mixed = self.attend(*(self.linear(normalised, f"{name}.self_attn.{part}_proj") for part in "qkv"))
            x = x + self.linear(mixed, f"{name}.self_attn.out_proj")
            x = x + self.perceptron(self.norm(x, f"{name}.layer_norm2"), name)
        return x

    def picture(self, pixels):
        corners = [(top * PATCH, left * PATCH) for top in range(GRID) for left in range(GRID)]
        planes = pixels.transpose(2, 0, 1) / 127.5 - 1
        x = np.array([planes[:, y : y + PATCH, x : x + PATCH].ravel() for y, x in corners])
        x = self.norm(self.layers(self.linear(x, "embeddings.patch_embedding")), "post_layernorm")
        weights, biases = (np.split(self.weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
        inputs = (self.weights["head.probe"], x, x)
        x = self.attend(*(each @ w.T + b for each, w, b in zip(inputs, weights, biases, strict=True)))
        x = self.linear(x, "head.attention.out_proj")[0]
        x = x + self.perceptron(self.norm(x, "head.layernorm"), "head")
        return x / np.linalg.norm(x)

    def text(self, tokens):
        x = self.layers(self.weights["embeddings.token_embedding.weight"][tokens])[-1]
        x = self.linear(self.norm(x, "final_layer_norm"), "head")
        return x / np.linalg.norm(x)


def assert_follows_the_textbook(published, folder, tolerance):
    encoder, vision = Encoder(folder), Textbook(published, "vision")
    features = encoder.picture(PIXELS)
    np.testing.assert_allclose(features.embedding, vision.picture(PIXELS), atol=tolerance)
    np.testing.assert_allclose(features.patches[3], vision.normalised[3].reshape(GRID, GRID, -1), atol=10 * tolerance)
    expected = Textbook(published, "text").text(Vocabulary(folder, LENGTH).tokens("kite"))
    np.testing.assert_allclose(encoder.text("kite"), expected, atol=tolerance)


def preparing(source, cache, before="", after="", **environment):
    """Another process that prepares a model, and prints its folder or why it could not."""
    code = f"""
import os, pathlib, resource, signal, sys
from inkling_vision.encoder import ModelUnavailable, prepare
{before}
try:
    print(prepare(sys.argv[1], pathlib.Path(sys.argv[2])))
except ModelUnavailable as error:
    print(error)
{after}
"""
    command = [sys.executable, "-c", code, source, cache]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)


def folders_in(cache):
    return [path for path in cache.iterdir() if path.is_dir()]


def test_the_8_bit_graphs_follow_the_textbook(published, ready):
    assert Manifest.read(ready).forms == {"vision": "int8", "text": "int8"}
    assert_follows_the_textbook(published, ready, 0.02)


def test_float32_is_kept_where_no_8_bit_form_agrees(published, tmp_path, monkeypatch):
    monkeypatch.setattr(convert, "MIN_AGREEMENT", {"vision": 0.999999, "text": 0.999999})
    folder = prepare(str(published), tmp_path)
    assert Manifest.read(folder).forms == {"vision": "float32", "text": "float32"}
    assert_follows_the_textbook(published, folder, 5e-4)


@settings(derandomize=True, deadline=None)
@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.floats(-99, 99, width=32)))
def test_quantised_weights_are_close_and_cannot_overflow_16_bits(weight):
    integers, step = quantize(weight)
    assert np.all(np.abs(integers * step - weight) <= step * 0.501)
    products = 255 * integers.astype(int)
    assert np.all(np.abs(products) < 2**15)
    assert np.all(np.abs(products[:-1:2] + products[1::2]) < 2**15)


def test_looking_writes_nothing(published, ready, tmp_path):
    assert prepared(str(published), ready.parent) == ready
    assert prepared(str(published), tmp_path) is None
    assert prepared(DEFAULT_MODEL, tmp_path) is None
    assert not list(tmp_path.iterdir())


def test_a_prepared_model_needs_no_heavy_import(published, ready):
    after = "print({'onnx', 'onnxruntime', 'huggingface_hub', 'cv2', 'skimage'} & set(sys.modules))"
    assert preparing(published, ready.parent, after=after).communicate()[0].splitlines() == [str(ready), "set()"]


def test_replaced_weights_are_another_model_even_with_the_same_size_and_time(published, tmp_path):
    source, cache = shutil.copytree(published, tmp_path / "model"), tmp_path / "cache"
    original = Encoder(prepare(str(source), cache))
    status = (weights := source / "model.safetensors").stat()
    save_file(create_weights(seed=1), weights)
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert weights.stat().st_size == status.st_size
    assert prepared(str(source), cache) is None
    assert Encoder(prepare(str(source), cache)).model_id != original.model_id
    assert find_prepared(original.model_id, cache) == original.directory


def test_the_same_weights_in_another_directory_and_file_layout_are_the_same_model(published, ready, tmp_path):
    copy = shutil.copytree(published, tmp_path / "copy")
    save_file(load_file(published / "model.safetensors"), copy / "model.safetensors", metadata={"saved": "again"})
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()), indent=4))
    assert prepared(str(copy), ready.parent) == ready


def test_a_directory_prepared_by_an_earlier_release_gets_its_id_without_conversion(published, ready, tmp_path):
    legacy = shutil.copytree(ready, encoder_source._RECIPE._place(str(published), tmp_path))
    (legacy / MODEL_ID_FILE).unlink()
    assert Encoder(legacy).model_id.startswith("unknown")
    assert prepared(str(published), tmp_path) == legacy
    assert Encoder(legacy).model_id == Encoder(ready).model_id


def test_the_default_id_is_the_digest_of_the_default_weights(model):
    assert model.model_id == DEFAULT_MODEL_ID
    assert Checkpoint(encoder_source.fetch(DEFAULT_MODEL)).compute_digest().startswith(DEFAULT_MODEL_ID)


def test_a_killed_preparation_leaves_no_model_and_is_cleared_by_the_next(published, tmp_path):
    die = "os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)"
    with preparing(published, tmp_path, before=die) as process:
        assert process.wait() == -signal.SIGKILL
    assert folders_in(tmp_path)
    assert prepared(str(published), tmp_path) is None
    folder = prepare(str(published), tmp_path)
    assert folders_in(tmp_path) == [folder]


def test_processes_that_prepare_at_once_share_one_folder(published, tmp_path):
    processes = [preparing(published, tmp_path) for _ in range(2)]
    answers = {process.communicate()[0].strip() for process in processes}
    (folder,) = folders_in(tmp_path)
    assert answers == {str(folder)}
    assert_follows_the_textbook(published, folder, 0.02)


def test_a_failed_write_names_the_cache_and_leaves_nothing(published, tmp_path):
    full = "sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    assert "INKLING_CACHE" in preparing(published, tmp_path, before=full).communicate()[0]
    assert not folders_in(tmp_path)


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_an_unreachable_hub_is_reported_with_the_way_out(tmp_path, listening):
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if listening:
            hub.listen()
        endpoint = f"http://127.0.0.1:{hub.getsockname()[1]}"
        environment = {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_ETAG_TIMEOUT": "1"}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "127.0.0.1"}
        message = preparing(DEFAULT_MODEL, tmp_path / "cache", **environment).communicate()[0]
    assert all(part in message for part in ("could not be downloaded", endpoint, "INKLING_MODEL"))


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelUnavailable, match="absent does not exist"):
        prepare(str(tmp_path / "absent"), tmp_path / "cache")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.model"])
def test_a_damaged_or_missing_file_is_reported(published, tmp_path, name):
    source = shutil.copytree(published, tmp_path / "model")
    (source / name).write_bytes(b"not this")
    with pytest.raises(ModelUnavailable, match="not a usable SigLIP 2 model"):
        prepare(str(source), tmp_path / "cache")
    (source / name).unlink()
    with pytest.raises(ModelUnavailable, match=f"lacks {name}"):
        prepare(str(source), tmp_path / "cache")


def test_a_damaged_cache_says_what_to_delete(ready, tmp_path):
    folder = shutil.copytree(ready, tmp_path / "copy")
    (folder / "vision.weights").write_bytes(b"")
    with pytest.raises(ModelUnavailable, match="Delete that folder"):
        Encoder(folder).picture(PIXELS)


def test_a_cache_from_another_machine_is_used_only_if_it_agrees_here(ready, tmp_path):
    folder = shutil.copytree(ready, tmp_path / "copy")
    dataclasses.replace(Manifest.read(folder), machine="another CPU").write(folder)
    assert np.array_equal(Encoder(folder).picture(PIXELS).embedding, Encoder(ready).picture(PIXELS).embedding)

    witness = dict(np.load(folder / "vision.witness.npz"))
    np.savez(folder / "vision.witness.npz", **witness | {"embedding": np.roll(witness["embedding"], 1)})
    with pytest.raises(ModelUnavailable, match="made on another CPU"):
        Encoder(folder).picture(PIXELS)


def test_the_copy_for_indexing_is_unloaded_when_idle_and_comes_back(ready, monkeypatch):
    monkeypatch.setattr(inference, "IDLE_SECONDS", 0)
    monkeypatch.setattr(inference, "SEVERAL_THREADS", 2)
    monkeypatch.setattr(inference.heap, "trim", (unloaded := threading.Event()).set)
    encoder = Encoder(ready, threads=2)
    urgent = encoder.picture(PIXELS, urgent=True).embedding
    encoder.picture(PIXELS)
    assert unloaded.wait(60)
    assert list(encoder._sessions) == [("vision", 2)]
    assert np.array_equal(encoder.picture(PIXELS).embedding, urgent)
