"""Catalogs and backups in the formats of earlier releases."""

from contextlib import closing, contextmanager

import pytest
from alembic import command
from sqlalchemy import MetaData

from inkling_runtime.catalog import Catalog, backup, schema


@contextmanager
def open_old_catalog(settings, revision):
    """Yield a new catalog that is migrated only up to `revision`, and its reflected tables."""
    upgrade, tables = command.upgrade, MetaData()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, revision))
        catalog = Catalog(settings)
    with closing(catalog):
        tables.reflect(catalog.engine, only=lambda name, _: name != "alembic_version")
        yield catalog, tables


def write_old_backup(catalog, tables, settings, revision, path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backup, "FORMAT", revision)
        patch.setattr(schema, "metadata", tables)
        backup.back_up(catalog, settings, path)
