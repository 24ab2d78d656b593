"""`names`: the pictures of the people that a text names, by the faces that users have given those names."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from inkling_face import dsw, roster
from inkling_face.faces import CHIPS, best_faces
from inkling_face.identity import IDENTITIES
from inkling_face.mentions import mentions
from inkling_face.roster import COMPARED, DOUBTFUL, Label, Roster
from inkling_runtime.catalog.schema import annotations, collections
from inkling_runtime.catalog.visibility import get_visibility
from inkling_runtime.modes import (
    Descriptor,
    ExclusiveScores,
    Method,
    NoOptions,
    Parts,
    Query,
    Refined,
    Scores,
    Unusable,
)
from inkling_runtime.modes.shard import View

WHOLE_MATCH, UNWANTED = 8.0, -30.0
"""As `keywords` scores a rare word, and one after a minus."""
LEAST_SHARE = 0.5
"""What a name counts for among other words, beside which it may be a mere word, such as "rose"."""
GIVEN = 50.0
"""The log odds of a name that a user gave: above any that is inferred."""


class Sightings(NamedTuple):
    rows: NDArray[np.int32]
    odds: NDArray[np.float32]
    """Their logarithms."""
    boxes: NDArray[np.float32]


def prepare(query: Query, _options: NoOptions) -> str:
    if not query.text:
        raise Unusable("give the name of someone whose face has been named")
    return query.text


@dataclass(frozen=True, kw_only=True)
class _Names(Method[str]):
    @property
    def descriptors(self) -> tuple[Descriptor, ...]:
        return IDENTITIES, dsw.GRIDS, CHIPS  # those of both installs, since only what a method names is erased

    def scan_shard(self, prepared: str, view: View) -> Scores:
        with view.catalog.read() as db:
            visibility = get_visibility(db, view.collections)
            # A name stays known when its face is cropped out or its picture is removed. It then matches nobody.
            is_known = roster.build_label_filter(visibility, include_removed=True) & (annotations.c.weight > 0)
            known = db.scalars(select(annotations.c.text).where(is_known).distinct())
            said = mentions(prepared, {name.casefold() for name in known})
            if not (said.wanted or said.unwanted):
                raise Unusable(f"no face has been named {prepared!r}")
            labels = roster.read_labels(db, roster.build_label_filter(visibility), annotations.c.confirmed)
            methods = db.scalars(select(collections.c.methods).where(collections.c.id.in_(view.collections))).all()
        # With faces off, nothing is inferred, even from descriptors that another collection keeps.
        named = Roster(view.catalog, labels if any(roster.SOURCE in each for each in methods) else [], view.fit)
        seen = {person: _sightings(person, labels, named, view) for person in said.unwanted.union(*said.wanted)}
        rows = np.unique(np.concatenate([each.rows for each in seen.values()]))

        def likeliest(people: set[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
            odds, boxes = np.full(len(rows), -np.inf, np.float32), np.full((len(rows), 4), np.nan, np.float32)
            for theirs in (seen[person] for person in sorted(people)):
                places = np.searchsorted(rows, theirs.rows)
                better = theirs.odds > odds[places]
                odds[places[better]], boxes[places[better]] = theirs.odds[better], theirs.boxes[better]
            return odds, boxes

        odds, boxes = (np.stack(each, axis=1) for each in zip(*map(likeliest, said.wanted or [set()]), strict=True))
        chances = 1 / (1 + np.exp(-odds))
        values = chances.max(axis=1) if said.either else chances.mean(axis=1)
        values *= WHOLE_MATCH * max(said.share, LEAST_SHARE)
        evidence = odds.max(axis=1) if said.either else odds.min(axis=1)
        barred = likeliest(said.unwanted)[0] > 0
        values[barred], evidence[barred], boxes[barred] = UNWANTED, -np.inf, np.nan
        return (ExclusiveScores if said.requires_person else Scores)(rows, values, boxes, evidence)


def _sightings(person: str, labels: list[Label], named: Roster, view: View) -> Sightings:
    """What users have said holds whatever the faces look like."""
    inferred = _inferred(person, named, view)
    place_of = {row: place for place, row in enumerate(inferred.rows.tolist())}
    kept, given = np.ones(len(place_of), bool), {}
    for label in labels:
        theirs, place = label.person == person, place_of.get(label.row)
        if theirs and not label.denied and label.row % view.shard.count == view.shard.number:
            given[label.row] = label.box
        elif label.denied == theirs and place is not None and label.is_on(inferred.boxes[place].tolist()):
            kept[place] = False
    kept &= ~np.isin(inferred.rows, list(given))
    return Sightings(
        np.concatenate([inferred.rows[kept], np.array(list(given), np.int32)]),
        np.concatenate([inferred.odds[kept], np.full(len(given), GIVEN, np.float32)]),
        np.concatenate([inferred.boxes[kept], np.array(list(given.values()), np.float32).reshape(-1, 4)]),
    )


def _inferred(person: str, named: Roster, view: View) -> Sightings:
    def score(block: Parts) -> Refined:
        odds = named.odds(person, block)
        return best_faces(block, odds, odds, DOUBTFUL)

    judge = named.judges.get((person, False))
    if isinstance(judge, dsw.Judge):
        rough = view.score(COMPARED, lambda block: best_faces(block, judge.promise(block), faceless=-1))
        scores = view.score_stored(COMPARED, score, rough.rows[rough.values > 0])
    else:
        scores = view.score(COMPARED, score) if judge else Scores.joining([])
    if scores.evidence is None or scores.boxes is None:
        return Sightings(np.empty(0, np.int32), np.empty(0, np.float32), np.empty((0, 4), np.float32))
    likely = scores.evidence > DOUBTFUL
    return Sightings(scores.rows[likely], scores.evidence[likely], scores.boxes[likely, 0])


METHOD = _Names(
    name="names",
    summary="The people that the text names, in every picture where a face looks like one that was given the name.",
    prepare=prepare,
    absolute=True,
    on_by_default=False,
)
