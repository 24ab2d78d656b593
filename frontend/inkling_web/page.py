"""The page. Its modules do the work; the server adds what a browser without JavaScript needs."""

import mimetypes
from pathlib import Path
from typing import Any

import flask

from inkling import limits
from inkling.errors import InklingError
from inkling.language import Understand
from inkling.library import ListPictures
from inkling.messages import Asker
from inkling.search import Search
from inkling_web import export
from inkling_web.api import validated

PLAIN_PAGE = 60
"""Pictures on a page without JavaScript."""


def blueprint(default: str) -> flask.Blueprint:
    mimetypes.add_type("text/javascript", ".js")  # browsers refuse a module of another type, and systems' tables vary
    page = flask.Blueprint("page", __name__)
    # Named in the head, they are fetched at once, and not one level of imports after another.
    modules = sorted(file.name for file in Path(page.root_path, "static").glob("*.js"))
    page.register_blueprint(export.blueprint(), url_prefix="/export")

    @page.get("/")
    def index() -> tuple[str, int, dict[str, str]]:
        arguments, services = flask.request.args, flask.g.visitor
        account, collection = services.account, default
        if account and not account.admin and default not in account.rights:
            collection = next(iter(account.rights), default)
        words, chosen = arguments.get("q", "").strip(), arguments.getlist("collection")
        try:
            found, status = _plain(services, words, chosen or [collection], arguments.get("offset", "0")), 200
        except InklingError as error:
            found, status = {"error": str(error)}, error.status
        html = flask.render_template(
            "page.html",
            words=words,
            chosen=chosen,
            collection=collection,
            theme=flask.request.cookies.get("inkling-theme"),
            account=account,
            limits=limits,
            modules=modules,
            **found,
        )
        return html, status, {"Cache-Control": "no-store"}  # Back must not restore the page of a previous user

    return page


def _plain(services: Asker, words: str, collections: list[str], offset: str) -> dict[str, Any]:
    wanted = {"collection": collections, "limit": PLAIN_PAGE, "offset": offset}
    if words:
        read = services.ask(validated(Understand, {"collection": collections, "text": words}))
        request = validated(Search, wanted | {"stages": read.stages or [{"mode": "text", "text": words}]})
        reply = services.ask(request)
        found = {"pictures": reply.hits, "good": reply.good, "notes": reply.notes}
    else:
        request = validated(ListPictures, wanted)
        reply = services.ask(request)
        found = {"pictures": reply.pictures, "good": 0, "notes": []}
    return found | {"total": reply.total, "offset": request.offset, "step": PLAIN_PAGE}
