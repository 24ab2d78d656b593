"""The errors that cross service boundaries, and their form on the wire (RFC 9457)."""

from http import HTTPStatus
from typing import ClassVar

from pydantic import BaseModel, ValidationError


class Problem(BaseModel):
    """An RFC 9457 problem document. `detail` names the cause."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str

    @classmethod
    def of(cls, status: int, detail: str) -> Problem:
        return cls(title=HTTPStatus(status).phrase, status=status, detail=detail)

    def error(self) -> InklingError:
        kinds = {kind.status: kind for kind in InklingError.__subclasses__()}
        return kinds.get(self.status, InklingError)(self.detail)


class InklingError(Exception):
    """A failure whose message is fit to show to the user."""

    status: ClassVar[int] = 500

    def problem(self) -> Problem:
        return Problem.of(self.status, str(self))


class Unauthorized(InklingError):
    status = 401


class Forbidden(InklingError):
    status = 403


class NotFound(InklingError):
    status = 404


class Conflict(InklingError):
    status = 409


class TooLarge(InklingError):
    status = 413


class Invalid(InklingError):
    status = 422

    @classmethod
    def explaining(cls, error: ValidationError, within: str = "") -> Invalid:
        """Name each wrong field, without echoing its value, which may be megabytes of picture."""
        causes = []
        for item in error.errors()[:5]:
            place = ".".join(str(step)[:80] for step in (within, *item["loc"]) if step != "")
            message = item["msg"].removeprefix("Value error, ")
            causes.append(f"{place}: {message}" if place else message)
        return cls("; ".join(causes))


class TooMany(InklingError):
    status = 429


class Unavailable(InklingError):
    status = 503


class TimedOut(InklingError):
    status = 504
