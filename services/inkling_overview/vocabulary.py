"""Words that a group can be named by, with the default model's embeddings of them. `training/labels.py` makes them."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from inkling_vision import vectors
from inkling_vision.agglomeration import Floats

FILE = "labels.npz"


class Vocabulary(NamedTuple):
    words: list[str]
    embeddings: Floats
    subjects: int
    """So many words come first, which can stand alone. The rest, such as colours, only tell namesakes apart."""


def prompt(word: str) -> str:
    return f"a photo of {word}"


@cache
def shipped() -> Vocabulary:
    with (files("inkling_overview") / FILE).open("rb") as file, np.load(file) as arrays:
        embeddings = vectors.unit(arrays["codes"].astype(np.float32))
        return Vocabulary(arrays["words"].tolist(), embeddings, int(arrays["subjects"]))
