"""`meaning`: the cosine between the encoder's embeddings of the words and of each picture.

The encoder knows neither OR nor minus, and would be drawn towards a word after one. So each alternative is embedded by
itself and the best counts, and a picture loses as far as it seems to show something unwanted.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inkling_runtime.modes import ArrayMethod, NoOptions, Parts, Query, Refined, Scores
from inkling_runtime.modes.encoded import EMBEDDING, cosines
from inkling_runtime.modes.shard import View
from inkling_text import matching, rivals, syntax
from inkling_text.derived_evidence import derive_evidence
from inkling_text.rivals import Claim
from inkling_text.word_index import index_for
from inkling_vision.encoder import DEFAULT_MODEL_ID

PENALTY = 0.1
"""In cosines: about all that a match has."""
SUSPICION = 2.0
"""In log odds. What is unwanted need not be the subject to spoil a picture."""


class Prepared(NamedTuple):
    parsed: syntax.Parsed
    wanted: list[Claim]
    unwanted: list[Claim]


def prepare(query: Query, options: NoOptions) -> Prepared:
    parsed = syntax.prepare(query, options)
    wanted, unwanted = parsed.wanted, parsed.unwanted[: syntax.MOST_READINGS]
    return Prepared(parsed, *([rivals.claim(query, text) for text in texts] for texts in (wanted, unwanted)))


def _judge(claims: list[Claim], block: Parts) -> tuple[rivals.Floats, rivals.Floats]:
    """The cosines and the log odds, of whichever claim fits each picture best."""
    likeness = [cosines(claim.embedding, block) for claim in claims]
    odds = [claim.odds(each, block) for claim, each in zip(claims, likeness, strict=True)]
    return np.max(likeness, axis=0), np.max(odds, axis=0)


def scan(prepared: Prepared, block: Parts) -> Refined:
    if not prepared.unwanted:
        likeness, odds = _judge(prepared.wanted, block)
        return Refined(likeness, evidence=odds)
    unlikeness, against = _judge(prepared.unwanted, block)
    against += SUSPICION
    if not prepared.wanted:
        return Refined(-unlikeness, evidence=-against)
    likeness, odds = _judge(prepared.wanted, block)
    shown = (1 + np.tanh(against / 2)) / 2
    return Refined(likeness - PENALTY * shown, evidence=np.minimum(odds, -against))


@dataclass(frozen=True, kw_only=True)
class Meaning(ArrayMethod[Prepared]):
    def scan_shard(self, prepared: Prepared, view: View) -> Scores:
        if view.get_encoder().model_id != DEFAULT_MODEL_ID:
            if not (evidence := derive_evidence(view)):
                return Scores.joining([])
            positive, negative = (
                [replace(claim, derived_evidence=evidence) for claim in claims] for claims in prepared[1:]
            )
            prepared = Prepared(prepared.parsed, positive, negative)
        scores = super().scan_shard(prepared, view)
        if prepared.unwanted and scores.evidence is not None:
            excluded = matching.excluded(index_for(view), prepared.parsed)
            scores.evidence[np.isin(scores.rows, excluded)] = rivals.NO
        return scores


METHOD = Meaning(
    name="meaning",
    summary="What the picture shows, described in any language that the model knows.",
    descriptor=EMBEDDING,
    prepare=prepare,
    scan=scan,
    pooled=True,
    other_model_note="The library does not use the default model, so the number of good matches is less reliable.",
)
