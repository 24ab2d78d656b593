"""The descriptors that a collection wants, and the mode services that compute them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import Enum, auto
from threading import Lock

from inkling.errors import InklingError, Invalid, TimedOut, Unavailable
from inkling_indexer.copies import Copies
from inkling_runtime import registry
from inkling_runtime.catalog.models import ModelSelection
from inkling_runtime.modes.directory import Directory, is_enabled
from inkling_runtime.modes.messages import CheckModels, Description, Extract, Extracted
from inkling_runtime.modes.query import Pixels
from inkling_runtime.service import Resources


def resolve_methods(directory: Directory, names: Iterable[str]) -> set[str]:
    """The `mode.method` names that a user's names stand for. A personal mode answers only to its own name."""
    chosen = set()
    for name in names:
        modes = {mode: directory.describe(mode) for mode in directory.names}
        personal = [mode for mode in modes if modes[mode].personal]
        known = [f"{mode}.{method}" for mode in modes if mode not in personal for method in modes[mode].methods]
        matching = {full for full in known if name in ("all", full, *full.split("."))}
        matching |= {mode for mode in personal if name.partition(".")[0] == mode}
        if not matching:
            raise Invalid(f"unknown method {name!r}; the methods are: {', '.join([*known, *personal])}")
        chosen |= matching
    return chosen


def wanted_keys(modes: Mapping[str, Description], turned_on: Collection[str]) -> set[str]:
    return {
        key
        for mode, description in modes.items()
        for method in description.methods.values()
        if is_enabled(mode, method, turned_on)
        for key in method.descriptors
    }


def leading_keys(modes: Mapping[str, Description]) -> set[str]:
    """What comes from the encoder, and what else the default of the mode that runs it needs."""
    keys = set()
    for mode in modes.values():
        if encoded := set(mode.needs_encoder).intersection(mode.extracts):
            default = (method for name, method in mode.methods.items() if name in mode.default.weights)
            keys |= encoded.union(*(method.descriptors for method in default))
    return keys


class Turn(Enum):
    """Which descriptors a pass over the files is for."""

    LEADING = auto()
    """Those for words and examples."""
    PROMPT = auto()
    """All but the late ones."""
    LATE = auto()
    ALL = auto()


class Extractors:
    """For one run. A mode's failure costs descriptors, which the next run makes up, and never a picture."""

    def __init__(
        self, resources: Resources, modes: Mapping[str, Description], turned_on: Collection[str], models: ModelSelection
    ) -> None:
        """`models` compute the descriptors, and the keys that this class takes and returns have their suffixes."""
        self._bus, self._precedence = resources.bus, resources.precedence
        self._modes, self._models = modes, dict(models)
        wanted = wanted_keys(modes, turned_on)
        self._stored_keys = {
            key: stored_key
            for description in modes.values()
            for key, stored_key in description.get_stored_keys(
                wanted.intersection(description.extracts), models
            ).items()
        }
        self.turn = Turn.PROMPT
        self._leading_keys = leading_keys(modes)
        self._has_encoder = True
        self._late_keys = {key for description in modes.values() for key in description.late}
        self._makers = {key: mode for mode in modes for key in modes[mode].extracts if key in self._stored_keys}
        self._notes: dict[str, None] = {}
        self.incomplete = modes.keys() < registry.modes().keys()
        """Whether a service was down, so that trying again soon may give more."""
        self._failures: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By mode and file."""
        self._lock = Lock()

    @property
    def keys(self) -> set[str]:
        return self.keys_for(self.turn)

    def keys_for(self, turn: Turn) -> set[str]:
        keys, late = set(self._makers), self._late_keys
        selected = {
            Turn.LEADING: (keys - late) & self._leading_keys if self._has_encoder else set(),
            Turn.PROMPT: keys - late,
            Turn.LATE: keys & late,
            Turn.ALL: keys,
        }[turn]
        return {self._stored_keys[key] for key in selected}

    @property
    def failure_count(self) -> int:
        return sum(map(len, self._failures.values()))

    @property
    def notes(self) -> list[str]:
        return [
            *self._notes,
            *(
                f"The {mode} mode could not describe {len(failed):,} of the pictures, starting with "
                f"{next(iter(failed.values()))}. The next run tries again."
                for mode, failed in self._failures.items()
            ),
        ]

    def check_encoder(self) -> None:
        """Stop wanting what needs the encoder, if it is missing. This loads it, so ask only when there is work."""
        for mode, description in self._modes.items():
            if keys := [key for key in description.needs_encoder if self._makers.get(key) == mode]:
                try:
                    if reason := self._bus.ask(CheckModels(), mode).no_encoder:
                        self._has_encoder = False
                        self._give_up(keys, f"Only the searches that need no model are indexed, as {reason}.")
                except InklingError as error:
                    self._give_up(description.extracts, mode_is_down(mode, error))
                    self.incomplete = True

    def extract(self, copies: Copies, keys: Collection[str], name: str) -> Extracted:
        """Those of the descriptors that can be had. `name` is the file's, for the notes."""
        made = Extracted(parts={}, words={})
        for mode, description in self._modes.items():
            own_keys = (key for key in description.extracts if self._makers.get(key) == mode)
            if its_keys := {key for key in own_keys if self._stored_keys[key] in keys}:
                asks = self._by_copy(copies, its_keys, description.detailed)
                try:
                    for copy, some in asks:
                        self._precedence.give_way()
                        reply = self._bus.ask(Extract(pixels=copy, keys=some, models=self._models), mode)
                        made.parts |= {self._stored_keys[key]: parts for key, parts in reply.parts.items()}
                        made.words |= {self._stored_keys[key]: words for key, words in reply.words.items()}
                except (Unavailable, TimedOut) as error:  # asking again would cost the same wait for every picture
                    self.incomplete |= not its_keys <= self._late_keys
                    self._give_up(description.extracts, mode_is_down(mode, error))
                except InklingError as error:
                    with self._lock:
                        self._failures[mode][name] = f"{name} ({error})"
        return made

    def _by_copy(self, copies: Copies, keys: set[str], detailed: Collection[str]) -> list[tuple[Pixels, list[str]]]:
        """A descriptor always gets the same copy, whichever pass makes it."""
        asks: dict[int, tuple[Pixels, list[str]]] = {}
        for key in sorted(keys):
            if key in detailed:
                pixels = copies.detailed
            else:
                pixels = (copies.glance if key in self._leading_keys else copies.working).pixels
            asks.setdefault(id(pixels), (pixels, []))[1].append(key)
        return list(asks.values())

    def _give_up(self, keys: Collection[str], note: str) -> None:
        with self._lock:
            self._makers = {key: mode for key, mode in self._makers.items() if key not in keys}
            self._notes[note] = None


def mode_is_down(mode: str, error: InklingError) -> str:
    return f"The {mode} mode was left out, as {error}. The next run makes that up."
