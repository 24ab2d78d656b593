"""Puts submitted pictures where the indexer finds them, and tells what became of each."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from inkling.errors import Invalid, NotFound, Unavailable
from inkling.harmless import harmless_name
from inkling.submissions import AddPicture
from inkling_indexer import roots
from inkling_indexer.run import Run
from inkling_indexer.scope import Scope, folder_of
from inkling_indexer.submissions.caller_fields import store_fields
from inkling_indexer.submissions.removing import Remover, exclusion_of
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.holdings import Holdings
from inkling_indexer.web.run import WebRun
from inkling_indexer.web.urls import Address
from inkling_runtime.catalog import schema
from inkling_runtime.catalog.schema import appearances, files, pictures, submissions
from inkling_runtime.service import Resources

NAME_BYTES = 200


class Runs(NamedTuple):
    folders: Callable[[], Run]
    web: Callable[[], WebRun]


class Place(NamedTuple):
    root: int
    path: bytes


def check_source(db: Connection, collection: int, request: AddPicture) -> None:
    if request.path is not None:
        _under_a_root(db, collection, request.path)
    if request.url is not None:
        try:
            Address.parse(request.url)
        except Unfetched as error:
            raise Invalid(f"url: {error}") from None


class Adder:
    """Its caller holds the indexing lease. Every step may be repeated, since a process can die after any."""

    def __init__(self, resources: Resources, remover: Remover, runs: Runs) -> None:
        self._catalog, self._remover, self._runs = resources.catalog, remover, runs
        self._collection = remover.collection

    def add(self, batch: Sequence[Row[Any]]) -> list[dict[str, Any]]:
        places = [self._place(each) for each in batch]
        scopes = defaultdict[int, Scope](Scope)
        for each, place in zip(batch, places, strict=True):
            if isinstance(place, Place) and not each.request["url"]:
                scopes[place.root].folders.add(folder_of(os.fsdecode(place.path)))
        runs: list[Run | WebRun] = []
        if scopes:
            runs.append(run := self._runs.folders())
            run.update(scopes, late_seconds=0, catch_up=True)
        if urls := [each.request["url"] for each in batch if each.request["url"]]:
            runs.append(web := self._runs.web())
            web.fetch(urls)
        if any(each.incomplete for each in runs):
            raise Unavailable("submitted pictures are waiting for a service that is down")
        outcomes = [self._outcome(place) for place in places]
        done = [(each.request, found) for each, found in zip(batch, outcomes, strict=True)]
        self._label([(request, list(found)) for request, found in done if isinstance(found, dict)])
        for place, outcome in zip(places, outcomes, strict=True):
            if isinstance(place, Place) and isinstance(outcome, str):
                self._remover.discard_upload(*place)
        return [
            {"state": "failed", "error": each}
            if isinstance(each, str)
            else {"state": "searchable", "pictures": list(each.values())}
            for each in outcomes
        ]

    def _place(self, submission: Row[Any]) -> Place | str:
        """Or why it has none."""
        request = submission.request
        if request["url"]:
            return Place(
                Holdings(self._catalog, self._collection).root(), Address.parse(request["url"]).public.encode()
            )
        if request["path"] is None:
            return self._keep(submission)
        with self._catalog.write() as db:
            try:
                root, path = _under_a_root(db, self._collection, request["path"])
            except (Invalid, NotFound) as error:
                return str(error)
            patterns = [pattern for pattern in root.exclude if pattern != exclusion_of(path)]  # it was once removed
            db.execute(schema.roots.update().filter_by(id=root.id).values(exclude=patterns))
        return Place(root.id, path)

    def _keep(self, submission: Row[Any]) -> Place:
        with self._catalog.read() as db:
            data = db.scalar(select(submissions.c.data).filter_by(id=submission.id)) or b""
        digest, top = hashlib.sha256(data).hexdigest(), self._remover.own_folder
        name = (submission.request["name"] or "").replace("\\", "/").rpartition("/")[2].lstrip(".")
        name = name.encode(errors="replace")[-NAME_BYTES:].decode(errors="ignore")
        file = top / digest[:2] / digest[2:32] / harmless_name(name, set())
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with (draft := file.with_name("draft.part")).open("wb") as stream:  # which no walk lists
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())  # the copy in the catalog goes next
            draft.rename(file)
        roots.add_roots(self._catalog, self._collection, [os.fsencode(top)], [])
        with self._catalog.read() as db:
            root, path = _under_a_root(db, self._collection, str(file))
        return Place(root.id, path)

    def _outcome(self, place: Place | str) -> dict[int, str] | str:
        """The ids of its pictures by row, or why it has none."""
        if isinstance(place, str):
            return place
        with self._catalog.read() as db:
            if not (file := db.execute(select(files).filter_by(root=place.root, path=place.path)).first()):
                return "the file is not there, or is excluded"
            shown = select(pictures.c.row, pictures.c.id).join(appearances).where(appearances.c.file == file.id)
            found = dict(db.execute(shown.order_by(appearances.c.page)).all())
        return found or file.skipped or "this is not a picture"

    def _label(self, added: Sequence[tuple[dict[str, Any], list[int]]]) -> None:
        """All together, since a picture that loses its id to one submission may get another from the next."""
        with self._remover.change() as change:
            bared: set[int] = set()
            for request, rows in added:
                ref, fields = request["ref"], request["fields"]
                bared = (bared | self._remover.take_refs(change, [ref] if ref else [])) - set(rows)
                store_fields(change.db, self._collection, rows, fields, ref)
                change.touch(rows)
            self._remover.take_out_unnamed(change, bared)


def _under_a_root(db: Connection, collection: int, given: str) -> tuple[Row[Any], bytes]:
    """The innermost of the collection's folders that holds the file. The answer tells nothing about other places."""
    folder, name = os.path.split(os.path.normpath(os.fsencode(given)))
    path = Path(os.fsdecode(roots.real_path(folder) + b"/" + name))
    for root in reversed(roots.folder_roots(db, collection)):
        with suppress(ValueError):
            below = os.fsencode(path.relative_to(os.fsdecode(root.path)))
            if not os.path.isfile(path):  # noqa: PTH113 (it never raises)
                raise NotFound(f"there is no file {given}")
            return root, below
    raise Invalid(f"{given} is not under one of the collection's folders")
