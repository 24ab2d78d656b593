"""Make the table of nouns from WordNet 3.0: python training/nouns.py /usr/share/wordnet

The folder is that of Debian's wordnet-base. Writes services/inkling_text/nouns.npz, and WordNet's notice beside it.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

import numpy as np

from inkling_text.wordnet import FILE
from inkling_text.words import folded

OUTPUT = Path(__file__).parents[1] / "services/inkling_text"

GENERIC = ("@", "@i")
"""WordNet's pointers from a concept to what it is a kind or an instance of."""
PART = "%p"
VISIBLE = frozenset({3, 5, 6, 8, 13, 15, 17, 18, 19, 20, 25, 27})
"""The lexicographer files of things that a picture can show: the top ones, animals, artifacts, bodies, food, places,
natural objects, people, phenomena, plants, shapes and substances."""
UNSEEN = 0.3
"""What the other senses count for. WordNet's counts come from prose, and ours are words about pictures."""
NAMED = 0.5
"""And what the people and places of that name count for: a crane is seldom the poet."""
INSULTS = frozenset({"06717170", "06718862"})
"""The usages "disparagement" and "ethnic slur". Such senses are left out, so that no search turns one into a label."""
NOUN, VERB = "1", "2"
"""In a sense key."""
RARELY = 20
"""Verbs are taken to be this much rarer in keywords and captions than in prose, where a bear is mostly borne."""
AMENDMENTS = {
    "bus": "motor vehicle",
    "train": "vehicle",
    **dict.fromkeys(["rose", "tulip", "lily", "narcissus", "crocus", "hyacinth", "water lily"], "flower"),
}
"""Kinds that people expect and WordNet 3.0 lacks: its buses are only "public transport", and its roses only shrubs.
Each word stands for its first sense that is an artifact or a plant."""
ARTIFACT_OR_PLANT, NATURE, PERSON = (6, 20), (5, 13, 20), 18
"""Lexicographer files; those of nature are animals, food and plants."""


def records(file: Path) -> Iterator[list[str]]:
    return (line.partition("|")[0].split() for line in file.read_text().splitlines() if not line.startswith(" "))


def lists(name: str, rows: Sequence[Sequence[int]]) -> dict[str, np.ndarray]:
    return {name: np.int32([n for row in rows for n in row]), f"{name}.lengths": np.uint16([len(row) for row in rows])}


def text(lines: Sequence[str]) -> np.ndarray:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def main(folder: Path) -> None:
    synsets = list(records(folder / "data.noun"))
    number = {fields[0]: n for n, fields in enumerate(synsets)}
    topic = [int(fields[1]) for fields in synsets]
    generics, parts, priors = [], [], []
    for fields in synsets:
        pointers = fields[5 + 2 * int(fields[3], 16) :]
        pairs = list(zip(pointers[::4], pointers[1::4], strict=True))
        generics.append([number[target] for kind, target in pairs if kind in GENERIC])
        parts.append([number[target] for kind, target in pairs if kind == PART])
        prior = (1 if int(fields[1]) in VISIBLE else UNSEEN) * (NAMED if "@i" in pointers else 1)
        priors.append(0 if any(kind == ";u" and target in INSULTS for kind, target in pairs) else prior)

    as_noun, in_all, uses = Counter[str](), Counter[str](), Counter[tuple[str, int]]()
    for key, rank, count in records(folder / "cntlist.rev"):
        word, _, kind = key.partition("%")
        in_all[folded(word)] += int(count) // (RARELY if kind.startswith(VERB) else 1)
        if kind.startswith(NOUN):
            as_noun[folded(word)] += int(count)
            uses[word, int(rank)] = int(count)

    senses: dict[str, dict[int, float]] = defaultdict(dict)
    for word, _, count, *rest in records(folder / "index.noun"):
        concepts = [number[offset] for offset in rest[-int(count) :]]
        of_nature = any(topic[concept] in NATURE for concept in concepts)
        for rank, concept in enumerate(concepts, 1):
            # The order of senses that were never counted says little, but not nothing.
            weight = (uses[word, rank] + 1) ** 0.5 / rank**0.25 * priors[concept]
            if of_nature and topic[concept] == PERSON and not uses[word, rank]:
                weight *= UNSEEN  # a nickname, such as "hot dog" for a show-off
            if weight:
                senses[folded(word)].setdefault(concept, weight)
    senses.pop("", None)

    def thing(word: str) -> int:
        return next(concept for concept in senses[word] if topic[concept] in ARTIFACT_OR_PLANT)

    for kind, generic in AMENDMENTS.items():
        generics[thing(kind)].append(thing(generic))

    lemmas = sorted(senses)
    place = {word: n for n, word in enumerate(lemmas)}
    ranked = [sorted(senses[word].items(), key=lambda sense: -sense[1]) for word in lemmas]
    names = [folded(fields[4]) if prior else "entity" for fields, prior in zip(synsets, priors, strict=True)]
    plurals = {folded(plural): folded(singular) for plural, singular, *_ in records(folder / "noun.exc")}
    np.savez_compressed(
        OUTPUT / FILE,
        lemmas=text(lemmas),
        plurals=text([f"{plural}\t{singular}" for plural, singular in plurals.items() if singular in senses]),
        names=np.int32([place[name] for name in names]),
        visible=np.isin(topic, list(VISIBLE)),
        likelihoods=np.uint8([round(255 * weight / each[0][1]) for each in ranked for _, weight in each]),
        noun_shares=np.uint8([round(255 * (as_noun[word] + 1) / (in_all[word] + 1)) for word in lemmas]),
        uses=np.uint8([min(as_noun[word], 255) for word in lemmas]),
        **lists("senses", [[concept for concept, _ in each] for each in ranked]),
        **lists("generics", generics),
        **lists("parts", parts),
    )
    notice = takewhile(lambda line: line.startswith(" "), (folder / "data.noun").read_text().splitlines())
    lines = [f"{FILE} is derived from WordNet 3.0, with a few links added. WordNet's notice follows.", ""]
    lines += [line.strip().partition(" ")[2] for line in notice]
    (OUTPUT / "nouns.LICENSE").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
