"""Names for groups: their own keyword or folder if they have one, or else the words that the model sees in them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from inkling_overview.vocabulary import Vocabulary
from inkling_vision.agglomeration import Floats

Names = Sequence[Collection[str]]
"""For each picture of a group, its keywords or its folders."""

MAJORITY = 0.6
"""A name must be on this share of the group's named pictures, and have this share of its pictures in the group."""
FEWEST_NAMED, LEAST_NAMED = 2, 0.1
"""A group's named pictures speak for it only if there are this many, and this share."""
SHARPNESS = 110.0
"""From cosines to log odds: about the default model's own scale."""
RIVAL = 0.4
"""A word with this share of the best word's votes is named too."""
WORDS = 3
PLAUSIBLE = 8
"""Namesakes are told apart by a quality, or by one of this many best words."""
LONGEST = 80
_MEANINGLESS = re.compile(r"dcim|camera( roll)?|photos?|pictures?|images?|img|\d{3}[a-z_]{5}|[\W\d_]*", re.IGNORECASE)


def folders(*paths: str) -> frozenset[str]:
    """The names of the folders on a picture's paths, without those that cameras and dates give."""
    return _names(tuple(path.rpartition("/")[0] for path in paths if "://" not in path))


@lru_cache(4096)
def _names(places: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name for place in places for name in place.split("/") if not _MEANINGLESS.fullmatch(name))


def own_names(groups: Sequence[Names], *, partial: bool) -> list[str | None]:
    """The name that sets each group apart. With `partial`, a picture that has no name says nothing against one."""
    counts = [Counter(name for names in group for name in names) for group in groups]
    totals = Counter(name for group in groups for names in group for name in names)
    everyone = sum(map(len, groups))
    found: list[str | None] = []
    for group, count in zip(groups, counts, strict=True):
        named = sum(map(bool, group)) if partial else len(group)
        fitting = [name for name, here in count.items() if here >= MAJORITY * max(named, totals[name])]
        # One that most other pictures have too, such as the photographer's name, sets nothing apart.
        fitting = [name for name in fitting if totals[name] - count[name] <= MAJORITY * (everyone - len(group))]
        enough = named >= max(min(FEWEST_NAMED, len(group)), LEAST_NAMED * len(group))
        best = min(fitting, key=lambda name: (totals[name] - 2 * count[name], name), default=None)
        found.append(best[:LONGEST] if best and enough else None)
    return found


def seen_words(groups: Sequence[Floats], vocabulary: Vocabulary) -> list[str]:
    """From the unit embeddings of some pictures of each group, which vote."""
    votes = np.array([_votes(group, vocabulary) for group in groups])
    ranked = np.argsort(-votes, axis=1, kind="stable")
    chosen = [
        [w for w in best[:WORDS] if own[w] >= RIVAL * own[best[0]]] for own, best in zip(votes, ranked, strict=True)
    ]
    namesakes = defaultdict(list)
    for number, words in enumerate(chosen):
        namesakes[frozenset(words)].append(number)
    for numbers in (numbers for numbers in namesakes.values() if len(numbers) > 1):
        cosines = np.array([vocabulary.embeddings @ groups[number].mean(axis=0) for number in numbers])
        for number, contrast in zip(numbers, cosines - cosines.mean(axis=0), strict=True):
            others = [*ranked[number, len(chosen[number]) : PLAUSIBLE], *range(vocabulary.subjects, len(contrast))]
            chosen[number].append(others[contrast[others].argmax()])
    return [", ".join(vocabulary.words[word] for word in words) for words in chosen]


def _votes(embeddings: Floats, vocabulary: Vocabulary) -> Floats:
    cosines = embeddings @ vocabulary.embeddings[: vocabulary.subjects].T
    odds = np.exp(SHARPNESS * (cosines - cosines.max(axis=1, keepdims=True)))
    return np.mean(odds / odds.sum(axis=1, keepdims=True), axis=0)


def numbered(labels: Sequence[str]) -> list[str]:
    """Labels that are still the same get 1, 2, and so on."""
    totals, seen, distinct = Counter(labels), Counter[str](), []
    for label in labels:
        seen[label] += 1
        distinct.append(f"{label} {seen[label]}" if totals[label] > 1 else label)
    return distinct
