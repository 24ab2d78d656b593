"""Reads what a picture and its sidecars say about it. docs/formats.md lists the fields and their sources."""

from inkling_indexer.metadata.reader import read_metadata
from inkling_indexer.metadata.record import READER_VERSION, Metadata
from inkling_indexer.metadata.sidecars import sidecars_of

__all__ = ["READER_VERSION", "Metadata", "read_metadata", "sidecars_of"]
