"""One stage's scores for a whole collection: its methods gathered, standardised and blended.

This is what the stage cache holds. It knows nothing of the stage's scope, weight or place in a chain.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from inkling.errors import InklingError, Unavailable
from inkling.search import Box
from inkling_orchestrator.chain import CERTAIN, Judged, Places, Vector, best
from inkling_orchestrator.evidence import boxes_of, evidence_of, weigh
from inkling_orchestrator.gathering import Declined, DefaultModelRequiredError, Gathered, Gatherer, NoModel
from inkling_orchestrator.plans import Plan, Term
from inkling_orchestrator.refinements import Refinements, location_and_spread
from inkling_runtime.bus import Pending
from inkling_runtime.modes.messages import Scored

SAMPLE = 256
"""Refined scores are standardised against this many pictures: the first by id, which is a random sample."""
DOUBT = 0.25
"""The most, in log odds, that a clue which may be misremembered says against a picture that other clues match."""
DAMPED = 0.25
"""What a difference in score counts for above a blend's knee, and below its floor."""
FLATTENED = 0.02
"""And above its ceiling."""


class StageScores:
    """At a million pictures every pass over a vector shows, so vectors are shared and changed in place."""

    def __init__(self, gatherer: Gatherer, plan: Plan) -> None:
        self._plan = plan
        self._count = count = len(gatherer.members)
        self.notes: list[str] = []
        self.complete = True
        """False if a method was left out for want of the model, or of another mode's service."""
        self._default_only_methods: list[str] = []
        self._boxes: dict[int, list[Box]] = {}
        self._evidence = np.full(count, -DOUBT if plan.blend.floor else -CERTAIN, np.float32)
        self._refinements = Refinements()
        self._latest: tuple[Places, Judged] | None = None

        self._final, provisional = self._scan(gatherer)
        self.leaders = plan.blend.leaders if self._refinements else 0
        sample = np.arange(min(SAMPLE, count))
        self._sample = sample if self._refinements.need_sample else sample[:0]
        coarse = self._final if provisional is None else self._final + provisional
        self._unrefined = self._expected(provisional) if len(self._sample) else coarse
        typical = self._final[sample] + (self._refinements.blend(sample) if len(self._sample) else 0)
        self._floor = float(np.quantile(typical, plan.blend.floor)) if plan.blend.floor and count else None
        self._rerank(gatherer, coarse)
        self.coarse = self._shaped(coarse.copy() if self._refinements else coarse)
        if self._default_only_methods:
            self.notes.append(
                f"The {plan.mode} search is weaker than usual, because these methods work only with the default "
                f"model: {', '.join(self._default_only_methods)}."
            )

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        vectors = 6 if self._refinements else 2
        return 4 * vectors * self._count + self._refinements.size + 2**15

    def judge(self, leaders: Places) -> Judged:
        """Scores with `leaders` refined. The result does not depend on what was refined for earlier calls."""
        if not self._refinements:
            return Judged(self.coarse, self._evidence, lambda place: self._boxes.get(place, []))
        if (latest := self._latest) and np.array_equal(latest[0], leaders):
            return latest[1]
        places = np.union1d(leaders, self._sample)
        refined, refinements, scanned = set(places.tolist()), self._refinements, self._boxes
        judged = Judged(
            self._shaped(self._with_refined(places)),
            refinements.evidence(self._evidence, places),
            lambda place: refinements.boxes(place, refined=place in refined) or scanned.get(place, []),
        )
        self._latest = leaders, judged
        return judged

    def _with_refined(self, places: Places) -> Vector:
        self._refinements.fetch(places)
        scores = self._unrefined.copy()
        scores[places] = self._final[places] + self._refinements.blend(places)
        return scores

    def _rerank(self, gatherer: Gatherer, coarse: Vector) -> None:
        """Adds to `coarse`, and to the vectors that refined scores are made from."""
        if not (terms := [term for term in self._plan.terms if term.method.reranks]) or not self._count:
            return
        scores = self._with_refined(np.sort(best(coarse, self.leaders))) if self._refinements else coarse
        vectors = {id(each): each for each in (scores, coarse, self._final, self._unrefined)}.values()
        for term in terms:
            places = best(scores, term.method.reranks)
            try:
                gathered = self._collect(gatherer, term, gatherer.rerank(term, places, scores[places]))
            except Declined:
                continue
            except Unavailable as error:
                self._weakened(error)
                continue
            for vector in vectors:
                vector[gathered.places] += np.maximum(gathered.values, 0) * (term.weight * gathered.trust)
            self._note_matches(term, gathered)

    def _collect(self, gatherer: Gatherer, term: Term, pending: list[Pending[Scored]]) -> Gathered:
        """Collect the term's scores, and record what the library's model changes about it."""
        try:
            gathered = gatherer.collect(term, pending)
        except DefaultModelRequiredError:
            self._default_only_methods.append(term.method.name)
            raise
        if gathered.note:
            self.notes.append(gathered.note)
        return gathered

    def _note_matches(self, term: Term, gathered: Gathered) -> None:
        if (evidence := evidence_of(term, gathered)) is not None:
            weigh(self._evidence, gathered.among(self._count), evidence)
        self._boxes = boxes_of(gathered) | self._boxes

    def _weakened(self, error: InklingError) -> None:
        self.complete = False
        if (note := f"The {self._plan.mode} search is weaker than usual, because {error}") not in self.notes:
            self.notes.append(note)

    def _scan(self, gatherer: Gatherer) -> tuple[Vector, Vector | None]:
        """The blend of the methods that only scan, and that of the scans which a refinement will replace."""
        count = self._count
        final = provisional = None
        # A method that cannot scan is tried on nothing, which shows whether it can use the query.
        sent = [
            (term, gatherer.send(term, None if term.method.scans else np.empty(0, np.intp)))
            for term in self._plan.terms
            if not term.method.reranks
        ]
        for down in self._plan.down:
            self._weakened(down)
        left_out: list[InklingError] = []
        scans: list[tuple[Term, Gathered]] = []
        for term, pending in sent:
            try:
                gathered = self._collect(gatherer, term, pending)
            except (Declined, NoModel) as error:
                left_out.append(error)
                continue
            except Unavailable as error:
                if term.mode == self._plan.mode:
                    raise
                left_out.append(error)
                self._weakened(error)
                continue
            scans.append((term, gathered))
        exclusive = any(gathered.exclusive for _, gathered in scans)
        unjudged = 0
        for term, gathered in scans:
            if exclusive and not (gathered.exclusive or term.method.name in self._plan.blend.literal):
                term = replace(term, advises=True)
            if term.method.refines:
                self._refinements.include(gatherer, term, gathered)
                provisional = _added(provisional, term, gathered, count)
            else:
                self._note_matches(term, gathered)
                final = _added(final, term, gathered, count)
            if term.method.scans and not term.method.absolute:
                unjudged = max(unjudged, count - len(gathered.places))
        if exclusive and final is not None:
            _rank_matches_first(final, self._evidence > 0)

        no_model = next((error for error in left_out if isinstance(error, NoModel)), None)
        if len(left_out) == len(sent):
            raise min(left_out, key=lambda error: error.status)  # a fault of the query before the lack of a model
        if no_model:
            if count > 1 and not any(each is not None and each.any() for each in (final, provisional)):
                raise no_model
            self._weakened(no_model)
        if unjudged:
            self.notes.append(
                f"{unjudged:,} of {count:,} pictures are not yet indexed for {self._plan.mode}, and count as average."
            )
        return np.zeros(count, np.float32) if final is None else final, provisional

    def _expected(self, provisional: Vector | None) -> Vector:
        """What a regression on the sample expects any picture to score once it is refined."""
        assert provisional is not None
        sample = self._sample
        self._refinements.standardise(sample)
        known = np.column_stack([provisional[sample], self._final[sample], np.ones(len(sample))])
        a, b, c = np.linalg.lstsq(known, self._refinements.blend(sample), rcond=1e-6)[0].astype(np.float32)
        provisional *= a
        provisional += (b + 1) * self._final + c
        return provisional

    def _shaped(self, scores: Vector) -> Vector:
        """Changes what the stage adds to a sum, in place, and never its own order."""
        for bend, slope in (self._plan.blend.knee, DAMPED), (self._plan.blend.ceiling, FLATTENED):
            if bend is not None:
                above = np.flatnonzero(scores > bend)
                scores[above] = bend + (scores[above] - bend) * slope
        if self._floor is not None:
            above_floor = np.maximum(scores - self._floor, 0) * (1 - DAMPED)
            scores *= DAMPED
            scores += above_floor
        return scores


def _rank_matches_first(scores: Vector, matches: NDArray[np.bool_]) -> None:
    """Raise `scores[matches]` above all others, in place, so that the `good` prefix of the ranking has no others."""
    if matches.any() and not matches.all():
        scores[matches] += max(float(scores.max(where=~matches, initial=-np.inf) - scores[matches].min()) + 1, 0)


def _added(total: Vector | None, term: Term, gathered: Gathered, count: int) -> Vector:
    """With a scan's weighted standard scores, which replace its values. Unjudged pictures get 0, the average."""
    scores = gathered.values
    mean, spread = location_and_spread(term, scores)
    scores -= np.float32(mean)
    scores *= np.float32(term.weight * gathered.trust / spread)
    if total is None:
        if len(scores) == count:
            return scores
        total = np.zeros(count, np.float32)
    total[gathered.among(count)] += scores
    return total
