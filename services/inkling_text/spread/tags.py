"""Keywords as the catalog holds them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from inkling.keyword_syntax import KEYWORD_FIELD, get_keyword_key, list_annotation_keywords
from inkling.keywords import Keyword
from inkling.search import Box
from inkling_runtime.catalog.schema import annotations


class Tag(NamedTuple):
    key: str
    text: str
    source: str
    weight: float
    """Negative where the user has dismissed it."""
    box: Box | None
    confirmed: bool
    scope: int | None = None
    origin: str | None = None
    """`annotations.origin` as JSON text, which keeps the tag hashable."""

    @property
    def asserted(self) -> bool:
        return self.confirmed and self.weight > 0


def read(db: Connection, keyword_filter: ColumnElement[bool], *conditions: Any) -> dict[int, tuple[Tag, ...]]:
    """Return the tags by picture row, for the pictures that have any. See `build_keyword_filter`."""
    query = select(*annotations.c["picture", "text", "source", "weight", "box", "confirmed", "scope", "origin"])
    found: dict[int, list[Tag]] = defaultdict(list)
    for row, text, source, weight, box, confirmed, scope, origin in db.execute(
        query.where(keyword_filter, *conditions).order_by(annotations.c.id)
    ):
        template = Tag("", text, source, weight, box and tuple(box), confirmed, scope, origin and json.dumps(origin))
        found[row] += split_tag(template)
    return {row: tuple(tags) for row, tags in found.items()}


@lru_cache(2**14)
def split_tag(template: Tag) -> list[Tag]:
    """Return a tag for each keyword in `template.text`, which is the text of one annotation."""
    texts = list_annotation_keywords(template.source, KEYWORD_FIELD, template.text)
    if not texts and template.source == "user":  # earlier releases accepted "|", which normalizes to nothing
        texts = [template.text]
    return [template._replace(key=get_keyword_key(text), text=text) for text in texts]


def build_record(row: int, tag: Tag) -> dict[str, Any]:
    """Return the row of `annotations` that stores `tag` on the picture `row`."""
    values = {name: value for name, value in tag._asdict().items() if name != "key"}
    return values | {"picture": row, "field": KEYWORD_FIELD, "origin": tag.origin and json.loads(tag.origin)}


def listed(own: Iterable[Tag], scope_names: Mapping[int | None, list[str]]) -> list[Keyword]:
    distinct = {(tag.key, tag.source, tag.box, tag.scope): tag for tag in own if tag.asserted}
    return [
        Keyword(text=tag.text, source=tag.source, weight=tag.weight, box=tag.box, scope=scope_names[tag.scope])
        for tag in distinct.values()
    ]
