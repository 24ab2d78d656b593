"""The thematic hierarchy: which keywords answer typed words, through WordNet and keywords' own levels."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inkling_text import syntax, words
from inkling_text.spread.tagging import Tags
from inkling_text.theme import relatives
from inkling_text.wordnet import nouns

USUAL_SENSE = 0.6
"""A keyword is taken to mean each of its senses that is this likely, where its likeliest has 1."""
WITHIN = 0.9
"""For a keyword that holds the word among others, as "Aunt Anna" does."""
KEYWORD_WORDS = 4
"""A search with more words is a sentence."""


def themes(tags: Tags, text: str) -> list[str]:
    """The things that a text asks for: its nouns and other words, or all of it if that is a keyword."""
    if (whole := words.folded(text)) in tags.by_lemma:
        return [whole]
    return [part for part in dict.fromkeys(nouns().segments(text)) if part not in words.FILLERS]


def related(tags: Tags, theme: str) -> dict[str, float]:
    """By key, from above 0 to 1, how well a keyword answers one of the `themes`."""
    strengths: dict[str, float] = {}
    if nouns().names_a_thing(theme):
        spellings, concepts = tags.shared(_senses)
        answers = relatives(theme)[concepts]
        reached = np.flatnonzero(answers > 0)
        reached = reached[np.argsort(answers[reached])]  # so that a keyword's best sense comes last
        strengths = {spellings[sense]: float(answers[sense]) for sense in reached.tolist()}
    for spelt in [spelt for spelt in tags.shared(_phrases) if theme in spelt]:
        if theme in nouns().segments(spelt):  # a "hot dog" is a noun of its own, and no dog
            strengths[spelt] = max(strengths.get(spelt, 0), WITHIN)
    strengths |= dict.fromkeys(_forms(theme) & tags.by_lemma.keys(), 1.0)
    return {
        key: strengths[spelt] for spelt in sorted(strengths, key=strengths.__getitem__) for key in tags.by_lemma[spelt]
    }


def _forms(theme: str) -> set[str]:
    """With and without a plural's s, for names and other words that WordNet lacks. A "princess" is no "princes"."""
    if not theme.endswith("s"):
        return {theme, f"{theme}s"}
    return {theme} if theme.endswith("ss") or len(theme) <= 3 else {theme, theme[:-1]}


def _phrases(tags: Tags) -> list[str]:
    return [spelt for spelt in tags.by_lemma if " " in spelt]


def _senses(tags: Tags) -> tuple[list[str], NDArray[np.intp]]:
    """Each sense of each keyword: its spelling, and its concept."""
    senses = [(spelt, concept) for spelt in tags.by_lemma for concept in _concepts(spelt)]
    return [spelt for spelt, _ in senses], np.array([concept for _, concept in senses], np.intp)


def as_keyword(text: str) -> str | None:
    """The keyword that the words of a search make, if they are a few and offer no choice."""
    wanted = syntax.parse(text).wanted
    split = wanted[0].split() if len(wanted) == 1 else []
    while split and split[0].casefold() in words.FILLERS:
        del split[0]
    keyword = " ".join(split)
    return keyword if words.split(keyword) and len(split) <= KEYWORD_WORDS and len(keyword) <= 200 else None


@lru_cache(2**16)
def _concepts(spelt: str) -> list[int]:
    return [concept for concept, likelihood in nouns().senses(spelt).items() if likelihood >= USUAL_SENSE]
