"""Selects the site for a crawl, and collects its search results."""

from threading import Event

from inkling.errors import Invalid, Unavailable
from inkling.sources import Crawl
from inkling_indexer.jobs import check_stop
from inkling_indexer.web import commons, openverse
from inkling_indexer.web.client import Client
from inkling_indexer.web.errors import Unfetched
from inkling_indexer.web.openverse_token import TokenStore
from inkling_indexer.web.sites import Found
from inkling_indexer.web.urls import Address
from inkling_runtime.settings import Settings

SITES = {"openverse": openverse, "commons": commons}
DEFAULT_LIMIT = 100


def search_site(client: Client, request: Crawl, settings: Settings, stop: Event) -> tuple[list[Found], list[str]]:
    """Return the results, and notes for the user. A search that fails after some results returns those."""
    client_id, client_secret = settings.openverse_client_id, settings.openverse_client_secret
    if bool(client_id) != bool(client_secret):
        raise Invalid("set both INKLING_OPENVERSE_CLIENT_ID and INKLING_OPENVERSE_CLIENT_SECRET, or neither")
    # Openverse's anonymous quota is meant for trials, while Commons needs only a contact.
    prefers_commons = client.has_contact and not client_id and not request.api
    site = SITES[request.site or ("commons" if prefers_commons else "openverse")]
    try:
        api = Address.parse(request.api or site.API)
    except Unfetched as error:
        raise Invalid(f"the API's address cannot be used: {error}") from None

    limit, limit_notes = request.limit or DEFAULT_LIMIT, []
    if site is commons:
        search = commons.search(client, api, request.keywords)
    elif client_id and client_secret:
        tokens = TokenStore(client, api, client_id, client_secret, settings.cache)
        search = openverse.search(client, api, request.keywords, tokens)
    else:
        search = openverse.search(client, api, request.keywords)
        if not request.limit:  # one request, so that the daily quota allows ten crawls
            limit = openverse.ANONYMOUS_PAGE_SIZE
            limit_notes = [f"Took the first {limit} results. {openverse.ANONYMOUS_LIMIT_ADVICE}."]

    results: dict[str, Found] = {}
    try:
        for found in search:
            results.setdefault(found.url, found)
            if len(results) == limit:
                return list(results.values()), limit_notes
        depth_note = ", the most that it gives for one search" if len(results) >= site.DEPTH else ""
        note = f"{site.NAME} found {len(results):,}{depth_note}."
    except Unfetched as error:
        check_stop(stop)
        if not results:
            raise Unavailable(f"{site.NAME} cannot be searched: {error}") from None
        note = f"The search of {site.NAME} broke off after {len(results):,} results: {error}."
    return list(results.values()), [note]
