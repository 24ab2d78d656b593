"""Scores the reader of sentences on a file of them: `python -m tests.orchestrator.sentences FILE`.

The sentences in sentences.jsonl are model-labelled, and were written without sight of the parser.
"""

import json
import re
import sys
from datetime import date
from pathlib import Path

from inkling.errors import Invalid
from inkling_orchestrator.filters import fields, grammar, ranges
from inkling_orchestrator.language import understand
from inkling_orchestrator.language.commands import Pointer

TODAY = date(2024, 10, 15)
SHOWN = [str(number) for number in range(1, 10)]
TONES = {"dark": "darker", "light": "lighter", "monochrome": "black white"}


class AnyLibrary:
    def knows(self, condition):
        return fields.field_of(condition) in ("date", "folder", "camera", "keyword", "rating", "near")

    def holds(self, condition):
        return True


def read(text):
    return understand(text, SHOWN, TODAY, AnyLibrary())


def meaning(text):
    """What was understood, in the form of the labels."""
    try:
        reply = read(text)
    except Invalid as error:
        return {"error": str(error)}
    found = {"action": reply.action, "combine": reply.combine, "send": [int(id) for id in reply.pictures]}
    for stage in reply.stages:
        if stage.mode == "text":
            found["words"] = stage.text
        elif stage.mode == "color":
            words = re.findall(r"[\w#]+", stage.text)
            found["colours"] = [TONES.get(w, w) for w in words if w not in ("mostly", "mainly", "lots", "of", "and")]
        elif stage.mode == "region":
            found["part"] = [int(stage.image.id), stage.box]
        elif stage.mode == "example":
            found["like"] = [int(stage.image.id)]
        for example in stage.examples:
            found.setdefault("like" if example.weight > 0 else "unlike", []).append(int(example.image.id))
        for field, value in grammar.conditions(grammar.parse(stage.text)) if stage.mode == "filter" else ():
            if field == "date":
                ends = zip(("from", "to"), ranges.dates(value), strict=True)
                found |= {end: day.isoformat() for end, day in ends if day not in (date.min, date.max)}
            else:
                found[field] = value
    return plain(found)


def plain(label):
    """Case, and an article before the words, make no difference to a search."""
    label = {key: value for key, value in label.items() if value and key != "text"}
    if "words" in label:
        label["words"] = re.sub(r"^(a|an|the) ", "", label["words"].lower())
    if "folder" in label:
        label["folder"] = label["folder"].lower()
    if "colours" in label:
        label["colours"] = sorted(" ".join(label["colours"]).replace(" and ", " ").split())
    if isinstance(label.get("part", [0, 0])[1], str):
        label["part"] = [label["part"][0], Pointer(0, where=label["part"][1]).box]
    return label


def misses(file):
    labels = [json.loads(line) for line in Path(file).read_text().splitlines()]
    found = [(label["text"], plain(label), meaning(label["text"])) for label in labels]
    return [each for each in found if each[1] != each[2]], len(labels)


if __name__ == "__main__":
    wrong, total = misses(sys.argv[1])
    print(*wrong, f"{total - len(wrong)} of {total} as intended", sep="\n")
