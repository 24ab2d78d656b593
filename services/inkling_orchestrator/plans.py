"""Which methods a stage asks for, with which weights and options."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from inkling.errors import Conflict, Invalid, Unavailable
from inkling.search import MethodInfo, Stage
from inkling_runtime.modes.directory import Directory, is_enabled
from inkling_runtime.modes.messages import BlendSpec, MethodSpec


@dataclass(frozen=True)
class Term:
    mode: str
    method: MethodSpec
    weight: float
    options: dict[str, Any]
    advises: bool = False


@dataclass(frozen=True)
class Plan:
    mode: str
    blend: BlendSpec
    terms: list[Term]
    down: list[Unavailable]
    """Why other modes, which would have helped, are left out."""


def plan(
    directory: Directory, stage: Stage, collections: Sequence[Row[Any]], has_annotations: Callable[[str], bool]
) -> Plan:
    """`has_annotations` takes a personal mode's name. What users typed in it is searched while it is off too."""
    mode = directory.describe(stage.mode)
    check_inputs(stage, mode.inputs)
    blend = _blend(directory, stage.mode, stage.method)
    down: list[Unavailable] = []
    off = [
        name
        for name, owner in ((name, name.partition(".")[0]) for name in blend.personal)
        if not (any(owner in c.methods for c in collections) or has_annotations(owner))
    ]
    members = list(_members(directory, stage.mode, blend, down, off))
    check_enabled(directory, stage.mode, blend.name, collections)
    known = _options(members)["properties"]
    if unknown := [key for key in stage.options if key not in known]:
        raise Invalid(
            f"unknown option {unknown[0]!r} for {blend.name!r}; its options are: {', '.join(known) or 'none'}"
        )
    terms = []
    for name, owner, method in members:
        if name in blend.plain_only and any(stage.options.values()):
            continue
        is_usable = name in blend.personal or any(is_enabled(owner, method, c.methods) for c in collections)
        if is_usable and (method.several or not stage.examples):
            given = {key: stage.options[key] for key in method.options.get("properties", {}) if key in stage.options}
            terms.append(Term(owner, method, blend.weights[name], given, name in blend.advisers))
    if all(term.method.reranks for term in terms):
        raise Invalid(f"the method {blend.name!r} takes one picture, as `image`, and no examples")
    return Plan(stage.mode, blend, terms, down)


def check_inputs(stage: Stage, inputs: Sequence[str]) -> None:
    for field in ("text", "image", "base", "examples", "pictures"):
        given = stage.pictures is not None if field == "pictures" else getattr(stage, field)
        if given and field not in inputs:
            raise Invalid(f"the {stage.mode} mode takes no {field}; it takes {' or '.join(inputs)}")


def check_enabled(directory: Directory, mode: str, name: str | None, collections: Sequence[Row[Any]]) -> None:
    if off := _off(directory, mode, _blend(directory, mode, name), collections):
        collection, method = off
        personal = directory.describe(mode).personal
        what, switch = (f"the {mode} mode", mode) if personal else (f"the method {method!r}", f"{mode}.{method}")
        raise Conflict(
            f"{what} is off for the collection {collection!r}; turn it on with "
            f"`inkling index --collection {collection} --methods {switch}`"
        )


def offered(directory: Directory, mode: str, collections: Sequence[Row[Any]]) -> list[MethodInfo]:
    """The mode's default blend, then each method."""
    return [
        MethodInfo(
            name=blend.name,
            summary=blend.summary,
            options=_options(list(_members(directory, mode, blend, []))),
            enabled=not _off(directory, mode, blend, collections),
        )
        for blend in (_blend(directory, mode, name) for name in _names(directory, mode))
    ]


def _off(directory: Directory, mode: str, blend: BlendSpec, collections: Sequence[Row[Any]]) -> tuple[str, str] | None:
    """A collection for which none of the blend's own methods is on, and the first of those."""
    own = [directory.describe(mode).methods[name] for name in blend.weights if "." not in name]
    for collection in collections:
        if own and not any(is_enabled(mode, method, collection.methods) for method in own if not method.reranks):
            return collection.name, own[0].name
    return None


def _members(
    directory: Directory, mode: str, blend: BlendSpec, down: list[Unavailable], off: Sequence[str] = ()
) -> Iterator[tuple[str, str, MethodSpec]]:
    for name in (name for name in blend.weights if name not in off):
        try:
            with suppress(Invalid, KeyError):  # another mode's, which is not installed
                yield name, *directory.method(mode, name)
        except Unavailable as error:
            down.append(error)


def _names(directory: Directory, mode: str) -> list[str]:
    description = directory.describe(mode)
    alone = (name for name, method in description.methods.items() if not method.reranks)
    return list(dict.fromkeys([description.default.name, *alone, *description.blends]))


def _blend(directory: Directory, mode: str, name: str | None) -> BlendSpec:
    """A method alone is a blend of one, which weighs in a chain as it does in the default."""
    description = directory.describe(mode)
    if name in (None, description.default.name):
        return description.default
    if name not in _names(directory, mode):
        raise Invalid(f"unknown method {name!r} for {mode}; its methods are: {', '.join(_names(directory, mode))}")
    if name in description.blends:
        return description.blends[name]
    weights = {name: description.default.weights.get(name, 1.0)}
    alone = {
        "name": name,
        "summary": description.methods[name].summary,
        "weights": weights,
    }
    return description.default.model_copy(update=alone | {"plain_only": [], "advisers": []})


def _options(members: Sequence[tuple[str, str, MethodSpec]]) -> dict[str, Any]:
    properties = {key: value for *_, method in members for key, value in method.options.get("properties", {}).items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}
