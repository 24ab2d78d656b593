"""The jobs: fetch a list of URLs, crawl a site, and take URLs out again."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from threading import Event

from inkling.indexing import Job
from inkling.sources import Crawl, Fetching, RemoveUrls
from inkling_indexer.extractors import Turn
from inkling_indexer.intake import Intake
from inkling_indexer.jobs import check_stop
from inkling_indexer.web import downloads
from inkling_indexer.web.client import Client
from inkling_indexer.web.crawl import search_site
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.holdings import Holdings
from inkling_indexer.web.sites import Found
from inkling_indexer.web.urls import Address, named_in, stored_form
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import find_collections
from inkling_runtime.modes.messages import Description
from inkling_runtime.service import Resources

SKIPPED_NAMED = 5_000
"""Keeps a job's summary within one message, however long the URLs."""


class WebRun:
    """Its caller holds the indexing lease."""

    def __init__(
        self,
        resources: Resources,
        modes: Mapping[str, Description],
        collection: int,
        options: Fetching,
        job: Job,
        stop: Event,
    ) -> None:
        self._job, self._stop, self._settings = job, stop, resources.settings
        self._intake = Intake(resources, modes, collection, job, stop)
        self._extractors = self._intake.extractors
        self._extractors.turn = Turn.ALL  # a download is not kept for a second pass
        self._holdings = Holdings(resources.catalog, collection)
        self._client = Client(options, stop)

    @property
    def incomplete(self) -> bool:
        return self._extractors.incomplete

    def fetch(self, urls: list[str]) -> None:
        """With no URLs, look over those that the collection has."""
        self._take([Found(url) for url in urls or sorted(self._holdings.indexed())])

    def crawl(self, request: Crawl) -> None:
        results, notes = search_site(self._client, request, self._settings, self._stop)
        self._job.notes = [*self._job.notes, *notes]
        self._take(results)

    def _take(self, wanted: list[Found]) -> None:
        if not wanted:
            return
        job, holdings, root = self._job, self._holdings, self._holdings.root()
        addresses: dict[str, Address] = {}
        invalid: dict[str, downloads.Download] = {}
        said = {}
        for found in wanted:
            try:
                address = Address.parse(found.url)
            except Unfetched as error:
                url = stored_form(found.url)
                invalid[url] = downloads.failed(root, url, str(error))
            else:
                addresses.setdefault(address.public, address)
                said[address.public] = found.annotations

        complete = self._complete(addresses.keys())
        holdings.credit({url: said[url] for url in addresses if url in complete})
        needed = [address for url, address in addresses.items() if url not in complete]
        job.unchanged, job.total, job.state = len(complete), len(needed) + len(invalid), "indexing"
        self._intake.take(invalid.values())
        with closing(downloads.in_batches(self._client, root, needed)) as batches:
            for batch in batches:
                check_stop(self._stop)  # or downloads that were cut short would be listed as failures
                try:
                    self._intake.take(batch)
                finally:
                    holdings.credit({entry.location: said[entry.location] for entry in batch})

        job.removed = self._intake.places.count_removed()
        job.skipped = holdings.skipped(addresses.keys() | invalid.keys())[:SKIPPED_NAMED]
        job.notes = [*job.notes, *self._extractors.notes]

    def _complete(self, urls: Iterable[str]) -> set[str]:
        """Those that need no download."""
        urls = set(urls)
        indexed = urls & self._holdings.indexed()
        if urls == indexed - self._holdings.lacking(self._extractors.keys):
            return urls
        self._extractors.check_encoder()  # without one, fewer descriptors are wanted
        return indexed - self._holdings.lacking(self._extractors.keys)


def remove_urls(catalog: Catalog, request: RemoveUrls, job: Job) -> None:
    with catalog.read() as db:
        [collection] = find_collections(db, [request.collection])
    urls = None if request.everything else set(map(stored_form, named_in(request)))
    job.removed = Holdings(catalog, collection.id).remove(urls)
