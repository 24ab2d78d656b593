"""Pictures that other programs add and remove."""

from inkling_indexer.submissions.desk import Desk

__all__ = ["Desk"]
