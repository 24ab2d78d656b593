"""The `keywords` service: pictures' keywords, their suggestions, and the user's changes to them."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, select

from inkling.errors import NotFound
from inkling.keyword_syntax import get_keyword_key
from inkling.keywords import (
    Candidate,
    Candidates,
    Changed,
    DeleteKeyword,
    EditKeywords,
    ExportKeywords,
    FindPictures,
    Found,
    GetKeywords,
    KeywordCount,
    KeywordCounts,
    ListCandidates,
    ListKeywords,
    ListRealisations,
    NoteFeedback,
    PictureKeywords,
    Realisation,
    Realisations,
    Renamed,
    RenameKeyword,
    Suggestion,
    TaggedFiles,
    UndoRename,
)
from inkling_runtime import rights
from inkling_runtime.catalog.annotation_fields import build_keyword_filter
from inkling_runtime.catalog.queries import (
    PLACES,
    chunks,
    describe_pictures,
    find_collections,
    find_picture,
    select_removed_rows,
)
from inkling_runtime.catalog.schema import annotations, pictures
from inkling_runtime.catalog.visibility import get_visibility, read_scope_names
from inkling_runtime.modes.shard import Shard, View
from inkling_runtime.service import Resources, Service, handles
from inkling_text.spread import editing, locations, lookalikes, states, tags, themes, undo
from inkling_text.spread.lookalikes import Hunch
from inkling_text.spread.states import State
from inkling_text.spread.tagging import Placed
from inkling_text.spread.tags import Tag

SUGGESTIONS = 10
EDIT_SUGGESTION_WEIGHT = 0.5
"""For a typed keyword whose box an edit of the picture has left unconfirmed."""


class Keywords(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._catalog = resources.catalog
        self._everything = Shard.of(resources)

    @handles
    def get(self, request: GetKeywords) -> PictureKeywords:
        with self._catalog.read() as db:
            row = find_picture(db, request.picture)
            visibility = get_visibility(db)
            own = tags.read(db, build_keyword_filter(db, visibility), annotations.c.picture == row).get(row, ())
            scope_names = read_scope_names(db, visibility)
        view, state = self._at(request.collection)
        asserted, settled = {tag.key for tag in own if tag.asserted}, {tag.key for tag in own if tag.confirmed}
        hunches = {hunch.key: hunch for hunch in lookalikes.suggested(view, state, row)}
        noted = {tag.key: tag for tag in own if not tag.confirmed}
        ids = self._ids(like for hunch in hunches.values() for like in hunch.like)
        offered = [_suggestion(state, hunches.get(key), noted.get(key), ids) for key in {*hunches, *noted} - settled]
        return PictureKeywords(
            keywords=tags.listed(own, scope_names),
            suggestions=sorted(offered, key=lambda each: (-each.weight, each.text))[:SUGGESTIONS],
            dismissed=list({tag.text: None for tag in own if tag.weight < 0 and tag.key not in asserted}),
        )

    @handles
    def edit(self, request: EditKeywords) -> Changed:
        with self._catalog.change() as change:
            rows = _rows(change.db, request.pictures)
            if unknown := [name for name in request.pictures if name not in rows]:
                raise NotFound(f"there is no picture with the id {unknown[0]!r}; nothing was changed")
            return _summarize(editing.edit(change, rows.values(), request))

    @handles
    def rename(self, request: RenameKeyword) -> Renamed:
        view, state = self._at(request.collection)
        new_key = get_keyword_key(request.to)
        existing_count = 0 if new_key == get_keyword_key(request.keyword) else len(state.tags.holders(new_key).rows)
        with self._catalog.change() as change:
            rows = _find_tagged_rows(change.db, view, state, request.keyword)
            diffs, kept_count = editing.rename(change, rows, request.keyword, request.to, dry_run=request.dry_run)
            undo_id = undo.record_rename(change.db, diffs) if diffs and not request.dry_run else None
        merged = bool(diffs and existing_count)
        return Renamed(pictures=len(diffs), kept=kept_count, merged=merged, existing=existing_count, undo=undo_id)

    @handles
    def undo_rename(self, request: UndoRename) -> Changed:
        with self._catalog.change() as change:
            return _summarize(editing.revert(change, undo.pop_rename(change.db, request.undo)))

    @handles
    def delete(self, request: DeleteKeyword) -> Changed:
        view, state = self._at(request.collection)
        with self._catalog.change() as change:
            rows = _find_tagged_rows(change.db, view, state, request.keyword)
            return _summarize(editing.delete(change, rows, request.keyword))

    @handles
    def note_feedback(self, request: NoteFeedback) -> Changed:
        if not (text := themes.as_keyword(request.text)) or not request.marks:
            return Changed(pictures=0)
        with self._catalog.change() as change:  # a hit that has been deleted since is passed over
            marks = {row: request.marks[name] for name, row in _rows(change.db, request.marks).items()}
            if not marks:
                raise NotFound(f"there is no picture with the id {next(iter(request.marks))!r}")
            return _summarize(editing.note(change, marks, text))

    @handles
    def list_keywords(self, request: ListKeywords) -> KeywordCounts:
        known, part = self._at(request.collection)[1].tags, get_keyword_key(request.containing)
        counts = {key: len(known.holders(key).rows) for key in known.offered if part in key}
        page = sorted(counts, key=lambda key: (-counts[key], key))[request.offset : request.offset + request.limit]
        return KeywordCounts(
            total=len(counts), keywords=[_count(known.spelling(key), known.placed(key)) for key in page]
        )

    @handles
    def list_candidates(self, request: ListCandidates) -> Candidates:
        view, state = self._at(request.collection)
        key = get_keyword_key(request.keyword)
        placed = _placed(state, request.keyword)
        hunches = lookalikes.candidates(view, state, key)
        noted = {row: tag for row, tag in placed if not tag.confirmed}
        rows = {*hunches, *noted} - {row for row, tag in placed if tag.confirmed}
        ids = self._ids([*rows, *(like for hunch in hunches.values() for like in hunch.like)])
        offered = {row: _suggestion(state, hunches.get(row), noted.get(row), ids) for row in rows & ids.keys()}
        page = sorted(offered, key=lambda row: (-offered[row].weight, ids[row]))[request.offset :][: request.limit]
        with self._catalog.read() as db:
            described = describe_pictures(db, page, view.collections)
        listed = [Candidate(**vars(described[row]), suggestion=offered[row]) for row in page if row in described]
        return Candidates(total=len(offered), pictures=listed)

    @handles
    def list_realisations(self, request: ListRealisations) -> Realisations:
        view, state = self._at(request.collection)
        clips = state.tags.holders(get_keyword_key(request.keyword)).clips
        page = sorted(clips, key=lambda clip: -clip[1].weight)[request.offset :][: request.limit]
        with self._catalog.read() as db:
            described = describe_pictures(db, [row for row, _ in page], view.collections)
        listed = [
            Realisation(**vars(described[row]), box=tag.box, weight=tag.weight)
            for row, tag in page
            if tag.box and row in described
        ]
        return Realisations(total=len(clips), realisations=listed)

    @handles
    def export(self, request: ExportKeywords) -> TaggedFiles:
        with self._catalog.read() as db:
            return locations.tagged_files(db, request)

    @handles
    def find_pictures(self, request: FindPictures) -> Found:
        with self._catalog.read() as db:
            return locations.pictures_at(db, request)

    def _at(self, names: Sequence[str]) -> tuple[View, State]:
        with self._catalog.read() as db:
            within = [collection.id for collection in find_collections(db, names)]
        view = View(self._everything, self._catalog.revision(), within)
        return view, states.current(view)

    def _ids(self, rows: Iterable[int]) -> dict[int, str]:
        query = select(pictures.c.row, pictures.c.id)
        with self._catalog.read() as db:
            found = (db.execute(query.where(pictures.c.row.in_(some))) for some in chunks(set(rows)))
            return {row: name for some in found for row, name in some}


def _rows(db: Connection, ids: Collection[str]) -> dict[str, int]:
    query = select(pictures.c.id, pictures.c.row).select_from(PLACES.join(pictures)).where(rights.usable_roots())
    return {name: row for some in chunks(ids) for name, row in db.execute(query.where(pictures.c.id.in_(some)))}


def _summarize(result: editing.EditResult) -> Changed:
    return Changed(pictures=len(result.diffs), kept=result.kept_count)


def _find_tagged_rows(db: Connection, view: View, state: State, keyword: str) -> set[int]:
    """Orphans are included, or a renamed or deleted `keyword` would return with its picture."""
    key, visibility = get_keyword_key(keyword), get_visibility(db)
    is_orphan = annotations.c.picture.in_(select_removed_rows(view.collections, visibility))
    orphan_tags = tags.read(db, build_keyword_filter(db, visibility), is_orphan)
    rows = {row for row, own in orphan_tags.items() if any(tag.key == key for tag in own)}
    return rows | {row for row, _ in (state.tags.placed(key) if rows else _placed(state, keyword))}


def _placed(state: State, keyword: str) -> Placed:
    if not (placed := state.tags.placed(get_keyword_key(keyword))):
        raise NotFound(f"no picture has the keyword {keyword!r}")
    return placed


def _suggestion(state: State, hunch: Hunch | None, noted: Tag | None, ids: dict[int, str]) -> Suggestion:
    """From look-alikes, feedback or both. It is wrong only if both are."""
    if noted and noted.source == "user":
        return Suggestion(text=noted.text, weight=EDIT_SUGGESTION_WEIGHT, source="edit")
    chance = round(1 - (1 - (hunch.chance if hunch else 0)) * (1 - (noted.weight if noted else 0)), 3)
    like = [ids[row] for row in hunch.like if row in ids] if hunch else []
    if noted:
        return Suggestion(text=noted.text, weight=chance, source="feedback", like=like)
    assert hunch
    spelt = next(tag.text for tag in state.tags.of(hunch.like[0]) if tag.key == hunch.key)
    return Suggestion(text=spelt, weight=chance, source="look-alikes", like=like)


def _count(text: str, placed: Placed) -> KeywordCount:
    asserted = [(row, tag) for row, tag in placed if tag.asserted]
    settled = {row for row, tag in placed if tag.confirmed}
    return KeywordCount(
        text=text,
        pictures=len({row for row, _ in asserted}),
        own=len({row for row, tag in asserted if tag.source == "user"}),
        clips=sum(tag.box is not None for _, tag in asserted),
        suggested=len({row for row, _ in placed} - settled),
    )
