"""The models that one mode's worker needs: selecting them for a request, fetching them, and reporting their state."""

from collections.abc import Callable, Iterable
from functools import partial

from inkling.errors import Unavailable
from inkling_runtime.catalog.models import ENCODER, ModelRecord, ModelSelection, find_record
from inkling_runtime.modes.adoption import adopt_directory_model
from inkling_runtime.modes.descriptor import Descriptor
from inkling_runtime.modes.messages import ConfiguredModel, ModelState, ModelStates
from inkling_runtime.modes.mode import Mode
from inkling_runtime.service import Resources
from inkling_runtime.settings import Settings


class ModeModels:
    def __init__(self, resources: Resources, mode: Mode) -> None:
        self._resources, self._mode = resources, mode
        self._kinds = {each.model.name: each.model for each in mode.descriptors if each.model}
        self._task_name = f"{mode.check.__module__}.{mode.check.__name__}" if mode.check else ""

    def select(self, requested: ModelSelection, descriptors: Iterable[Descriptor]) -> ModelSelection:
        """Return `requested`, completed by adoption where `descriptors` need a model that it does not identify."""
        selection = dict(requested)
        for kind in {each.model_kind for each in descriptors if each.model_kind}:
            record = selection.get(kind)
            if not record or (record.is_provisional and not record.key_suffix):
                selection |= {each.kind: each for each in self._read_records(kind) if not each.key_suffix}
        return selection

    def get_settings(self, selection: ModelSelection) -> Settings:
        """Return settings whose model directories hold the selected models."""
        directories = {
            kind.setting: getattr(self._resources.models.get_settings(kind, selection.get(name)), kind.setting)
            for name, kind in self._kinds.items()
        }
        return self._resources.settings.model_copy(update=directories)

    def fetch(self) -> None:
        """Download and prepare all of the mode's models. Failures are raised as `Unavailable`, and retried."""
        errors = []
        if self._mode.needs_encoder:
            errors.append(self._resources.fetch_model())
            self._resources.models.fetch_recorded_encoders()
        if self._mode.check:
            errors.append(self._resources.retries.run(self._task_name, self._run_check))
        if error := "; ".join(filter(None, errors)) or self.get_states().error:
            raise Unavailable(error)

    def schedule_retry(self, error: Unavailable) -> None:
        """Retry the mode's own models in the background, after an extraction has failed with `error`."""
        if self._mode.check:
            self._resources.retries.schedule(self._task_name, self._run_check, str(error))

    def get_states(self) -> ModelStates:
        resources, states, no_encoder = self._resources, {}, None
        if self._mode.needs_encoder:
            records = self._read_records(ENCODER)
            states[ENCODER] = state = _get_state(
                lambda: ConfiguredModel(id=resources.encoder().model_id, source=resources.models.get_source(None)),
                records,
                resources.models.get_encoder,
            )
            active = find_record(records, "active")
            no_encoder = state.load_errors.get(active.id) if active else state.error
        for name, kind in self._kinds.items():
            records = self._read_records(name) if kind.encodes_queries else []
            states[name] = _get_state(
                partial(self._identify, name), records, partial(resources.models.get_settings, kind)
            )
            states[name].encodes_queries = kind.encodes_queries
        errors = [no_encoder, resources.retries.get_error(self._task_name)]
        errors += [error for state in states.values() for error in (state.error, *state.load_errors.values())]
        return ModelStates(
            kinds=states,
            no_encoder=no_encoder,
            error="; ".join(dict.fromkeys(filter(None, errors))) or None,
            recovered_at=resources.retries.recovered_at,
        )

    def _read_records(self, kind: str) -> list[ModelRecord]:
        if kind == ENCODER:
            return self._resources.adoption().read_records()
        keys = [each.key for each in self._mode.descriptors if each.model_kind == kind]
        return adopt_directory_model(self._resources, self._kinds[kind], keys)

    def _identify(self, name: str) -> ConfiguredModel:
        kind = self._kinds[name]
        return ConfiguredModel(
            id=kind.identify(self._resources.settings), source=self._resources.models.get_source(kind)
        )

    def _run_check(self) -> str | None:
        assert self._mode.check
        return self._mode.check(self._resources.settings)


def _get_state(
    identify: Callable[[], ConfiguredModel], records: list[ModelRecord], load: Callable[[ModelRecord], object]
) -> ModelState:
    configured, error, load_errors = None, None, {}
    try:
        configured = identify()
    except Unavailable as cause:
        error = str(cause)
    for record in records:
        try:
            if record.state != "retired":
                load(record)
        except Unavailable as cause:
            load_errors[record.id] = str(cause)
    return ModelState(configured=configured, error=error, load_errors=load_errors)
