"""The overview service: which pictures to group, and the reply."""

import hashlib
from collections.abc import Hashable, Sequence
from contextlib import suppress
from threading import Lock

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection

from inkling import limits
from inkling.overview import GetOverview, GetStageOverview, Group, Overview, OverviewOptions
from inkling.search import FILTER, Stage
from inkling.sessions import GetSession
from inkling_overview import labels, reading
from inkling_overview.grouping import Cluster, group, spread
from inkling_overview.reading import Described, Listing
from inkling_overview.vocabulary import shipped
from inkling_runtime.catalog.annotation_fields import read_keywords
from inkling_runtime.catalog.models import ENCODER, find_record, uses_default_encoder
from inkling_runtime.catalog.queries import describe_pictures, find_collections
from inkling_runtime.catalog.visibility import get_visibility
from inkling_runtime.rows import ListRows
from inkling_runtime.service import Resources, Service, handles
from inkling_vision import vectors

FEWEST_LEADERS = 200
"""As many as a whitelist keeps of a stage with no good hits."""
SHOWN = 4
VOTERS = 100
"""So many pictures of a group choose its words."""
PICTURES_KEPT = 2 * limits.PICTURES_PER_STAGE
"""In all the overviews that are kept, at about 100 bytes each: enough for going a few levels down and back."""
GROUP_AS_PICTURES = 100
"""What a group's cover and samples take."""


class Overviews(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._kept: LRUCache[Hashable, tuple[list[Group], list[str]]] = LRUCache(PICTURES_KEPT, _size)
        self._lock = Lock()

    @handles
    def of_a_chain(self, request: GetOverview) -> Overview:
        return self._overview(request.collection, request.stages, request.revision, request)

    @handles
    def of_a_stage(self, request: GetStageOverview) -> Overview:
        session = self.resources.bus.ask(GetSession(session=request.session))
        path = session.path_to(request.node)
        return self._overview(session.collection, [node.stage for node in path], path[-1].revision, request)

    def _overview(
        self, names: list[str], stages: list[Stage], revision: int | None, options: OverviewOptions
    ) -> Overview:
        limit = options.leaders or limits.PICTURES_PER_STAGE
        found = self.resources.bus.ask(ListRows(collection=names, stages=stages, revision=revision, limit=limit))
        rows = (
            found.rows[: max(found.good, FEWEST_LEADERS)] if _open_ended(stages) and not options.leaders else found.rows
        )
        # Labels and paths are always the latest, whichever revision chose the pictures.
        latest = self.resources.catalog.revision()
        with self.resources.catalog.read() as db:
            readable = get_visibility(db).readable
        key = tuple(names), readable, hashlib.sha256(rows.tobytes()).digest(), latest, options.method, options.paths
        with self._lock:
            made = self._kept.get(key)
        groups, notes = made = made or self._groups(names, rows.tolist(), options)
        with self._lock, suppress(ValueError):  # it is too large to keep
            self._kept[key] = made
        if len(rows) < found.total:
            which = "The first" if _ranked(stages) else "A random"
            notes = [f"{which} {len(rows):,} of {found.total:,} pictures are grouped.", *notes]
        covered = sum(each.size for each in groups)
        return Overview(groups=groups, covered=covered, total=found.total, notes=notes, revision=found.revision)

    def _groups(self, names: list[str], rows: list[int], options: OverviewOptions) -> tuple[list[Group], list[str]]:
        active = find_record(self.resources.adoption().read_records(), "active")
        models = {ENCODER: active} if active else {}
        has_labels = bool(active) and uses_default_encoder(models)
        with self.resources.catalog.read() as db:
            collections = [collection.id for collection in find_collections(db, names)]
            listings = reading.listings(db, rows, collections)
            rows = [row for row in rows if row in listings]
            described = reading.described(db, rows, models)
            keywords = read_keywords(db, rows, get_visibility(db, collections))
        clusters = group(described.codes, options.method)
        named = self._labels(
            [each for each in clusters if not each.noise], described, listings, keywords, has_labels=has_labels
        )
        members = [described.rows[each.members].tolist() for each in clusters]
        titles = named + ["Other pictures"] * (len(clusters) - len(named))
        if waiting := np.array(rows)[~np.isin(rows, described.rows)].tolist():
            members.append(waiting)
            titles.append("Not yet indexed")
        with self.resources.catalog.read() as db:
            groups = [
                _presented(db, title, own, listings, collections, leftover=number >= len(named), paths=options.paths)
                for number, (title, own) in enumerate(zip(titles, members, strict=True))
            ]
        notes = []
        if described.by_colour:
            notes.append("The groups go by colour alone, since the picture model has not seen most of these pictures.")
        elif active and not has_labels:
            notes.append("Groups are named by keywords and folders only, as the labels need the default model.")
        return list(filter(None, groups)), notes

    def _labels(
        self,
        clusters: list[Cluster],
        described: Described,
        listings: dict[int, Listing],
        keywords: dict[int, set[str]],
        *,
        has_labels: bool,
    ) -> list[str]:
        members = [described.rows[each.members].tolist() for each in clusters]
        by_keyword = labels.own_names([[keywords.get(row, ()) for row in rows] for rows in members], partial=True)
        folders = [[labels.folders(*listings[row].paths) for row in rows] for rows in members]
        by_folder = labels.own_names(folders, partial=False)
        by_sight = ["Group"] * len(clusters)
        if has_labels and clusters and not described.by_colour:
            voters = (described.codes[each.members[spread(len(each.members), VOTERS)]] for each in clusters)
            by_sight = labels.seen_words([vectors.unit(codes.astype(np.float32)) for codes in voters], shipped())
        choices = zip(by_keyword, by_folder, by_sight, strict=True)
        return labels.numbered([keyword or folder or seen for keyword, folder, seen in choices])


def _size(made: tuple[list[Group], list[str]]) -> int:
    return GROUP_AS_PICTURES + sum(GROUP_AS_PICTURES + each.size + len(each.paths) for each in made[0])


def _ranked(stages: Sequence[Stage]) -> bool:
    return any(stage.mode != FILTER and stage.weight and not stage.muted for stage in stages)


def _open_ended(stages: Sequence[Stage]) -> bool:
    """Whether the results trail off into pictures that do not match, as those of a group do not."""
    return _ranked(stages) and next(stage for stage in reversed(stages) if not stage.muted).pictures is None


def _presented(
    db: Connection,
    label: str,
    rows: list[int],
    listings: dict[int, Listing],
    collections: list[int],
    *,
    leftover: bool,
    paths: bool,
) -> Group | None:
    """None if its pictures have been deleted meanwhile."""
    chosen = [rows[place] for place in spread(len(rows), SHOWN)]
    pictures = describe_pictures(db, chosen, collections)
    if not (shown := [pictures[row] for row in chosen if row in pictures]):
        return None
    return Group(
        label=label,
        size=len(rows),
        cover=shown[0],
        samples=shown[1:],
        stage=Stage(mode=FILTER, pictures=[listings[row].id for row in rows], tag=label),
        leftover=leftover,
        paths=list(dict.fromkeys(path for row in rows for path in sorted(listings[row].paths))) if paths else [],
    )
