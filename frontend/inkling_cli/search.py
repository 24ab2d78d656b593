"""`inkling search`."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inkling_cli.common import connected, printable, warn, with_settings
from inkling_cli.progress import counted

if TYPE_CHECKING:
    from inkling.language import Advice
    from inkling.search import Results
    from inkling_runtime.wiring import Runtime, Settings

SWITCHES = ("whitelist", "expand")
SETTINGS = ("weight", "keep", "method", "option", "box", "base", "erase", "aspect")
MARKS = {"like": 1, "unlike": -1}
WORDS_ONLY = ("text", "filter")
PICTURES_ONLY = ("example", "edge", "keypoint", "region", "shape")
ENCODING = ("example", "edge", "region")
"""The modes whose default gives its picture to the encoder. Only the time depends on this being right."""
SENTENCE = ""
"""In place of a mode, until the orchestrator has read it."""


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("clues", nargs=-1, type=click.UNPROCESSED, metavar="CLUE...")
@click.option("--limit", default=20, show_default=True, help="How many hits to print.")
@click.option("--offset", default=0, help="How many hits to pass over.")
@click.option("--fold", is_flag=True, help="Show each group of duplicates once.")
@click.option("--advice", is_flag=True, help="Suggest the clue that would best split the leading hits.")
@click.option("--json", "as_json", is_flag=True, help="Print the API's reply.")
@with_settings
def search(
    settings: Settings,
    collections: tuple[str, ...],
    clues: tuple[str, ...],
    limit: int,
    offset: int,
    fold: bool,
    advice: bool,
    as_json: bool,
) -> None:
    """Search with a chain of clues, in the order typed. Repeat --collection to search several.

    \b
    A clue starts a stage. A PICTURE is a file, or the id of an indexed picture.
      "SENTENCE"            as you would say it: "red kite, summer 2019", "dog year:2019"
      --text WORDS          what it shows, or words in its path or metadata
      --example PICTURE     a picture like it
      --edge PICTURE        a line sketch
      --color PICTURE|WORDS a painting or photo, or colours: "mostly teal, some orange"
      --keypoint PICTURE    a crop or a photo of it, or the very same object
      --region PICTURE      with --box: a region or an object in it
      --shape PICTURE       an outline or silhouette; with --method spot, a drawn detail
      --face PICTURE|NAME   the person in it; with --method sketch, a drawn portrait
      --filter CONDITIONS   keep only these: "year:2019 -camera:canon"
      --like PICTURE        feedback on hits; repeat it, and mix it with --unlike

    \b
    These apply to the clue before them:
      --weight W            1 by default; negative for "unlike this"
      --whitelist           keep only the good hits so far, and rank them by this clue
      --keep N              the same, keeping the first N
      --expand              go back to the whole collection
      --method NAME         one method, instead of the mode's default
      --option NAME=VALUE   an option of the method, such as anywhere=true
      --box X0,Y0,X1,Y1     the part of the picture that is meant, in fractions
      --base PICTURE        what the sketch is drawn over
      --erase PICTURE       a mask of what to rub out of the base
      --aspect NAME         after --like or --unlike: theme, colour or layout

    \b
    Example: inkling search --text "red kite" --edge doodle.png --weight 2
    """
    from inkling.search import FILTER, Search
    from inkling_runtime.wiring import mode_names

    typed, names = stages(clues, [*mode_names(), FILTER]), list(collections) or [settings.collection]
    with connected(settings) as runtime:
        runtime.expect_one_search(words=any(map(_encodes_words, typed)), picture=any(map(_encodes_picture, typed)))
        chain = [each for stage in typed for each in _understood(runtime, names, stage)]
        page = {"limit": limit, "offset": offset, "fold": fold}
        request = Search.model_validate({"collection": names, "stages": chain, **page})
        results = runtime.ask(request)
        if advice:
            from inkling.language import Advise

            _advise(runtime.ask(Advise(collection=names, stages=request.stages, revision=results.revision)))
    if as_json:
        click.echo(results.model_dump_json().encode())
    else:
        _print(results, offset, filtered=any(stage.mode == FILTER for stage in request.stages))


def stages(words: tuple[str, ...], modes: list[str]) -> list[dict[str, Any]]:
    """Click does not keep the order of different options, which here is the order of the stages."""
    chain: list[dict[str, Any]] = []
    for name, value in _options(words, modes):
        marks = chain[-1].get("examples") if chain else None
        if name in modes or name == SENTENCE:
            chain.append({"mode": name, **_clue(name, value)})
        elif name in MARKS:
            if marks is None:
                chain.append({"mode": "feedback", "examples": (marks := [])})
            marks.append({"image": _picture(value), "weight": MARKS[name]})
        elif marks and name == "weight":
            marks[-1]["weight"] = f"-{value}" if str(marks[-1]["weight"]).startswith("-") else value
        elif marks and name in ("aspect", "box"):
            marks[-1][name] = value.split(",") if name == "box" else value.replace("color", "colour")
        elif not chain:
            raise click.UsageError(f"--{name} applies to the clue before it, and there is none")
        elif name in SWITCHES:
            chain[-1]["combine"] = name
        elif name == "keep":
            chain[-1] |= {"combine": "whitelist", "keep": value}
        elif name == "option":
            key, _, setting = value.partition("=")
            chain[-1].setdefault("options", {})[key] = _scalar(setting or "true")
        elif name in ("base", "erase"):
            chain[-1][name] = _picture(value)
        else:
            chain[-1][name] = value.split(",") if name == "box" else value
    return chain


def _options(words: tuple[str, ...], modes: list[str]) -> Iterator[tuple[str, str]]:
    rest, previous = iter(words), None
    for word in rest:
        name, equals, value = word.removeprefix("--").partition("=")
        if not word.startswith("--"):
            if previous is not None and (previous in modes or previous == SENTENCE):
                raise click.UsageError(f'{word!r} belongs to no clue; put quotes around words, as in --text "red kite"')
            previous = SENTENCE
            yield SENTENCE, word
            continue
        previous = name
        if name not in (*modes, *MARKS, *SWITCHES, *SETTINGS):
            raise click.UsageError(f"unknown mode or option --{name}; the modes are: {', '.join(modes)}")
        given = value if equals or name in SWITCHES else next(rest, None)
        if given is None:
            raise click.UsageError(f"--{name} needs a value")
        yield name, given


def _clue(mode: str, value: str) -> dict[str, Any]:
    looks_like_a_file = os.path.isfile(value) or Path(value).suffix[1:2].isalpha()  # noqa: PTH113 (it never raises)
    if mode in (*WORDS_ONLY, SENTENCE) or not (mode in PICTURES_ONLY or looks_like_a_file or _is_id(value)):
        return {"text": value}
    return {"image": _picture(value)}


def _encodes_words(stage: dict[str, Any]) -> bool:
    return stage["mode"] in ("text", SENTENCE) and stage.get("method") in (None, "blend", "meaning")


def _encodes_picture(stage: dict[str, Any]) -> bool:
    return stage["mode"] in ENCODING and "data" in stage.get("image", ()) and "method" not in stage


def _understood(runtime: Runtime, collections: list[str], stage: dict[str, Any]) -> list[dict[str, Any]]:
    """A sentence's stages, the first with the settings that were typed after it."""
    from inkling.language import Understand

    if stage["mode"] != SENTENCE:
        return [stage]
    read = runtime.ask(Understand(collection=collections, text=stage["text"]))
    settings = {name: value for name, value in stage.items() if name not in ("mode", "text")}
    first, *rest = [each.model_dump(exclude_defaults=True) for each in read.stages] or [stage | {"mode": "text"}]
    if rest or first["mode"] != "text":
        warn(f"Searching for {read.said}.")
    return [first | settings, *rest]


def _advise(advice: Advice) -> None:
    options = (f"--{each.stage.mode} {shlex.quote(each.stage.text or '')}" for each in advice.choices)
    warn(f"{advice.said}. Try adding one of: {', '.join(options)}" if advice.said else "No one clue splits these hits.")


def _is_id(value: str) -> bool:
    return len(value) == 32 and set(value) <= set("0123456789abcdef")


def _picture(value: str) -> dict[str, Any]:
    from inkling import limits

    if _is_id(value) and not Path(value).exists():
        return {"id": value}
    try:
        with Path(value).open("rb") as file:
            data = file.read(limits.UPLOAD_BYTES + 1)
    except OSError as error:
        raise click.FileError(value, error.strerror) from None
    if len(data) > limits.UPLOAD_BYTES:
        raise click.FileError(value, f"too large: a picture may be at most {limits.UPLOAD_BYTES >> 20} MiB")
    return {"data": data}


def _scalar(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _print(results: Results, offset: int, *, filtered: bool) -> None:
    from inkling.library import location

    for rank, hit in enumerate(results.hits, offset + 1):
        page = f" (page {hit.page + 1})" if hit.page else ""
        copies = f" (and {len(hit.copies):,} like it)" if hit.copies else ""
        star = "*" if rank <= results.good else " "
        click.echo(f"{rank:4}{star} {hit.score:6.2f}  {printable(location(hit.root, hit.path))}{page}{copies}")
    for note in results.notes:
        warn(note)
    if not results.total and filtered:
        warn("No picture passes the filter.")
    elif not results.total:
        warn("There are no pictures to search. Add some with `inkling index FOLDER`.")
    else:
        verdict = f"{results.good:,} good (*)" if results.good else "Nothing stands out"
        warn(f"{verdict} among {counted(results.total, 'picture')}.")
