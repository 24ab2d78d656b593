"""Every picture's words, in inverted files that follow the change log.

Every shard reads all of them, because a word's weight depends on how rare it is in the whole collection.
"""

from inkling_text.word_index.reading import Index
from inkling_text.word_index.shelf import index_for
from inkling_text.word_index.volume import Hits

__all__ = ["Hits", "Index", "index_for"]
