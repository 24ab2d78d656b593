"""Users, their passwords, their rights and their tokens."""

import hashlib
import secrets
import unicodedata
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, select
from werkzeug.security import check_password_hash, generate_password_hash

from inkling import access, limits
from inkling.access import Account, Token
from inkling.errors import Conflict, Forbidden, Invalid, NotFound, Unauthorized
from inkling.messages import Done
from inkling_access import throttle
from inkling_runtime import rights
from inkling_runtime.catalog.queries import find_collections, now
from inkling_runtime.catalog.schema import (
    collections,
    events,
    grants,
    renames,
    sessions,
    submissions,
    tokens,
    users,
)
from inkling_runtime.service import Service, handles

LOGIN_LASTS = timedelta(days=30)
_API = tokens.c.expires.is_(None)


class Access(Service):
    @handles
    def identify(self, request: access.Identify) -> Account:
        valid = tokens.c.digest == _digest(request.token), _API | (tokens.c.expires > now())
        with self.resources.catalog.read() as db:
            if not (user := db.execute(select(users).join(tokens).where(*valid)).first()):
                raise Unauthorized("the token or login is not valid: it has ended, or was mistyped")
            return _account(db, user)

    @handles
    def get_account(self, request: access.GetAccount) -> Account:
        if not (name := rights.user()):
            raise NotFound("you are this machine's owner, and have no account")
        with self.resources.catalog.read() as db:
            return _account(db, _user(db, name))

    @handles
    def log_in(self, request: access.LogIn) -> access.Login:
        catalog, name = self.resources.catalog, request.name.strip().lower()
        throttle.count_attempt(catalog, name, request.address)
        with catalog.read() as db:
            stored = db.scalar(select(users.c.password).where(users.c.name == name))
        # An unknown name takes as long to refuse as a known one.
        if not check_password_hash(stored or _decoy(), _normal(request.password)) or not stored:
            raise Unauthorized("the name or the password is wrong")
        throttle.forgive(catalog, name, request.address)
        with catalog.write() as db:
            db.execute(tokens.delete().where(tokens.c.expires < now()))
            secret, _ = _issue(db, name, "login", expires=now() + LOGIN_LASTS)
        return access.Login(secret=secret, seconds=int(LOGIN_LASTS.total_seconds()))

    @handles
    def log_out(self, request: access.LogOut) -> Done:
        with self.resources.catalog.write() as db:
            db.execute(tokens.delete().where(tokens.c.digest == _digest(request.token), ~_API))
        return Done()

    @handles
    def list_users(self, request: access.ListUsers) -> access.Accounts:
        with self.resources.catalog.read() as db:
            found = db.execute(select(users).order_by(users.c.name)).all()
            return access.Accounts(accounts=[_account(db, user) for user in found])

    @handles
    def add_user(self, request: access.AddUser) -> Account:
        password = generate_password_hash(_normal(request.password))
        with self.resources.catalog.write() as db:
            if db.scalar(select(users.c.name).where(users.c.name == request.name)):
                raise Conflict(f"there is a user {request.name!r} already")
            db.execute(users.insert().values(name=request.name, password=password, admin=request.admin))
            _grant(db, request.name, dict(request.rights))
            return _account(db, _user(db, request.name))

    @handles
    def edit_user(self, request: access.EditUser) -> Account:
        password = request.password and generate_password_hash(_normal(request.password))
        with self.resources.catalog.write() as db:
            old = _user(db, request.name)
            admin = old.admin if request.admin is None else request.admin
            db.execute(users.update().filter_by(name=old.name).values(password=password or old.password, admin=admin))
            if password:
                db.execute(tokens.delete().where(tokens.c.user == old.name, ~_API))
            _grant(db, old.name, request.rights)
            account = _account(db, _user(db, old.name))
        if password:
            throttle.forgive(self.resources.catalog, request.name)
        return account

    @handles
    def remove_user(self, request: access.RemoveUser) -> Done:
        with self.resources.catalog.write() as db:
            db.execute(users.delete().filter_by(name=_user(db, request.name).name))
            # Saved searches cannot be recomputed, so they pass to the machine's owner.
            saved = sessions.update().filter_by(owner=request.name).where(sessions.c.name.is_not(None))
            db.execute(saved.values(owner=None))
            # A new user of the same name would otherwise inherit these.
            for table in (sessions, submissions, events, renames):
                db.execute(table.delete().filter_by(owner=request.name))
        return Done()

    @handles
    def create_token(self, request: access.CreateToken) -> access.NewToken:
        if not (name := request.user or rights.user()):
            raise Invalid("say which user the token is for")
        if rights.user() not in (None, name):
            raise Forbidden("you can make tokens only for yourself")
        with self.resources.catalog.write() as db:
            _user(db, name)
            if len(db.scalars(select(tokens.c.id).where(tokens.c.user == name, _API)).all()) >= limits.TOKENS:
                raise Conflict(f"a user may have at most {limits.TOKENS} tokens; revoke one")
            secret, token = _issue(db, name, request.label)
        return access.NewToken(**vars(token), secret=secret)

    @handles
    def list_tokens(self, request: access.ListTokens) -> access.Tokens:
        with self.resources.catalog.read() as db:
            return access.Tokens(tokens=list(map(_token, db.execute(select(tokens).where(*_own()).order_by("id")))))

    @handles
    def revoke_token(self, request: access.RevokeToken) -> Done:
        with self.resources.catalog.write() as db:
            if not db.execute(tokens.delete().where(tokens.c.id == request.token, *_own())).rowcount:
                raise NotFound(f"there is no token {request.token}")
        return Done()


def _own() -> list[Any]:
    return [_API] if rights.user() is None else [_API, tokens.c.user == rights.user()]


def _normal(password: str) -> str:
    """Keyboards compose accents differently."""
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy() -> str:
    return generate_password_hash(secrets.token_hex())


def _digest(secret: str) -> str:
    """A secret is random, so a plain hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _issue(db: Connection, user: str, label: str, **values: Any) -> tuple[str, Token]:
    secret = f"ink_{secrets.token_urlsafe(32)}"
    made = tokens.insert().values(user=user, label=label, digest=_digest(secret), made=now(), **values)
    return secret, _token(db.execute(made.returning(tokens)).one())


def _token(row: Row[Any]) -> Token:
    return Token(id=row.id, user=row.user, label=row.label, made=row.made)


def _user(db: Connection, name: str) -> Row[Any]:
    if not (user := db.execute(select(users).where(users.c.name == name)).first()):
        raise NotFound(f"there is no user {name!r}")
    return user


def _account(db: Connection, user: Row[Any]) -> Account:
    held = select(collections.c.name, grants.c.right).join(grants).where(grants.c.user == user.name)
    return Account(name=user.name, admin=user.admin, rights=dict(db.execute(held.order_by(collections.c.name)).all()))


def _grant(db: Connection, user: str, changes: dict[str, access.Right | None]) -> None:
    for collection in find_collections(db, list(changes)):
        db.execute(grants.delete().filter_by(user=user, collection=collection.id))
        if right := changes[collection.name]:
            db.execute(grants.insert().values(user=user, collection=collection.id, right=right))
