"""Replaces the note and the keywords that users have typed on a picture."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from inkling.keyword_syntax import KEYWORD_FIELD, get_keyword_key, normalize_keyword
from inkling.library import Annotate
from inkling_runtime.catalog.queries import ASSERTED
from inkling_runtime.catalog.schema import annotations
from inkling_runtime.catalog.scope_resolver import ScopeResolver


def apply_annotations(db: Connection, row: int, request: Annotate) -> None:
    """Write the fields that `request` gives to the picture `row`. `db` must belong to a `Catalog.change`."""
    resolver = ScopeResolver(db, request.scope)
    scope = resolver.resolve_scopes([row])[row]
    query = select(annotations).where(annotations.c.picture == row, ASSERTED).order_by(annotations.c.id)
    editable = [
        each
        for each in db.execute(query)
        if each.source == "user" and not each.box and resolver.is_editable(each.scope)
    ]
    if request.note is not None:
        notes = [each for each in editable if each.field == "note"]
        _replace_note(db, resolver, row, scope, notes, request.note.strip())
    if request.keywords is not None:
        keywords = [each for each in editable if each.field == KEYWORD_FIELD]
        _replace_keywords(db, row, scope, keywords, request.keywords)


def _replace_note(
    db: Connection, resolver: ScopeResolver, row: int, scope: int, notes: Sequence[Row[Any]], text: str
) -> None:
    if not text:
        _delete_annotations(db, notes)
    elif all(note.text != text for note in notes):
        # A note stays if some account can read it and could not read its replacement.
        replaced = [note for note in notes if not resolver.would_lose_readers(note.scope, scope)]
        _delete_annotations(db, replaced)
        # The new text may be an edit of the old, so it must not get a wider audience.
        combined = resolver.combine_scopes([scope, *(note.scope for note in replaced)])
        db.execute(annotations.insert().values(picture=row, source="user", field="note", text=text, scope=combined))


def _replace_keywords(db: Connection, row: int, scope: int, stored: Sequence[Row[Any]], texts: Sequence[str]) -> None:
    """A keyword that is already stored keeps its weight and its scope, and takes the new spelling."""
    requested = {get_keyword_key(text): text for text in filter(None, map(normalize_keyword, texts))}
    _delete_annotations(db, [each for each in stored if get_keyword_key(each.text) not in requested])
    for each in stored:
        if (text := requested.get(get_keyword_key(each.text), each.text)) != each.text:
            db.execute(annotations.update().filter_by(id=each.id).values(text=text))
    stored_keys = {get_keyword_key(each.text) for each in stored}
    if records := [{"text": text} for key, text in requested.items() if key not in stored_keys]:
        db.execute(annotations.insert().values(picture=row, source="user", field=KEYWORD_FIELD, scope=scope), records)


def _delete_annotations(db: Connection, records: Sequence[Row[Any]]) -> None:
    db.execute(annotations.delete().where(annotations.c.id.in_([each.id for each in records])))
