"""A page of what a chain has found."""

import numpy as np
from numpy.typing import NDArray

from inkling.search import Hit, Results, ResultsPage
from inkling_orchestrator.chain import Places
from inkling_orchestrator.searcher import Found
from inkling_runtime.catalog.queries import picture_fields
from inkling_runtime.rows import FindCopies
from inkling_runtime.service import Resources


def results(resources: Resources, found: Found, page: ResultsPage) -> Results:
    members, ranking, stages = found.members, found.outcome.ranking, found.outcome.stages
    total, good, end = len(ranking.scope), ranking.good, page.offset + page.limit
    order = "newest" if ranking.only_filtered and page.order == "score" else page.order
    needed = end if order == "score" else max(end, good)
    copies: dict[int, Places] = {}
    if page.fold:
        places = ranking.first(total)
        kept, copies = _folded(places, _groups(resources, found)[places])
        places, total, good = places[kept], int(kept.sum()), int(kept[:good].sum())
    else:
        places = ranking.first(needed)
    if order != "score":
        taken = members.records["taken"][places[:good]]
        seconds = np.where(np.isnat(taken), np.nan, taken.astype(float))  # the undated sort last, either way
        places[:good] = places[np.argsort(-seconds if order == "newest" else seconds, kind="stable")]

    shown = places[page.offset : end].tolist()
    behind = {place: members.rows[copies[place]].tolist() for place in shown if place in copies}
    rows = members.rows[shown].tolist()
    with resources.catalog.read() as db:
        wanted = [*rows, *(row for some in behind.values() for row in some)]
        pictures = picture_fields(db, wanted, members.collections)
    hits = []
    all_shares = ranking.shares(places[page.offset : end], len(stages)).tolist()
    for place, row, shares in zip(shown, rows, all_shares, strict=True):
        if picture := pictures.get(row):
            hits.append(
                Hit(
                    **picture,
                    score=round(sum(shares), 4),
                    shares=[round(share, 4) for share in shares],
                    boxes=ranking.boxes(place),
                    copies=[pictures[copy]["id"] for copy in behind.get(place, []) if copy in pictures],
                )
            )
    notes = list(dict.fromkeys(note for stage in stages for note in stage.notes))
    return Results(
        total=total, good=good, hits=hits, stages=stages, notes=notes, revision=members.revision, newer=found.newer
    )


def _groups(resources: Resources, found: Found) -> NDArray[np.int64]:
    """Each picture's group of duplicates, or -1."""
    members = found.members
    copies = resources.bus.ask(FindCopies(collections=list(members.collections), revision=members.revision))
    places, groups = members.places(copies.rows), np.full(len(members), -1, np.int64)
    groups[places[places >= 0]] = copies.groups[places >= 0]
    return groups


def _folded(places: Places, groups: NDArray[np.int64]) -> tuple[NDArray[np.bool_], dict[int, Places]]:
    """Which of the ranked pictures lead their group, and the others that each of those stands for."""
    grouped = np.flatnonzero(groups >= 0)
    grouped = grouped[np.argsort(groups[grouped], kind="stable")]
    kept, copies = groups < 0, {}
    for ranks in np.split(grouped, np.flatnonzero(np.diff(groups[grouped])) + 1) if len(grouped) else ():
        kept[ranks[0]] = True
        copies[int(places[ranks[0]])] = places[ranks[1:]]
    return kept, copies
