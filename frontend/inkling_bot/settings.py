"""The bot's own settings, from `INKLING_*` variables. docs/chat.md lists them."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def _is_http(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]\S*", url):
        raise ValueError("must be a URL such as https://example.org")
    return url.rstrip("/")


Url = Annotated[str, AfterValidator(_is_http)]


class BotSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="INKLING_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    bot_allow: str = ""
    page_url: Url | None = None
    telegram_token: SecretStr | None = None
    telegram_api: Url = "https://api.telegram.org"
    matrix_server: Url | None = None
    matrix_user: str | None = None
    matrix_password: SecretStr | None = None
    matrix_reset_identity: bool = False

    def allowed(self, collection: str) -> dict[str, set[str]]:
        """Each person's collections; `collection` for those who were given none."""
        people: dict[str, set[str]] = {}
        for person, names in _entries(self.bot_allow):
            people.setdefault(person, set()).update(names or [collection])
        return people

    @field_validator("bot_allow")
    @classmethod
    def _is_a_list_of_people(cls, text: str) -> str:
        _entries(text)
        return text

    @field_validator("telegram_token")
    @classmethod
    def _is_a_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"\d+:[\w-]+", token.get_secret_value()):
            raise ValueError("must be the token that BotFather gave: digits, a colon, and letters")
        return token

    @model_validator(mode="after")
    def _matrix_is_whole(self) -> Self:
        parts = self.matrix_server, self.matrix_user, self.matrix_password
        if any(parts) and not all(parts):
            raise ValueError("Matrix needs INKLING_MATRIX_SERVER, INKLING_MATRIX_USER and INKLING_MATRIX_PASSWORD")
        return self


def _entries(text: str) -> list[tuple[str, list[str]]]:
    entries = []
    for number, entry in enumerate(filter(None, map(str.strip, re.split(r"[,\n]", text))), 1):
        # A Matrix name may itself hold "=", but only before its colon.
        found = re.fullmatch(r"(@[^\s:]+:[^\s=]+|[1-9]\d*)(?:\s*=(.*))?", entry)
        names = [name.strip() for name in found[2].split("+")] if found and found[2] is not None else []
        if not found or not all(names):
            raise ValueError(
                f"entry {number} is not a Matrix id (@name:server) or a Telegram user's number, "
                "followed if need be by =COLLECTION+COLLECTION; put commas between people"
            )
        entries.append((found[1], names))
    return entries
