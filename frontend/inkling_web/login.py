"""Who is asking: by an API token, by a login's cookie, or by being on this machine."""

from contextlib import suppress

import flask
from werkzeug.datastructures import ImmutableMultiDict
from werkzeug.exceptions import PreconditionFailed
from werkzeug.wrappers import Response

from inkling.access import Account, Entrance, LogIn, LogOut, Visitor
from inkling.errors import InklingError, Invalid, Unauthorized
from inkling_web.api import validated

COOKIE = "inkling-login"
EXPECTED_USER_HEADER, EXPECTED_USER_PARAMETER = "X-Inkling-User", "expected_user"
"""The user for whom a tab was rendered; empty for the owner. Links and forms cannot set a header."""
_OPEN = ("static", "login.form", "login.log_in", "login.log_out", "api.CheckHealth")
_PROXIED = ("Forwarded", "X-Forwarded-For", "X-Real-IP")
"""A proxy on this machine brings strangers in through the loopback address."""


def blueprint(entrance: Entrance, *, required: bool) -> flask.Blueprint:
    """Puts a `Visitor` in `flask.g.visitor`. Unless a login is `required`, one without a token is the owner."""
    login = flask.Blueprint("login", __name__)

    @login.before_app_request
    def identify() -> Response | None:
        request = flask.request
        expected_user = _pop_expected_user()
        trusted = not required and not any(name in request.headers for name in _PROXIED)
        bearer = request.authorization.token if request.authorization else None
        token = None if request.endpoint in _OPEN else bearer or (None if trusted else request.cookies.get(COOKIE))
        try:
            visitor = flask.g.visitor = entrance.enter(token, request.headers.get("X-Request-Id"), trusted=trusted)
            if not (trusted or visitor.account or request.endpoint in _OPEN):
                raise Unauthorized("log in, or send an API token")
        except Unauthorized:
            if request.endpoint != "page.index":
                raise
            return flask.redirect(flask.url_for("login.form", to=request.query_string.decode(errors="ignore") or None))
        if request.endpoint not in _OPEN:
            _check_expected_user(expected_user, visitor.account)
        elif request.endpoint == "login.log_out" and expected_user is not None:
            with suppress(Unauthorized):  # an ended login belongs to no other user
                if account := entrance.enter(request.cookies.get(COOKIE), None, trusted=False).account:
                    _check_expected_user(expected_user, account)
        return None

    @login.after_app_request
    def name_the_request(response: flask.Response) -> flask.Response:
        if "visitor" in flask.g:
            response.headers["X-Request-Id"] = flask.g.visitor.request_id
        return response

    @login.get("/login")
    def form(error: str | None = None) -> str:
        return flask.render_template("login.html", error=error, theme=flask.request.cookies.get("inkling-theme"))

    @login.post("/login")
    def log_in() -> Response | tuple[str, int]:
        request = flask.request
        given = {name: request.form.get(name, "") for name in ("name", "password")}
        try:
            made = _visitor().ask(validated(LogIn, given | {"address": request.remote_addr or "unknown"}))
        except InklingError as error:
            return form("Give your name and your password" if isinstance(error, Invalid) else str(error)), error.status
        # Only a query is carried along, so the way back cannot lead to another site.
        query = "".join(c for c in request.args.get("to", "") if c.isprintable())
        response = flask.redirect(f"/?{query}".rstrip("?"), 303)
        secure = request.is_secure or (request.origin or "").startswith("https:")
        response.set_cookie(COOKIE, made.secret, made.seconds, httponly=True, secure=secure, samesite="Lax")
        return response

    @login.post("/logout")
    def log_out() -> Response:
        with suppress(Invalid):
            _visitor().ask(validated(LogOut, {"token": flask.request.cookies.get(COOKIE)}))
        response = flask.redirect(flask.url_for("login.form"), 303)
        response.delete_cookie(COOKIE)
        response.headers["Clear-Site-Data"] = '"cache"'  # thumbnails
        return response

    return login


def _pop_expected_user() -> str | None:
    """Return the expected user, and remove its parameter from `request.args`, where the API would reject it."""
    arguments = flask.request.args.copy()
    from_query = arguments.pop(EXPECTED_USER_PARAMETER, None)
    flask.request.args = ImmutableMultiDict(arguments)
    return flask.request.headers.get(EXPECTED_USER_HEADER, from_query)


def _check_expected_user(expected_user: str | None, account: Account | None) -> None:
    """All tabs share one cookie, so a login in one tab changes the user of the others."""
    actual_user = account.name if account else ""
    if expected_user is not None and expected_user != actual_user:
        expected, actual = (name or "the machine's owner" for name in (expected_user, actual_user))
        raise PreconditionFailed(f"this tab was opened by {expected}, but the browser is now logged in as {actual}")


def _visitor() -> Visitor:
    return flask.g.visitor
