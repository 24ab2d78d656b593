"""What the modes offer, as the other services see it."""

from collections.abc import Collection
from threading import Lock

from cachetools import TTLCache

from inkling.errors import Invalid, Unavailable
from inkling.search import FILTER
from inkling_runtime import registry
from inkling_runtime.bus import Bus
from inkling_runtime.modes.messages import CheckModels, Describe, Description, MethodSpec, ModelStates

FRESH_SECONDS = 300
"""Workers may be restarted with other methods; a failed call also makes us ask again."""


class Directory:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._known: TTLCache[str, Description] = TTLCache(1024, FRESH_SECONDS)
        self._lock = Lock()

    @property
    def names(self) -> list[str]:
        return list(registry.modes())

    def describe(self, mode: str) -> Description:
        if mode not in registry.modes():
            raise Invalid(f"unknown mode {mode!r}; the modes are: {', '.join([*self.names, FILTER])}")
        with self._lock:
            description = self._known.get(mode)
        if not description:
            description = self._bus.ask(Describe(), mode)
            with self._lock:
                self._known[mode] = description
        return description

    def forget(self, mode: str) -> None:
        with self._lock:
            self._known.pop(mode, None)

    def check_models(self, mode: str) -> list[ModelStates]:
        """Return the state of the mode's models on each of its shards."""
        shard_count = self.describe(mode).shards
        addresses = [registry.shard_address(mode, shard, shard_count) for shard in range(shard_count)]
        try:
            return [reply.result() for reply in [self._bus.send(CheckModels(), address) for address in addresses]]
        except Unavailable:
            self.forget(mode)  # its workers may come back with another number of shards
            raise

    def method(self, mode: str, name: str) -> tuple[str, MethodSpec]:
        """The mode and method that a name in `mode`'s blend stands for."""
        owner, _, method = name.rpartition(".")
        return owner or mode, self.describe(owner or mode).methods[method]

    def default_descriptors(self, mode: str) -> set[str]:
        """What a picture needs for the mode's default to judge it. Other modes' methods and late ones only help."""
        described = self.describe(mode)
        own = (method for name, method in described.methods.items() if name in described.default.weights)
        return {key for method in own for key in method.descriptors} - set(described.late)


def is_enabled(mode: str, method: MethodSpec, turned_on: Collection[str]) -> bool:
    """`turned_on` is a collection's `methods`, which names a personal mode as a whole. A minus marks a default that
    has been turned off."""
    name = f"{mode}.{method.name}"
    return mode in turned_on or name in turned_on or (method.on_by_default and f"-{name}" not in turned_on)
