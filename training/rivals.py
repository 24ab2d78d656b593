"""Embed the everyday words against which `meaning` weighs a query: python training/rivals.py

They are WordNet's names of things, places, people and colours that are common enough for the model's tokenizer to
keep whole. Takes about four minutes on one core. Writes services/inkling_text/rivals.npz.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from inkling_runtime.settings import Settings
from inkling_text.rivals import COLOURS, FILE
from inkling_text.wordnet import nouns
from inkling_vision.encoder import DEFAULT_MODEL, Encoder, prepare
from inkling_vision.encoder.layout import TOKENIZER
from inkling_vision.vectors import quantise

OUTPUT = Path(__file__).parents[1] / "services/inkling_text" / FILE

THINGS = (
    *("animal", "plant", "fungus", "artifact", "food", "produce", "natural object"),
    *("geological formation", "body of water", "atmospheric phenomenon"),
)
PEOPLE = "baby boy child crowd family girl man people person woman".split()  # noqa: SIM905
"""WordNet's kinds of person are mostly trades and characters, which no picture shows."""
MAIN_SENSE = 0.8
"""The least likelihood of the sense by which a word is chosen."""


def chosen(is_one_token: Callable[[str], bool]) -> list[str]:
    table = nouns()
    roots = {concept for thing in THINGS for concept, likelihood in table.senses(thing).items() if likelihood >= 0.5}

    def is_a_thing(word: str) -> bool:
        main = (concept for concept, likelihood in table.senses(word).items() if likelihood >= MAIN_SENSE)
        return any(table.name(concept) == word and roots & table.ancestors(concept).keys() for concept in main)

    common = (word for word in table.lemmas if word.isalpha() and table.names_a_thing(word) and is_one_token(word))
    return sorted({*filter(is_a_thing, common), *PEOPLE, *COLOURS})


def main(folder: Path, embed: Callable[[str], NDArray[np.float32]]) -> None:
    tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER))
    words = chosen(lambda word: len(tokenizer.encode(f"a {word}")) == 2)
    embeddings = np.stack([embed(word) for word in words])
    mean = embeddings.mean(axis=0)  # most of any embedding, which would waste the codes' range
    codes, scales = quantise(embeddings - mean)
    np.savez_compressed(OUTPUT, words=words, mean=mean, codes=codes, scales=scales)


if __name__ == "__main__":
    model = prepare(DEFAULT_MODEL, Settings().cache / "models")
    main(model, Encoder(model).text)
