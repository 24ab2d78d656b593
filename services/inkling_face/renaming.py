"""Renames a person, which may merge two people, and reverts that."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from inkling.keywords import Changed
from inkling_face.roster import Label, delete_labels, insert_label
from inkling_runtime.catalog import Change, rename_log
from inkling_runtime.catalog.schema import annotations


def rename_labels(change: Change, labels: Sequence[Label], new_name: str) -> str:
    """Give `new_name` to `labels`, which include those that have it already. Return the id that undoes this."""
    changes = {}
    for row, on_picture in _group_by_row(labels).items():
        void = _list_void_denials(on_picture)
        delete_labels(change.db, void)
        _set_name(change.db, [label.id for label in on_picture], new_name)
        changes[row] = {
            "name": new_name,
            "renamed": [label._asdict() for label in on_picture if label not in void],
            "deleted": [label._asdict() for label in void],
        }
    change.touch(changes)
    return rename_log.record_rename(change.db, "person", changes)


def revert_rename(change: Change, rename_id: str | None, editable: Sequence[Label]) -> Changed:
    """Restore the former names among the `editable` labels. One that has been changed since stays as it is."""
    by_row, reply = _group_by_row(editable), Changed(pictures=0)
    for row, record in rename_log.pop_rename(change.db, "person", rename_id).items():
        renamed, deleted = _load_labels(record["renamed"]), _load_labels(record["deleted"])
        if not deleted and all(label.name == record["name"] for label in renamed):
            continue
        current = [label for label in by_row[row] if label.name == record["name"]]
        pairs = _match_labels(renamed, current, is_moved=row != renamed[0].row)
        for former, label in pairs.items():
            _set_name(change.db, [label.id], former.name)
        for denial in deleted:
            if face := next((label for former, label in pairs.items() if denial.is_on(former.box)), None):
                insert_label(change.db, row, face.box, denial.name, denial.scope, denied=True)
        reply.pictures += bool(pairs)
        reply.kept += len(pairs) < len(renamed)
        change.touch([row])
    return reply


def _match_labels(former: Sequence[Label], current: Sequence[Label], *, is_moved: bool) -> dict[Label, Label]:
    """Return the `current` label for each of `former` that is still there.

    `is_moved` tells that an edit has moved them to another picture. That changes their boxes, but not their order.
    """
    if is_moved:
        is_unchanged = [(each.denied, each.scope) for each in former] == [(each.denied, each.scope) for each in current]
        return dict(zip(former, current, strict=True)) if is_unchanged else {}
    by_key = {(label.box, label.denied, label.scope): label for label in current}
    return {label: by_key[key] for label in former if (key := (label.box, label.denied, label.scope)) in by_key}


def _list_void_denials(labels: Sequence[Label]) -> list[Label]:
    """A face that is "not Ann, but Anne" loses its denial once the two are one. `labels` are of one picture."""
    named = [label for label in labels if label.confirmed and not label.denied]
    return [label for label in labels if label.denied and any(label.is_on(each.box) for each in named)]


def _group_by_row(labels: Iterable[Label]) -> dict[int, list[Label]]:
    by_row = defaultdict(list)
    for label in labels:
        by_row[label.row].append(label)
    return by_row


def _set_name(db: Connection, label_ids: Sequence[int], name: str) -> None:
    db.execute(annotations.update().where(annotations.c.id.in_(label_ids)).values(text=name))


def _load_labels(records: Iterable[Mapping[str, Any]]) -> list[Label]:
    return [Label(**record)._replace(box=tuple(record["box"])) for record in records]
