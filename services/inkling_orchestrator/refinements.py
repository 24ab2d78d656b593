"""The scores of a stage's costly methods, for the pictures that they have been asked about."""

from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from inkling.search import Box
from inkling_orchestrator.chain import Places, Vector
from inkling_orchestrator.evidence import boxes_of, evidence_of, weigh
from inkling_orchestrator.gathering import Gathered, Gatherer
from inkling_orchestrator.plans import Term

STANDARD_SAMPLE = 65_536
"""Scans are standardised against at most this many pictures, the first by id, which is right to a part in 250."""


def location_and_spread(term: Term, judged: Vector) -> tuple[float, float]:
    if term.method.absolute or not len(judged):
        return 0.0, 1.0
    sample = judged[:STANDARD_SAMPLE].astype(np.float64)
    return float(sample.mean()), float(sample.std()) or 1.0


@dataclass
class _Method:
    gatherer: Gatherer
    term: Term
    weight: float
    scanned_boxes: dict[int, list[Box]]
    scanned_evidence: Vector | None
    """What its scan said, which holds for the pictures that are not refined."""
    mean: float = 0.0
    boxes: dict[int, list[Box]] = field(default_factory=dict)
    values: Vector = field(default_factory=lambda: np.empty(0, np.float32))
    evidence: Vector = field(default_factory=lambda: np.empty(0, np.float32))
    """These two have an entry for each picture, in the order asked: NaN if the method could not say."""

    def add(self, asked: Places, gathered: Gathered) -> None:
        values, evidence = np.full((2, len(asked)), np.nan, np.float32)
        answered = np.searchsorted(asked, gathered.places)
        values[answered] = gathered.values
        if (said := evidence_of(self.term, gathered)) is not None:
            evidence[answered] = said
        self.values, self.evidence = np.append(self.values, values), np.append(self.evidence, evidence)
        self.boxes |= boxes_of(gathered)


class Refinements:
    """Places are given in ascending order, and are fetched before they are read."""

    def __init__(self) -> None:
        self._methods: list[_Method] = []
        self._asked: tuple[Places, Places] = np.empty(0, np.intp), np.empty(0, np.intp)
        """The places so far, ascending, and the entry of each."""
        self._lock = Lock()

    def __bool__(self) -> bool:
        return bool(self._methods)

    @property
    def need_sample(self) -> bool:
        return any(not each.term.method.absolute for each in self._methods)

    @property
    def size(self) -> int:
        """In bytes, with the clue, which is kept for the pictures that are yet to be asked about."""
        scanned = sum(each.scanned_evidence.nbytes for each in self._methods if each.scanned_evidence is not None)
        return scanned + self._methods[0].gatherer.clue.size if self._methods else 0

    def include(self, gatherer: Gatherer, term: Term, scan: Gathered) -> None:
        evidence = None
        if scan.evidence is not None:
            evidence = np.full(count := len(gatherer.members), np.nan, np.float32)
            evidence[scan.among(count)] = scan.evidence
        self._methods.append(_Method(gatherer, term, term.weight * scan.trust, boxes_of(scan), evidence))

    def fetch(self, places: Places) -> None:
        with self._lock:
            known, entries = self._asked
            if not len(new := np.setdiff1d(places, known, assume_unique=True)):
                return
            sent = [(each, each.gatherer.send(each.term, new)) for each in self._methods]
            for each, gathered in [(each, each.gatherer.collect(each.term, pending)) for each, pending in sent]:
                each.add(new, gathered)
            at = np.searchsorted(known, new)
            self._asked = np.insert(known, at, new), np.insert(entries, at, len(known) + np.arange(len(new)))

    def standardise(self, sample: Places) -> None:
        self.fetch(sample)
        for each in self._methods:
            values = each.values[self._entries(sample)]
            each.mean, spread = location_and_spread(each.term, values[~np.isnan(values)])
            each.weight /= spread

    def blend(self, places: Places) -> Vector:
        total = np.zeros(len(places), np.float32)
        for each in self._methods:
            total += np.nan_to_num(each.values[self._entries(places)] - each.mean) * each.weight
        return total

    def evidence(self, scanned: Vector, places: Places) -> Vector:
        """With these places refined, given what the other methods say."""
        evidence = scanned.copy()
        for each in self._methods:
            if each.scanned_evidence is not None:
                weigh(evidence, slice(None), each.scanned_evidence)
        evidence[places] = scanned[places]
        for each in self._methods:
            weigh(evidence, places, each.evidence[self._entries(places)])
        return evidence

    def boxes(self, place: int, *, refined: bool) -> list[Box]:
        known = (each.boxes if refined else each.scanned_boxes for each in self._methods)
        return next((some[place] for some in known if place in some), [])

    def _entries(self, places: Places) -> Places:
        known, entries = self._asked
        return entries[np.searchsorted(known, places)]
