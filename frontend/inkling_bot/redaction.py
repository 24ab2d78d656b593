"""Keeps secrets out of logs and errors. Telegram's token is part of every URL, so libraries quote it freely."""

import json
import logging
from urllib.parse import quote

from pydantic import SecretStr


class Redactor(logging.Formatter):
    """Formats as `inner` does, tracebacks included, and then strikes out the secrets."""

    def __init__(self, inner: logging.Formatter, secrets: set[str]) -> None:
        super().__init__()
        self._inner, self._secrets = inner, secrets

    def format(self, record: logging.LogRecord) -> str:
        return _without(self._secrets, self._inner.format(record))


class Secrets:
    def __init__(self, *secrets: SecretStr | None) -> None:
        self._secrets: set[str] = set()
        for secret in filter(None, secrets):
            self.add(secret.get_secret_value())

    def add(self, secret: str) -> None:
        self._secrets.update((secret, quote(secret, safe=""), json.dumps(secret)[1:-1]))

    def hidden(self, text: str) -> str:
        return _without(self._secrets, text)

    def guard_logs(self) -> None:
        for handler in logging.getLogger().handlers:
            handler.setFormatter(Redactor(handler.formatter or logging.Formatter(), self._secrets))


def _without(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[secret]")
    return text
