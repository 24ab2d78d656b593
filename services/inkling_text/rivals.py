"""Whether a picture shows what some words say, judged by whether other words explain it better.

A tiger is quite like "lion", and a threshold on that likeness would take it for one; but it is more like "tiger". So
the query competes with the everyday words nearest to it, and its own kinds speak for it: few pictures are much like
"animal". `training/rivals.py` embeds those words with the default model. The constants were chosen on Sketchy's class
names and checked on broader words.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling_runtime.modes import Evidence, Parts, Query
from inkling_runtime.modes.encoded import cosines
from inkling_text import networks, words
from inkling_text.wordnet import nouns
from inkling_vision import vectors
from inkling_vision.encoder import DEFAULT_MODEL_ID

Floats = NDArray[np.float32]
Chosen = NDArray[np.intp]
"""Places in the vocabulary."""

FILE, PRODUCT = "rivals.npz", "best_product.onnx"
RIVALS = 128
"""Farther words name what may well be in the same picture, as a dog is on a beach."""
RIVAL_WEIGHT, KIND_WEIGHT = 0.5, 0.65
THRESHOLD, SCALE = 0.048, 0.0065
"""In cosines: where a match is as likely as not, and how far the odds change by a factor of e."""
LEAST_FOR_KINDS, LEAST = 0.05, 0.07
"""Cosines below which a picture is not looked into: before its kinds have spoken for the query, and after."""
NO = -12.0
"""The log odds of such a picture."""
SAME, TRANSLATION = 0.99, 0.93
"""The cosines between two embeddings of one word, and between a word and its nearest in another language."""
RELATED = 0.85
COLOURS = "black blue brown green grey orange pink purple red white yellow".split()  # noqa: SIM905
"""The basic terms of Berlin and Kay."""
FOR_COLOURS = 0.03
ALLOWANCES = {
    **dict.fromkeys(["chromatic color", "achromatic color"], FOR_COLOURS),
    **dict.fromkeys(
        ["person", "people", "location", "geological formation", "body of water", "water", "sky", "grass"], 0.015
    ),
}
"""Colours, people and settings are seldom all that a caption says, so the model finds them less like any picture."""
AT_ONCE = 512
"""Pictures in one product, whose sums then stay in the cache."""
_NONE = np.empty(0, np.intp)


class Vocabulary(NamedTuple):
    """A word's embedding is `codes * scale + mean`."""

    words: list[str]
    numbers: NDArray[np.intp]
    """As nouns."""
    codes: NDArray[np.int8]
    scales: Floats
    mean: Floats

    def cosines(self, embedding: Floats) -> Floats:
        return vectors.dot(embedding, self.codes, self.scales) + self.mean @ embedding

    def embeddings(self, chosen: Chosen) -> Floats:
        return self.codes[chosen] * self.scales[chosen, None] + self.mean


@dataclass(frozen=True)
class Claim:
    """That a picture shows something."""

    embedding: Floats
    kinds: Chosen
    rivals: Chosen
    allowance: float = 0.0
    other_colours: Chosen | None = None
    """Any plain figure is somewhat like every colour's name, so a colour has to do about as well as these."""
    derived_evidence: Evidence | None = None
    """Replaces the rivals and thresholds of this module, for a model other than the default."""

    def odds(self, likeness: Floats, block: Parts) -> Floats:
        """In log odds, from the pictures' cosines with `embedding`, where one picture in a hundred matches."""
        if gauge := self.derived_evidence:
            return (likeness - np.float32(gauge.threshold)) / np.float32(gauge.scale)
        support = likeness.copy()
        if len(self.kinds):
            some = np.flatnonzero(likeness >= LEAST_FOR_KINDS)
            support[some] += KIND_WEIGHT * np.maximum(_best(self.kinds, block, some) - likeness[some], 0)
        support += self.allowance
        some = np.flatnonzero(support >= LEAST)
        odds = np.full(len(likeness), NO, np.float32)
        odds[some] = (support[some] - RIVAL_WEIGHT * _best(self.rivals, block, some) - THRESHOLD) / SCALE
        if self.other_colours is not None:
            odds[some] = np.minimum(odds[some], (likeness[some] - _best(self.other_colours, block, some)) / SCALE + 1)
        return odds


def claim(query: Query, text: str) -> Claim:
    encoder = query.encoder()
    embedding = encoder.text(text)
    if encoder.model_id != DEFAULT_MODEL_ID:
        return Claim(embedding, _NONE, _NONE)  # `Meaning` adds its `derived_evidence`
    table, known = nouns(), vocabulary()
    nearness = known.cosines(embedding)
    named = [segment for segment in table.segments(text) if segment not in words.FILLERS]
    if len(named) == 1 and not table.numbers(named[0]) and nearness.max() >= TRANSLATION:
        named = [known.words[int(nearness.argmax())]]

    kinds, generics = np.zeros((2, table.concepts), np.float32)
    for noun in named:
        for concept, credence in table.meanings(noun).items():
            ancestors = list(table.ancestors(concept))
            generics[ancestors] = np.maximum(generics[ancestors], credence)
            for level in table.descendants([concept]):
                kinds[level] = np.maximum(kinds[level], credence)
    is_kind = (table.by_noun(kinds)[known.numbers] > RELATED) | (nearness > SAME)
    others = np.flatnonzero(~is_kind & (table.by_noun(generics)[known.numbers] <= RELATED))
    rivals = others[np.argsort(-nearness[others], kind="stable")[:RIVALS]]
    if len(named) != 1:  # any dog is a kind of "dog", and not of "dog with a ball"
        return Claim(embedding, _NONE, rivals)
    allowance = _allowance(named[0])
    colours = others[np.isin(known.words, COLOURS)[others]] if allowance == FOR_COLOURS else None
    return Claim(embedding, np.flatnonzero(is_kind), rivals, allowance, colours)


def _allowance(noun: str) -> float:
    table = nouns()
    senses = list(table.senses(noun))
    # A word that is mostly an adjective, such as "white", has its usual sense anywhere among those of the noun.
    above = {each for sense in senses[: 1 if table.names_a_thing(noun) else None] for each in table.ancestors(sense)}
    return max((more for root, more in ALLOWANCES.items() if next(iter(table.senses(root))) in above), default=0.0)


def _best(chosen: Chosen, block: Parts, some: NDArray[np.intp]) -> Floats:
    """For some pictures, the highest cosine with any of these words, and at least 0.

    The products are of bytes, which is exact wherever in the block a picture is, and twice as fast as BLAS.
    """
    known, best = vocabulary(), np.zeros(len(some), np.float32)
    theirs = {"words": np.ascontiguousarray(_unsigned(known.codes[chosen]).T), "scales": known.scales[chosen]}
    for start in range(0, len(some) if len(chosen) else 0, AT_ONCE):
        pictures = {name: block[name].take(some[start : start + AT_ONCE], axis=0) for name in ("codes", "scale")}
        [products] = _product().run(None, {"pictures": _unsigned(pictures["codes"]), **theirs})
        best[start : start + AT_ONCE] = products * pictures["scale"] + cosines(known.mean, pictures)
    return np.maximum(best, 0)


def _unsigned(codes: NDArray[np.int8]) -> NDArray[np.uint8]:
    return codes.view(np.uint8) ^ np.uint8(128)


@cache
def _product() -> Any:
    return networks.session(Path(__file__).with_name(PRODUCT))


@cache
def vocabulary() -> Vocabulary:
    with (files("inkling_text") / FILE).open("rb") as file, np.load(file) as table:
        listed, *coded = (table[name] for name in ("words", "codes", "scales", "mean"))
    return Vocabulary(listed.tolist(), np.array([nouns().numbers(word)[0] for word in listed.tolist()]), *coded)
