"""Slows down the guessing of passwords. The counts are in the catalog, so that replicas share them."""

import hashlib
import math
from datetime import timedelta

from sqlalchemy import func, select

from inkling.errors import TooMany
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import now
from inkling_runtime.catalog.schema import attempts

WINDOW = timedelta(minutes=15)
FOR_A_NAME_FROM_AN_ADDRESS, FROM_AN_ADDRESS, FOR_A_NAME = 5, 50, 50
"""Failures within the window. One stranger cannot reach the last, and so cannot lock a user out elsewhere."""


def count_attempt(catalog: Catalog, name: str, address: str) -> None:
    """Before the password is checked, so that attempts made at once count too."""
    mine, here = attempts.c.name == _digest(name), attempts.c.address == address
    with catalog.lease("logins"), catalog.write() as db:
        db.execute(attempts.delete().where(attempts.c.at < now() - WINDOW))
        for which, most in ((mine & here, FOR_A_NAME_FROM_AN_ADDRESS), (here, FROM_AN_ADDRESS), (mine, FOR_A_NAME)):
            count, first = db.execute(select(func.count(), func.min(attempts.c.at)).where(which)).one()
            if count >= most:
                minutes = math.ceil((first + WINDOW - now()) / timedelta(minutes=1))
                raise TooMany(f"too many wrong passwords; try again in {minutes} minute{'s' * (minutes != 1)}")
        db.execute(attempts.insert().values(name=_digest(name), address=address, at=now()))


def forgive(catalog: Catalog, name: str, address: str | None = None) -> None:
    here = {} if address is None else {"address": address}
    with catalog.write() as db:
        db.execute(attempts.delete().filter_by(name=_digest(name), **here))


def _digest(name: str) -> str:
    """People type their password as their name."""
    return hashlib.sha256(name.encode()).hexdigest()[:8]
