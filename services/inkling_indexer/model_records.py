"""Keeps the catalog's record of models in step with what the workers are configured with.

The caller holds the indexing lease. A model other than the active one becomes pending; `ModelBackfill` computes its
descriptors and then activates it. The previous model is retired, and its descriptors are kept until `prune`.
"""

import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from inkling.errors import InklingError
from inkling.operations import SHORT_MODEL_ID_LENGTH
from inkling_runtime.catalog import Catalog, Change
from inkling_runtime.catalog.models import (
    ENCODER,
    SUFFIX_SEPARATOR,
    ModelRecord,
    find_record,
    get_display_name,
    has_descriptors,
    read_models,
    strip_key_suffix,
)
from inkling_runtime.catalog.schema import descriptors, fits, models
from inkling_runtime.modes.descriptor import name_and_version
from inkling_runtime.modes.directory import Directory
from inkling_runtime.modes.messages import ConfiguredModel, Description, ModelState, ModelStates
from inkling_runtime.service import Resources


@dataclass
class ModelReport:
    """What the running workers report about one kind of model."""

    kind: str
    keys: set[str] = field(default_factory=set)
    """Of the descriptors that it makes, without a suffix."""
    extractors: list[ModelStates] = field(default_factory=list)
    """From the shards of the modes that compute those descriptors. Their configuration decides."""
    readers: list[ModelStates] = field(default_factory=list)
    """From the shards of the modes that only read them."""

    @property
    def extractor_states(self) -> list[ModelState]:
        return [states.kinds[self.kind] for states in self.extractors]

    @property
    def configured(self) -> list[ConfiguredModel]:
        """One for each distinct id. There are several if the workers disagree."""
        found = {each.id: each for state in reversed(self.extractor_states) if (each := state.configured)}
        return sorted(found.values(), key=lambda each: each.id)

    def is_configured(self, record: ModelRecord) -> bool:
        return [each.id for each in self.configured] == [record.id]

    def find_load_error(self, record: ModelRecord) -> str | None:
        """Return why some worker cannot load the model of `record`."""
        errors = (states.kinds[self.kind].load_errors.get(record.id) for states in (*self.extractors, *self.readers))
        return next(filter(None, errors), None)


def collect_reports(directory: Directory, modes: Mapping[str, Description], keys: Collection[str]) -> list[ModelReport]:
    """Return a report for each kind of model that makes one of `keys`. Modes that are down are left out."""
    kinds = {kind for mode in modes.values() for key, kind in mode.model_kinds.items() if key in keys}
    reports = {kind: ModelReport(kind) for kind in sorted(kinds)}
    for name, mode in modes.items():
        try:
            states = directory.check_models(name) if kinds.intersection(mode.model_kinds.values()) else []
        except InklingError:
            continue
        for report in (reports[kind] for kind in kinds.intersection(mode.model_kinds.values())):
            extracted = {key for key in mode.extracts if mode.model_kinds.get(key) == report.kind}
            report.keys |= extracted
            (report.extractors if extracted else report.readers).extend(states)
    return [report for report in reports.values() if report.extractors]


def update_records(catalog: Catalog, report: ModelReport) -> list[str]:
    """Record the configured model as active or pending, unless it already is. Returns notes for the job."""
    with catalog.read() as db:
        records = read_models(db, report.kind)
        active = find_record(records, "active")
        in_use = has_descriptors(db, report.keys, active.key_suffix if active else "")
    if not report.configured:
        error = next((state.error for state in report.extractor_states if state.error), None)
        return [f"The library keeps {get_display_name(active.source)}, as {error}."] if active else []
    configured = report.configured[0]
    if not active:
        if not (in_use and report.kind == ENCODER):  # then only adoption can tell which model made the embeddings
            with catalog.change() as change:
                _save_record(change, report.kind, configured, "active", key_suffix="")
        return []
    if len(report.configured) > 1:
        names = ", ".join(get_display_name(each.source) for each in report.configured)
        return [f"The library keeps {get_display_name(active.source)}, as the workers' models differ: {names}."]

    pending = find_record(records, "pending")
    if configured.id == active.id:
        if pending or configured.source != active.source:
            with catalog.change() as change:
                _retire(change, report.kind, "pending")
                change.db.execute(
                    models.update().filter_by(kind=report.kind, id=active.id).values(source=configured.source)
                )
        return []
    if not pending or (pending.id, pending.source) != (configured.id, configured.source):
        known_suffix = next((record.key_suffix for record in records if record.id == configured.id), None)
        with catalog.change() as change:
            _retire(change, report.kind, "pending")
            # A revision is never used twice, so no index or cache holds anything under a new suffix.
            key_suffix = f"{SUFFIX_SEPARATOR}{change.revision}" if known_suffix is None else known_suffix
            pending = _save_record(change, report.kind, configured, "pending", key_suffix)

    states = report.extractor_states
    if in_use and states[0].encodes_queries and not all(active.id in state.load_errors for state in states):
        old_name, new_name = get_display_name(active.source), get_display_name(configured.source)
        return [f"The library is indexed again with {new_name}, and searches use {old_name} until that is done."]
    note = activate_model(catalog, report, pending)
    return [note] if in_use else []


def activate_model(catalog: Catalog, report: ModelReport, pending: ModelRecord) -> str:
    """Switch searches to the `pending` model in one transaction. Returns a note for the job."""
    with catalog.change() as change:
        previous = find_record(read_models(change.db, report.kind), "active")
        assert previous
        _retire(change, report.kind, "active")
        if not report.extractor_states[0].encodes_queries:
            # Its annotations are about to be overwritten, so a change back must compute them again.
            _delete_model(change.db, previous, [key + previous.key_suffix for key in report.keys])
        activated = models.update().filter_by(kind=report.kind, id=pending.id)
        change.db.execute(activated.values(state="active", revision=change.revision))
    new_name, old_name = (
        f"{get_display_name(each.source)} ({each.id[:SHORT_MODEL_ID_LENGTH]})" for each in (pending, previous)
    )
    return f"The library's {report.kind} model is now {new_name}, in place of {old_name}."


def delete_retired_models(resources: Resources, modes: Iterable[Description]) -> list[str]:
    """Delete the retired models with their descriptors and fits. Returns notes for the job."""
    catalog = resources.catalog
    kinds = {name_and_version(key)[0]: kind for mode in modes for key, kind in mode.model_kinds.items()}
    with catalog.read() as db:
        retired = [each for each in read_models(db) if each.state == "retired" and each.kind in kinds.values()]
        stored_keys = db.scalars(select(descriptors.c.key).distinct()).all() if retired else []
    for record in retired:
        keys = [
            key
            for key in stored_keys
            if key == strip_key_suffix(key) + record.key_suffix and kinds.get(name_and_version(key)[0]) == record.kind
        ]
        with catalog.change() as change:
            _delete_model(change.db, record, keys)
        for key in keys:
            shutil.rmtree(resources.indexes / key, ignore_errors=True)
    return [f"Removed the descriptors of the former model {get_display_name(each.source)}." for each in retired]


def _save_record(change: Change, kind: str, model: ConfiguredModel, state: str, key_suffix: str) -> ModelRecord:
    values = {"kind": kind, **model.model_dump(), "key_suffix": key_suffix, "state": state, "revision": change.revision}
    change.db.execute(models.delete().filter_by(kind=kind, id=model.id))
    change.db.execute(models.insert().values(values))
    return ModelRecord.model_validate(values)


def _retire(change: Change, kind: str, state: str) -> None:
    change.db.execute(
        models.update().filter_by(kind=kind, state=state).values(state="retired", revision=change.revision)
    )


def _delete_model(db: Connection, record: ModelRecord, keys: Collection[str]) -> None:
    db.execute(descriptors.delete().where(descriptors.c.key.in_(keys)))
    db.execute(fits.delete().where(fits.c.descriptor.in_(keys)))
    db.execute(models.delete().filter_by(kind=record.kind, id=record.id))
