"""The web front end: the API and the page."""

from collections.abc import Collection

import flask
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from inkling import limits
from inkling.access import Entrance
from inkling.errors import InklingError, Problem
from inkling.messages import DEFAULT_COLLECTION
from inkling_web import api, guards, login, metrics, page

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


def create_app(
    entrance: Entrance,
    collection: str = DEFAULT_COLLECTION,
    host_names: Collection[str] = (),
    *,
    accounts: bool = False,
) -> flask.Flask:
    """Without `accounts`, whoever reaches it directly is the machine's owner."""
    app = flask.Flask(__package__)
    app.config["MAX_CONTENT_LENGTH"] = limits.REQUEST_BYTES
    app.register_blueprint(metrics.blueprint())
    guards.protect(app, host_names)
    app.register_blueprint(login.blueprint(entrance, required=accounts))
    app.register_blueprint(api.blueprint(collection))
    app.register_blueprint(page.blueprint(collection))

    @app.errorhandler(InklingError)
    def ours(error: InklingError) -> flask.Response:
        return _respond(error.problem())

    @app.errorhandler(HTTPException)
    def flasks(error: HTTPException) -> flask.Response:
        detail = error.description or error.name
        if isinstance(error, RequestEntityTooLarge):
            detail = f"the upload is too large: a picture may be at most {limits.UPLOAD_BYTES >> 20} MiB"
        response = _respond(Problem.of(error.code or 500, detail))
        response.headers.extend((name, value) for name, value in error.get_headers() if name == "Allow")
        return response

    return app


def _respond(problem: Problem) -> flask.Response:
    headers = _HEADERS.get(problem.status)
    return flask.Response(problem.model_dump_json(), problem.status, headers, mimetype="application/problem+json")
