"""The `duplicates` service. It reads the catalog, and never changes it or any file of the user's."""

from threading import Lock

from cachetools import LRUCache

from inkling.duplicates import LISTED, DuplicateGroups, ListDuplicates
from inkling_example.duplicates.groups import Groups
from inkling_example.duplicates.listing import Listing, described, list_fingerprinted_rows, listing
from inkling_runtime import rights
from inkling_runtime.catalog.queries import find_collections, find_picture
from inkling_runtime.rows import Copies, FindCopies
from inkling_runtime.service import Resources, Service, handles

LISTINGS_KEPT = 4


class Duplicates(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._catalog = resources.catalog
        self._groups = Groups(resources)
        self._listings: LRUCache[tuple[int, ...], tuple[int, Copies, Listing]] = LRUCache(LISTINGS_KEPT)
        self._lock = Lock()

    @handles
    def find_copies(self, request: FindCopies) -> Copies:
        """For the whole library, which is the same for every caller: each knows which pictures it is showing."""
        self._groups.catch_up()
        return self._groups.copies()

    @handles
    def list_duplicates(self, request: ListDuplicates) -> DuplicateGroups:
        with self._catalog.read() as db:
            within = tuple(sorted(collection.id for collection in find_collections(db, request.collection)))
            row = find_picture(db, request.picture) if request.picture else None
        pending = self._groups.catch_up()
        groups, spare, unindexed = self._listing(within)
        if row:
            groups = [group for group in groups if any(file.row == row for file in group.files)]
            spare = sum(group.spare for group in groups)
        with self._catalog.read() as db:
            page = described(db, within, groups[request.offset :][: request.limit], None if row else LISTED)
            if pending and rights.allowed() is not None:  # the library's count would disclose other collections
                pending = self._groups.count_uncompared(list_fingerprinted_rows(db, within))
        return DuplicateGroups(total=len(groups), spare=spare, groups=page, pending=pending, unindexed=unindexed)

    def close(self) -> None:
        self._groups.close()

    def _listing(self, within: tuple[int, ...]) -> Listing:
        with self._lock:
            revision, copies = self._catalog.revision(), self._groups.copies()
            kept = self._listings.get(within)
            if kept is None or kept[0] != revision or kept[1] is not copies:
                with self._catalog.read() as db:
                    kept = self._listings[within] = revision, copies, listing(db, within, copies, self._groups.marked)
            return kept[2]
