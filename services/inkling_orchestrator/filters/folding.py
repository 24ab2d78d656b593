"""Text without the differences that filters ignore: case, accents, underscores and spacing."""

import re
import unicodedata
from functools import lru_cache

_FOREIGN = re.compile(r"[^\x00-\x7f]+")
_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """It is given whole columns too, so only what is not ASCII goes the slow way."""
    plain = text if text.isascii() else _FOREIGN.sub(lambda found: _unaccented(found[0]), text)
    return " ".join(plain.lower().replace("_", " ").split())


@lru_cache(4096)
def _unaccented(run: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", run.casefold()))
