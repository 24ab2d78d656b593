"""The client's HTTP transport."""

import json
import time
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode

from pydantic import ValidationError

from inkling.errors import Invalid, Problem, TimedOut, Unavailable
from inkling.indexing import OriginalPart
from inkling.messages import Content, Model, Request
from inkling.routes import ROUTES
from inkling.submissions import Event, ListEvents

POLL_SECONDS = 0.5
_ROUTES = {route.request: route for route in ROUTES}


class Http:
    def __init__(self, url: str, token: str | None) -> None:
        self._url, self._token = url.rstrip("/"), token

    def ask[R: Model](self, request: Request[R]) -> R:
        kind = request.reply_type()
        try:
            with urllib.request.urlopen(self._prepared(request), timeout=request.timeout + 5) as response:
                body, headers = response.read(), response.headers
        except HTTPError as error:
            raise _problem(error).error() from None
        except TimeoutError:
            raise TimedOut(f"{self._url} did not answer in time") from None
        except (OSError, HTTPException) as error:
            raise Unavailable(f"{self._url} cannot be reached: {error}") from None
        if not issubclass(kind, Content):
            return kind.model_validate_json(body, extra="ignore")  # a newer server may say more
        content: dict[str, Any] = {"data": body, "media_type": headers.get_content_type()}
        if issubclass(kind, OriginalPart):  # HTTP gives all that is left of the file as one part
            asked = vars(request)
            content |= {"file": asked["file"] or 0, "name": headers.get_filename(), "size": asked["offset"] + len(body)}
        return request.reply_type().model_validate(content)

    def events(self, after: int) -> Iterator[Event]:
        while True:
            yield from (events := self.ask(ListEvents(after=after)).events)
            after = events[-1].number if events else after
            time.sleep(0 if events else POLL_SECONDS)

    def close(self) -> None:
        """No connection is kept."""

    def _prepared(self, request: Request[Any]) -> urllib.request.Request:
        if not (route := _ROUTES.get(type(request))):
            raise Invalid(f"{type(request).__name__} is not a request of the API")
        fields = request.model_dump(mode="json", exclude_unset=True)
        url = self._url + route.path.format(**{name: quote(str(fields.pop(name)), safe="") for name in route.in_path})
        body = getattr(request, route.file) if route.file else json.dumps(fields).encode() if route.has_body else None
        if body is None:
            url += "?" + urlencode({name: value for name, value in fields.items() if value is not None}, doseq=True)
        media_type = "application/octet-stream" if route.file else "application/json"
        prepared = urllib.request.Request(url, body, {"Content-Type": media_type}, method=route.verb)
        if self._token:
            prepared.add_unredirected_header("Authorization", f"Bearer {self._token}")
        return prepared


def _problem(error: HTTPError) -> Problem:
    try:
        with error:
            return Problem.model_validate_json(error.read())
    except ValidationError:  # a proxy's page
        return Problem(title=str(error.reason), status=error.code, detail=f"the server answered {error.code}")
