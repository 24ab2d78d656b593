"""The models' part of the library's status."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from inkling.errors import InklingError
from inkling.operations import ModelStatus
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.models import ModelRecord, ModelSelection, get_display_name, read_models
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import Description, ModelState, ModelStates

NOT_STORED = "none-v0"
"""A key that no picture has."""


class StatusKeys(NamedTuple):
    """The stored descriptor keys by which pictures are counted."""

    by_mode: dict[str, set[str]]
    """What each running mode's default needs."""
    by_model: list[tuple[ModelStatus, set[str]]]
    """The caller fills in each `ModelStatus.indexed`."""
    personal_modes: set[str]


class _RunningMode(NamedTuple):
    description: Description
    default_keys: set[str]
    shards: list[ModelStates]

    def get_states(self, kind: str) -> list[ModelState]:
        return [shard.kinds[kind] for shard in self.shards if kind in shard.kinds]

    def get_extracted_keys(self, record: ModelRecord) -> Iterable[str]:
        """Return the stored keys of what the mode computes with the model of `record`."""
        keys = [key for key in self.description.extracts if self.description.model_kinds.get(key) == record.kind]
        return self.description.get_stored_keys(keys, {record.kind: record}).values()


def get_status_keys(catalog: Catalog, directory: Directory) -> StatusKeys:
    modes: dict[str, _RunningMode] = {}
    for name in directory.names:
        with suppress(InklingError):  # a mode that is down has no count
            description = directory.describe(name)
            shards = directory.check_models(name) if description.model_kinds else []
            modes[name] = _RunningMode(description, directory.default_descriptors(name), shards)
    with catalog.read() as db:  # after the workers have answered, since they may have adopted a model
        records = [record for record in read_models(db) if record.state != "retired"]
    active = {record.kind: record for record in records if record.state == "active"}
    return StatusKeys(
        by_mode={name: _get_searchable_keys(mode, active) for name, mode in modes.items()},
        by_model=[
            entry
            for kind in active
            for entry in _describe_kind(kind, [each for each in records if each.kind == kind], list(modes.values()))
        ],
        personal_modes={name for name, mode in modes.items() if mode.description.personal},
    )


def _get_searchable_keys(mode: _RunningMode, active: ModelSelection) -> set[str]:
    """No picture is searchable by a model that cannot encode a query."""
    for kind in active.keys() & {mode.description.model_kinds.get(key, "") for key in mode.default_keys}:
        if any(active[kind].id in state.load_errors for state in mode.get_states(kind)):
            return {NOT_STORED}
    return set(mode.description.get_stored_keys(mode.default_keys, active).values())


def _describe_kind(
    kind: str, records: list[ModelRecord], modes: list[_RunningMode]
) -> list[tuple[ModelStatus, set[str]]]:
    states = [state for mode in modes for state in mode.get_states(kind)]
    entries = []
    for record in records:
        keys = {key for mode in modes for key in mode.get_extracted_keys(record)}
        entries.append((_describe_record(record, states), keys or {NOT_STORED}))
    return entries + [(status, {NOT_STORED}) for status in _describe_configured(kind, records, states)]


def _describe_record(record: ModelRecord, states: list[ModelState]) -> ModelStatus:
    return ModelStatus(
        kind=record.kind,
        name=get_display_name(record.source),
        id=record.id,
        state="active" if record.state == "active" else "pending",
        error=next((state.load_errors[record.id] for state in states if record.id in state.load_errors), None),
    )


def _describe_configured(kind: str, records: list[ModelRecord], states: list[ModelState]) -> list[ModelStatus]:
    """Describe the workers' configured models that are neither active nor pending."""
    statuses = {}
    for state in states:
        if not state.configured:
            statuses[state.error] = ModelStatus(kind=kind, name="", id="", state="configured", error=state.error)
        elif all(record.id != state.configured.id for record in records):
            name, id = get_display_name(state.configured.source), state.configured.id
            statuses[id] = ModelStatus(kind=kind, name=name, id=id, state="configured")
    return list(statuses.values())
