"""The user's marks on pictures, by aspect, with those of the earlier rounds."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, get_args

from inkling.search import Aspect
from inkling_runtime.modes import Query
from inkling_runtime.modes.query import Example

ASPECTS: tuple[Aspect, ...] = get_args(Aspect)


class Mark(NamedTuple):
    query: Query
    weight: float
    """From -1 to 1, as a share of the heaviest weight of its round."""
    plain: bool
    """The picture has the same mark for every aspect, as a thumb gives it, so there is no telling which is meant."""
    fresh: bool
    """It was made in this stage."""


def marks(query: Query) -> dict[Aspect, list[Mark]]:
    """Use as `query.shared(marks)`. The last word on a picture's aspect holds."""
    found: dict[Aspect, dict[Hashable, Mark]] = {aspect: {} for aspect in ASPECTS}
    for examples, fresh in [*((each, False) for each in _earlier_rounds(query)), (query.examples, True)]:
        heaviest = max((abs(example.weight) for example in examples), default=1.0)
        for name, (picture, weights) in _by_picture(examples).items():
            plain = len(weights) == len(ASPECTS) and len(set(weights.values())) == 1
            for aspect, weight in weights.items():
                found[aspect][name] = Mark(picture, weight / heaviest, plain, fresh)
    return {aspect: list(each.values()) for aspect, each in found.items()}


def _by_picture(examples: Sequence[Example]) -> dict[Hashable, tuple[Query, dict[Aspect, float]]]:
    """A mark for one aspect overrides a thumb."""
    pictures: dict[Hashable, tuple[Query, dict[Aspect, float]]] = {}
    for picture, weight, aspect in sorted(examples, key=lambda example: example.aspect is not None):
        _, weights = pictures.setdefault(_identity(picture), (picture, {}))
        weights.update(dict.fromkeys([aspect] if aspect else ASPECTS, weight))
    return pictures


def _earlier_rounds(query: Query) -> Iterator[Sequence[Example]]:
    for mode, earlier, wanted in query.earlier:
        if mode == "feedback" and wanted:
            yield earlier.examples
        elif mode == "example":  # it says what the picture shows, and nothing of a colour that is marked later
            given = [*earlier.examples]
            if earlier.indexed or earlier.image is not None:
                given.insert(0, Example(earlier, 1.0, None))
            sign = 1 if wanted else -1
            yield [Example(each.query, sign * each.weight, each.aspect or "theme") for each in given]


def _identity(query: Query) -> Hashable:
    if query.whole.picture:
        return query.whole.picture, query.box
    return tuple(layer.tobytes() for layer in (query.image, query.base) if layer is not None)
