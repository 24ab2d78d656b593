"""Web addresses, and the form without passwords in which they are stored and shown."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urljoin

from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from inkling.errors import Invalid
from inkling.sources import Urls
from inkling.text_decoding import decode_text
from inkling_indexer.web.errors import Unfetched

MAX_LENGTH = 2_500
"""Bytes. PostgreSQL cannot index much more."""

_PORTS = {"http": 80, "https": 443}
_PASSWORD_PARAMETER = re.compile(r"(?<=[?&;])((?:pass(?:word|wd)?|pwd)=)[^&]*", re.IGNORECASE)
_USER = re.compile(r"^(\w+:/+)?.*@", re.DOTALL)


@dataclass(frozen=True)
class Address:
    url: Url = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Address:
        if not re.match(r"\s*https?://", text, re.IGNORECASE):
            raise Unfetched("it does not start with http:// or https://")
        try:
            url = parse_url(text.strip())
        except LocationParseError, UnicodeError:  # their messages repeat the address
            raise Unfetched("it is not a valid URL") from None
        if not url.host or url.port == 0 or re.search(r"[\0- \x7f]", url.host):
            raise Unfetched("it is not a valid URL")
        port = None if url.port == _PORTS[url.scheme or ""] else url.port
        address = cls(url._replace(port=port, path=url.path or "/", fragment=None))
        if len(address.public) > MAX_LENGTH:
            raise Unfetched(f"it is longer than {MAX_LENGTH:,} characters")
        return address

    @property
    def public(self) -> str:
        return _PASSWORD_PARAMETER.sub(r"\1", self.url._replace(auth=None).url)

    @property
    def host(self) -> str:
        return (self.url.host or "").strip("[]")

    @property
    def port(self) -> int:
        return self.url.port or _PORTS[self.url.scheme or ""]

    @property
    def secure(self) -> bool:
        return self.url.scheme == "https"

    @property
    def origin(self) -> tuple[bool, str, int]:
        return self.secure, self.host, self.port

    @property
    def login(self) -> str | None:
        """As "user:password"."""
        user, _, password = (self.url.auth or "").partition(":")
        return f"{unquote(user)}:{unquote(password)}" if self.url.auth else None

    def redirected(self, location: str) -> Address:
        """The login goes along only to the same scheme, host and port."""
        try:
            target = Address.parse(urljoin(self.public, location))
        except Unfetched, ValueError:
            raise Unfetched("it redirects to something that is not a valid http or https URL") from None
        return (
            Address(target.url._replace(auth=self.url.auth))
            if target.origin == self.origin and self.url.auth
            else target
        )


def stored_form(text: str) -> str:
    try:
        return Address.parse(text).public
    except Unfetched:  # anything before an @ may be a password
        plain = _PASSWORD_PARAMETER.sub(r"\1", _USER.sub(r"\1", text.strip()))
        return plain[:300].replace("\0", " ").encode(errors="replace").decode()


def named_in(request: Urls) -> list[str]:
    urls = list(request.urls)
    for data in request.lists:
        text = decode_text(data)
        lines = (line.strip().strip('"') for line in text.splitlines())
        listed = [line for line in lines if line and not line.startswith("#")]
        if "\0" in text or not any("://" in line for line in listed):
            raise Invalid("the list holds no URLs; it must be text, with one on each line")
        urls += listed
    return urls
