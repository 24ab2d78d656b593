"""Who the request in hand is for. The gate settles that, and the catalog's queries keep to it."""

from sqlalchemy import ColumnElement, select, true

from inkling_runtime.bus.base import ANONYMOUS, Principal, act_as, in_hand
from inkling_runtime.catalog.schema import collections, roots

__all__ = ["Principal", "act_as", "allowed", "get_principal", "may_use", "usable_roots", "user"]


def get_principal() -> Principal:
    """A pool or job thread has no request context, and so no rights, until it enters `act_as`."""
    return envelope.principal if (envelope := in_hand.get()) else ANONYMOUS


def user() -> str | None:
    """None for the machine's owner."""
    return get_principal().user


def allowed() -> tuple[str, ...] | None:
    """The collections on which the user has the right that this request needs; None for all."""
    return get_principal().collections


def may_use(collection: str) -> bool:
    return (names := allowed()) is None or collection in names


def usable_roots() -> ColumnElement[bool]:
    if (names := allowed()) is None:
        return true()
    return roots.c.collection.in_(select(collections.c.id).where(collections.c.name.in_(names)).correlate(None))
