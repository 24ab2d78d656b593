"""Finds successors at other paths: pictures that were moved and also saved again, converted, resized or cropped.

File names and an index of keypoints propose a few pairs, and only those are compared. The cost is therefore linear in
the numbers of removed and of added pictures.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import batched
from threading import Event
from typing import Any

from sqlalchemy import Row, select

from inkling_indexer.jobs import check_stop
from inkling_indexer.succession import candidates, retrieval
from inkling_indexer.succession.candidates import Arrival
from inkling_indexer.succession.edits import estimate_edit
from inkling_indexer.succession.features import decode_thumbnail
from inkling_indexer.succession.transfer import list_collections, read_version
from inkling_runtime.catalog.schema import removals, thumbnails
from inkling_runtime.service import Resources
from inkling_vision.alignment import Bytes

INDEX_BATCH_SIZE = 500
"""Removed pictures in one `FeatureIndex`, which then takes about 130 MB."""
MIN_SCANNED_COUNT, SCANNED_PER_REMOVAL, MAX_SCANNED_COUNT = 300, 4, 10_000
"""How many of the latest arrivals are looked up in that index. The search modes cover the older ones."""
MAX_VERIFIED_COUNT = 6
"""Candidates from that index, for one removed picture."""


class SuccessorSearch:
    """One search, for the `removed` rows of `removals`, with the columns `has_file` and `has_user_input` added.

    Those with `has_user_input` come first, and are all looked up.
    """

    def __init__(self, resources: Resources, removed: Sequence[Row[Any]], stop: Event) -> None:
        self._resources, self._catalog, self._stop = resources, resources.catalog, stop
        self._removed = {removal.picture: removal for removal in removed}
        self._successors: dict[int, int] = {}
        with self._catalog.read() as db:
            self._eligible_collections = candidates.read_eligible_collections(db)
        self._queries: dict[int, retrieval.Query] = {}

    def find_successors(self) -> dict[int, int]:
        """Return the successor's row by removed picture's row. No picture is the successor of two."""
        with self._catalog.read() as db:
            arrivals = candidates.list_arrivals(db, min(map(_get_start_revision, self._removed.values())))
        if not arrivals:
            return {}
        by_name = candidates.find_by_name(list(self._removed.values()), arrivals)
        self._assign({row: self._filter_arrivals(row, matches) for row, matches in by_name.items()})

        unresolved = [
            row
            for row, removal in self._removed.items()
            if row not in self._successors and arrivals[0].since > _get_start_revision(removal)
        ]
        scanned_count = min(max(MIN_SCANNED_COUNT, SCANNED_PER_REMOVAL * len(unresolved)), MAX_SCANNED_COUNT)
        for batch in batched(unresolved, INDEX_BATCH_SIZE, strict=False):
            assigned = set(self._successors.values())
            arrivals = [arrival for arrival in arrivals if arrival.picture not in assigned]
            self._queries = {row: query for row, query in self._queries.items() if row not in assigned}
            self._assign(self._find_by_features(batch, arrivals[:scanned_count]))
            if len(arrivals) > scanned_count:
                self._assign(self._find_by_search(batch, arrivals[scanned_count].since))
            # A spreadsheet may annotate a million pictures, and a removed root leaves them all without a successor.
            if len(self._successors) == len(assigned) and not self._removed[batch[0]].has_user_input:
                break
        return self._successors

    def _get_target_collections(self, row: int) -> set[int]:
        """A picture that is still in another collection only has a successor in the collection that it left."""
        removal = self._removed[row]
        return {removal.collection} if removal.has_file else self._eligible_collections[removal.collection]

    def _filter_arrivals(self, row: int, arrivals: Iterable[Arrival]) -> list[int]:
        start_revision, targets = _get_start_revision(self._removed[row]), self._get_target_collections(row)
        return [each.picture for each in arrivals if each.since > start_revision and each.collection in targets]

    def _find_by_features(self, rows: Sequence[int], arrivals: Sequence[Arrival]) -> dict[int, list[int]]:
        if not arrivals:
            return {}
        index = retrieval.FeatureIndex({row: self._get_features(row) for row in rows})
        scored = defaultdict(list)
        for arrival in arrivals:
            check_stop(self._stop)
            self._resources.precedence.give_way()
            if arrival.picture not in self._queries:
                self._queries[arrival.picture] = retrieval.build_query(self._read_thumbnail(arrival.picture))
            for match in index.find_matches(self._queries[arrival.picture]):
                scored[match.row].append((match.score, arrival))
        return {
            row: self._filter_arrivals(row, (arrival for _, arrival in sorted(pairs, reverse=True)))[
                :MAX_VERIFIED_COUNT
            ]
            for row, pairs in scored.items()
        }

    def _find_by_search(self, rows: Sequence[int], unscanned_revision: int) -> dict[int, list[int]]:
        """`unscanned_revision` is that of the latest arrival which `_find_by_features` was not given."""
        found = {}
        for row in rows:
            check_stop(self._stop)
            removal = self._removed[row]
            if row not in self._successors and unscanned_revision > _get_start_revision(removal):
                hits = list(candidates.find_by_search(self._resources, row))
                with self._catalog.read() as db:
                    found[row] = [hit for hit in hits if list_collections(db, hit) & self._get_target_collections(row)]
        return found

    def _assign(self, candidates_by_row: Mapping[int, Collection[int]]) -> None:
        """Verify the candidates, and assign the most similar pairs first."""
        assigned, pairs = set(self._successors.values()), []
        for row, proposed in candidates_by_row.items():
            if not (unassigned := set(proposed) - assigned - {row}):
                continue
            with self._catalog.read() as db:
                old = read_version(db, row)
                versions = {candidate: read_version(db, candidate) for candidate in unassigned}
            for candidate, new in versions.items():
                check_stop(self._stop)
                if edit := estimate_edit(old, new, in_place=False):
                    pairs.append((edit.similarity, candidate, row))
        for _, candidate, row in sorted(pairs, reverse=True):
            if row not in self._successors and candidate not in assigned:
                self._successors[row] = candidate
                assigned.add(candidate)

    def _get_features(self, row: int) -> bytes:
        """They are cached in the catalog, since an orphan is compared with the arrivals of every later run."""
        check_stop(self._stop)
        key = {"collection": self._removed[row].collection, "picture": row}
        with self._catalog.read() as db:
            packed = db.scalar(select(removals.c.features).filter_by(**key))
        if packed is None:
            packed = retrieval.pack_features(self._read_thumbnail(row))
            with self._catalog.write() as db:
                db.execute(removals.update().filter_by(**key).values(features=packed))
        return packed

    def _read_thumbnail(self, row: int) -> Bytes:
        with self._catalog.read() as db:
            return decode_thumbnail(db.execute(select(thumbnails.c.jpeg).filter_by(picture=row)).scalar_one())


def _get_start_revision(removal: Row[Any]) -> int:
    """Return the revision after which a successor must have arrived."""
    return max(removal.searched_revision, removal.revision - 1 if removal.has_file else 0)
