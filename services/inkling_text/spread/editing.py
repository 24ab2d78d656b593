"""Changes to the user's keywords, and to those that feedback has suggested."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from sqlalchemy import select

from inkling.keyword_syntax import KEYWORD_FIELD, get_keyword_key
from inkling.keywords import EditKeywords
from inkling.search import Box
from inkling_runtime.catalog.annotation_fields import build_keyword_filter
from inkling_runtime.catalog.database import Change
from inkling_runtime.catalog.queries import chunks
from inkling_runtime.catalog.schema import annotations, pictures
from inkling_runtime.catalog.scope_resolver import ScopeResolver
from inkling_text.spread import tags
from inkling_text.spread.tags import Tag

OURS = ("user", "feedback")
DISMISSED = -1.0
LEAST_ACCEPTED, MOST_ACCEPTED = 0.5, 0.9
"""The weights of a suggestion from the lightest and the heaviest mark. A hit may be liked for other reasons."""
SAME_BOX = 1e-3
"""A box that has been through a page or a command line may have been rounded."""


class TagDiff(NamedTuple):
    deleted: list[Tag]
    inserted: list[Tag]


class EditResult(NamedTuple):
    diffs: dict[int, TagDiff]
    """By row, for the pictures that change."""
    kept_count: int
    """Pictures that still have a keyword of `removed_keys`, from a source or scope that the request cannot change."""


def edit(change: Change, rows: Collection[int], request: EditKeywords) -> EditResult:
    resolver = ScopeResolver(change.db, request.scope)
    scopes = resolver.resolve_scopes(rows)
    removed = [(get_keyword_key(each.text), each.box) for each in request.remove]
    dismissed = {get_keyword_key(text): text for text in request.dismiss}
    added = [Tag(get_keyword_key(each.text), each.text, "user", each.weight, each.box, True) for each in request.add]
    removed_keys = {*dismissed, *(key for key, box in removed if box is None)}
    clips = [(key, box) for key, box in removed if box]

    def edit_tags(row: int, editable: list[Tag]) -> list[Tag]:
        is_removed = {tag: tag.key in removed_keys or any(_is(tag, *clip) for clip in clips) for tag in editable}
        # A request that removes and adds is an edit of that text, which must not get a wider audience.
        replaced_scopes = [tag.scope for tag in editable if is_removed[tag] and tag.asserted]
        scope = resolver.combine_scopes([scopes[row], *replaced_scopes])
        result = [tag for tag in editable if not is_removed[tag]]
        result += [Tag(key, text, "user", DISMISSED, None, True, scopes[row]) for key, text in dismissed.items()]
        for new in added:
            existing_scopes = [tag.scope for tag in result if tag.asserted and _is(tag, new.key, new.box)]
            result = _with(result, [new._replace(scope=each) for each in existing_scopes or [scope]])
        return result

    return _rewrite(change, resolver, rows, edit_tags, removed_keys - {tag.key for tag in added})


def rename(change: Change, rows: Collection[int], keyword: str, to: str, *, dry_run: bool) -> EditResult:
    """Each tag keeps its scope, and merges only with a tag in the same scope."""
    old, new = get_keyword_key(keyword), get_keyword_key(to)

    def rename_tags(_row: int, editable: list[Tag]) -> list[Tag]:
        renamed = [tag._replace(key=new, text=to) for tag in editable if tag.key == old]
        unchanged = [tag for tag in editable if tag.key != old]
        if any(tag.key == new and tag.confirmed for tag in unchanged):  # what was settled for the new name holds
            renamed = [tag for tag in renamed if tag.asserted]
        return _with(unchanged, renamed)

    return _rewrite(change, ScopeResolver(change.db), rows, rename_tags, {old} - {new}, dry_run=dry_run)


def revert(change: Change, diffs: Mapping[int, TagDiff]) -> EditResult:
    """Apply the inverse of `diffs`. A picture whose inserted tags have been changed or removed since is skipped."""
    resolver = ScopeResolver(change.db)

    def revert_tags(row: int, editable: list[Tag]) -> list[Tag]:
        deleted, inserted = diffs[row]
        if not set(inserted) <= set(editable) or not all(resolver.is_editable(tag.scope) for tag in deleted):
            return editable
        return list(dict.fromkeys([*(tag for tag in editable if tag not in inserted), *deleted]))

    query = select(pictures.c.row)
    rows = [row for chunk in chunks(diffs) for row in change.db.scalars(query.where(pictures.c.row.in_(chunk)))]
    reverted = _rewrite(change, resolver, rows, revert_tags, set()).diffs
    return EditResult(reverted, len(rows) - len(reverted))


def delete(change: Change, rows: Collection[int], keyword: str) -> EditResult:
    key = get_keyword_key(keyword)
    return _rewrite(
        change, ScopeResolver(change.db), rows, lambda _, editable: [t for t in editable if t.key != key], {key}
    )


def note(change: Change, marks: Mapping[int, float], text: str) -> EditResult:
    key, resolver = get_keyword_key(text), ScopeResolver(change.db)
    scopes = resolver.resolve_scopes(marks)

    def note_mark(row: int, editable: list[Tag]) -> list[Tag]:
        if any(tag.key == key and tag.source == "user" for tag in editable):
            return editable
        weight = round(LEAST_ACCEPTED + (MOST_ACCEPTED - LEAST_ACCEPTED) * max(marks[row] - 1, 0) / 9, 2)
        if marks[row] > 0:
            return _with(editable, [Tag(key, text, "feedback", weight, None, False, scopes[row])])
        return [tag for tag in editable if tag.key != key]

    return _rewrite(change, resolver, marks, note_mark, set())


def _is(tag: Tag, key: str, box: Box | None) -> bool:
    if tag.key != key or tag.box is None or box is None:
        return tag.key == key and tag.box == box
    return all(abs(ours - theirs) <= SAME_BOX for ours, theirs in zip(tag.box, box, strict=True))


def _with(editable: list[Tag], added: list[Tag]) -> list[Tag]:
    """Each of `added` replaces the same keyword in its scope, and that keyword's suggestions and dismissals."""
    for new in added:
        editable = [
            tag
            for tag in editable
            if tag.key != new.key or (tag.asserted and not (_is(tag, new.key, new.box) and tag.scope == new.scope))
        ]
        editable.append(new)
    return editable


def _rewrite(
    change: Change,
    resolver: ScopeResolver,
    rows: Collection[int],
    rule: Callable[[int, list[Tag]], list[Tag]],
    removed_keys: set[str],
    *,
    dry_run: bool = False,
) -> EditResult:
    """Put each picture's editable tags through `rule`. `removed_keys` are the keys that the request removes."""
    diffs, kept_count = {}, 0
    keyword_filter = build_keyword_filter(change.db, resolver.visibility)
    is_typed_keyword = annotations.c.source.in_(OURS), annotations.c.field == KEYWORD_FIELD
    for chunk in chunks(rows):
        present, written = tags.read(change.db, keyword_filter, annotations.c.picture.in_(chunk)), {}
        for row in chunk:
            editable = [tag for tag in present.get(row, ()) if tag.source in OURS and resolver.is_editable(tag.scope)]
            kept_count += any(
                tag.key in removed_keys and tag.asserted and tag not in editable for tag in present.get(row, ())
            )
            if (new_tags := set(new := rule(row, editable))) != (old_tags := set(editable)):
                written[row] = new
                diffs[row] = TagDiff([t for t in editable if t not in new_tags], [t for t in new if t not in old_tags])
        if dry_run:
            continue
        stale = annotations.delete().where(annotations.c.picture.in_(list(written)), *is_typed_keyword)
        change.db.execute(stale.where(resolver.build_editable_filter()))
        if records := [tags.build_record(row, tag) for row, new in written.items() for tag in new]:
            change.db.execute(annotations.insert(), records)
        change.touch(written)
    return EditResult(diffs, kept_count)
