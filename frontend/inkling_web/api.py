"""Translates HTTP to requests, and replies back."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any
from urllib.parse import quote

import flask
import pydantic_core
from pydantic import ValidationError
from werkzeug.exceptions import BadRequest

from inkling.errors import Invalid
from inkling.indexing import OriginalPart, ReadOriginal
from inkling.messages import Asker, Content, Request
from inkling.routes import ROUTES, Route
from inkling_web import asyncapi, openapi

A_WEEK = 7 * 24 * 3600


def blueprint(collection: str) -> flask.Blueprint:
    """`collection` is what a request that names none gets."""
    api = flask.Blueprint("api", __name__)

    def answer(route: Route, **in_path: str) -> flask.Response:
        defaults = {"collection": collection} if "collection" in route.request.model_fields else {}
        body = {route.file: flask.request.get_data()} if route.file else json_body() if route.has_body else {}
        request = validated(route.request, defaults | _query_string() | body | in_path)
        services = flask.g.visitor
        reply = services.ask(request)
        if isinstance(reply, OriginalPart) and isinstance(request, ReadOriginal):
            return _download(services, request, reply)
        if not isinstance(reply, Content):
            return flask.Response(reply.model_dump_json(), route.status, mimetype="application/json")
        response = flask.Response(reply.data, mimetype=reply.media_type)
        if route.immutable:
            response.headers["Cache-Control"] = f"private, max-age={A_WEEK}, immutable"
        return response

    for route in ROUTES:
        rule = route.path.replace("{", "<").replace("}", ">")
        api.add_url_rule(rule, route.request.__name__, partial(answer, route), methods=[route.verb])
    api.add_url_rule("/api/openapi.json", "openapi", cache(openapi.document))
    api.add_url_rule("/api/asyncapi.json", "asyncapi", cache(asyncapi.document))
    return api


def validated(kind: type[Request[Any]], values: dict[str, Any]) -> Any:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise Invalid.explaining(error) from None


def json_body() -> dict[str, Any]:
    text = flask.request.get_data(cache=False).removeprefix(b"\xef\xbb\xbf").strip()  # PowerShell writes a BOM
    try:
        body = pydantic_core.from_json(text or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise BadRequest(f"the body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise Invalid("the body must be a JSON object")
    return body


def original_bytes(services: Asker, request: ReadOriginal, first: OriginalPart) -> Iterator[bytes]:
    """A file from `request.offset` to its end, given its first part."""
    part, offset = first, request.offset
    while part.data:
        yield part.data
        offset += len(part.data)
        if offset >= first.size:
            return
        part = services.ask(request.model_copy(update={"offset": offset, "file": first.file}))


def _query_string() -> dict[str, Any]:
    return {name: values if len(values) > 1 else values[0] for name, values in flask.request.args.lists()}


def _download(services: Asker, request: ReadOriginal, first: OriginalPart) -> flask.Response:
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(first.name, safe='')}",
        "Content-Length": str(max(first.size - request.offset, 0)),
    }
    return flask.Response(original_bytes(services, request, first), mimetype=first.media_type, headers=headers)
