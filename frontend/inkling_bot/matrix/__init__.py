"""Matrix, in plain and in encrypted rooms."""

from inkling_bot.matrix.adapter import Matrix

__all__ = ["Matrix"]
