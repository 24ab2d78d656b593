"""What a prepared model's folder holds: the contract between preparing it and running it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

# Part of a prepared folder's name. Raise it when the files or the graphs' inputs and outputs change.
FORMAT = 1

DEFAULT_MODEL_ID = "6173b65043811316181acb6c85e04b77"
"""The id of the model that the shipped arrays and thresholds are fitted to."""

MODEL_ID_FILE = "model-id"
MANIFEST = "manifest.json"
TOKENIZER = "tokenizer.model"
TOKEN_TABLE = "tokens.npy"
VISION = "vision"
TEXT = "text"

# The vision layers whose normalised input is given out, for methods that match the parts of pictures.
PATCH_LAYERS = range(3, 11)


def graph_path(folder: Path, tower: str) -> Path:
    return folder / f"{tower}.onnx"


def witness_path(folder: Path, tower: str) -> Path:
    """One input of the tower with its float32 embedding, by which another machine can check the graph."""
    return folder / f"{tower}.witness.npz"


@dataclass(frozen=True)
class Manifest:
    picture_side: int
    text_length: int
    logit_scale: float
    logit_bias: float
    forms: dict[str, str]
    """By tower, the number format that was kept."""
    agreement: dict[str, float]
    """By tower, the mean cosine to float32 on the trial inputs."""
    machine: str
    """The kind of machine on which the agreement was measured."""

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        return cls(**json.loads((folder / MANIFEST).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")
