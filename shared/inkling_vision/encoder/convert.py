"""Turns a published checkpoint into a prepared folder, in the fastest form that agrees with float32 here."""

import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from inkling_vision.encoder import samples
from inkling_vision.encoder.checkpoint import Checkpoint, Floats
from inkling_vision.encoder.inputs import Vocabulary, squash
from inkling_vision.encoder.layout import (
    TEXT,
    TOKEN_TABLE,
    TOKENIZER,
    VISION,
    Manifest,
    graph_path,
    witness_path,
)
from inkling_vision.encoder.quantize import Channels
from inkling_vision.encoder.session import EMBEDDING, SEVERAL_THREADS, Session, machine
from inkling_vision.encoder.towers import picture_side, write_tower
from inkling_vision.models import ModelUnavailable

# Each form with the products that it makes 8-bit. Each does less in 8 bits than the one before, so the order is by
# speed with no timing, whose noise could make two preparations differ.
FORMS = {"int8": ("qkv", "out", "fc1", "fc2"), "mixed": ("qkv", "out", "fc1"), "float32": ()}
# In float32 in every form. The first layer's results are the most sensitive to rounded inputs: with these two
# products 8-bit as well, sketches agreed with float32 to 0.984 in place of 0.996.
_SENSITIVE = ("0.out", "0.fc2")
# The mean cosine to float32 that a form must reach on the trial inputs.
MIN_AGREEMENT = {VISION: 0.995, TEXT: 0.998}

_TOKENS = "text_model.embeddings.token_embedding.weight"
_TOKEN_ROWS_AT_ONCE = 8192  # 25 MB of the default model's 786

Inputs = Sequence[NDArray[Any]]


def convert(published: Path, folder: Path) -> None:
    """Fills the empty `folder` from the three files in `published`."""
    try:
        _convert(published, folder)
    except OSError, MemoryError:
        raise
    except Exception as error:  # Four parsers read these files, each with errors of its own.
        raise ModelUnavailable(
            f"The files in {published} are not a usable SigLIP 2 model ({error}). "
            "Download them again, or set INKLING_MODEL to another model."
        ) from error


def _convert(published: Path, folder: Path) -> None:
    checkpoint = Checkpoint(published)
    side, length = picture_side(checkpoint), checkpoint.architecture(TEXT).length
    shutil.copyfile(published / TOKENIZER, folder / TOKENIZER)
    _write_token_table(checkpoint, folder / TOKEN_TABLE)
    vocabulary = Vocabulary(folder, length)
    inputs: dict[str, list[Inputs]] = {
        VISION: [
            [squash(picture, side) for picture in pictures]
            for pictures in (samples.calibration_pictures(), samples.trial_pictures())
        ],
        TEXT: [[vocabulary.rows(text) for text in texts] for texts in (samples.CALIBRATION_TEXTS, samples.TRIAL_TEXTS)],
    }
    forms, agreement = {}, {}
    for tower in tqdm(inputs, desc="Preparing the model", unit="tower", leave=False, disable=None):
        calibration, trials = inputs[tower]
        forms[tower], agreement[tower] = _write_fastest(checkpoint, tower, folder, calibration, trials)
    Manifest(
        picture_side=side,
        text_length=length,
        logit_scale=math.exp(checkpoint.tensor("logit_scale").item()),
        logit_bias=checkpoint.tensor("logit_bias").item(),
        forms=forms,
        agreement=agreement,
        machine=machine(),
    ).write(folder)


def _write_token_table(checkpoint: Checkpoint, path: Path) -> None:
    # Appended, not mapped: on a full disk a write raises an error, where a mapped page would kill the process.
    rows, width = checkpoint.shape(_TOKENS)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f2", "fortran_order": False, "shape": (rows, width)})
        for start in range(0, rows, _TOKEN_ROWS_AT_ONCE):
            chunk = checkpoint.tensor(_TOKENS, slice(start, min(rows, start + _TOKEN_ROWS_AT_ONCE)))
            file.write(chunk.astype("<f2").tobytes())


def _write_fastest(
    checkpoint: Checkpoint, tower: str, folder: Path, calibration: Inputs, trials: Inputs
) -> tuple[str, float]:
    """Leaves the first form that agrees in `folder`, and gives its name and its agreement."""
    path = graph_path(folder, tower)
    write_tower(checkpoint, tower, path, taps=True)
    channels, expected = _measure(path, calibration), _embed(path, trials)
    np.savez(witness_path(folder, tower), input=trials[0], embedding=expected[0])
    for form, products in FORMS.items():
        chosen = {site: seen for site, seen in channels.items() if site.endswith(products) and site not in _SENSITIVE}
        write_tower(checkpoint, tower, path, chosen)
        agreement = float(np.sum(_embed(path, trials) * expected, axis=1).mean())
        if agreement >= MIN_AGREEMENT[tower]:
            return form, agreement
    raise ValueError(f"its {tower} tower gives no finite result")


def _measure(tapped: Path, inputs: Inputs) -> dict[str, Channels]:
    session = Session(tapped, SEVERAL_THREADS)
    seen = defaultdict(list)
    for value in inputs:
        outputs = session(value)
        del outputs[EMBEDDING]
        for site, activations in outputs.items():
            seen[site].append(Channels.of(activations))
    return {site: Channels.merged(parts) for site, parts in seen.items()}


def _embed(graph: Path, inputs: Inputs) -> Floats:
    session = Session(graph, SEVERAL_THREADS)
    return np.stack([session(value)[EMBEDDING] for value in inputs])
