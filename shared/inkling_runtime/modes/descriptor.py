"""A descriptor: what is computed once from each picture, and kept."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from inkling.search import Box
from inkling_runtime.catalog.models import (
    ENCODER,
    ModelSelection,
    get_key_suffix,
    read_active_models,
    strip_key_suffix,
    uses_default_encoder,
)
from inkling_runtime.model_store import ModelKind
from inkling_runtime.settings import Settings

if TYPE_CHECKING:
    from inkling_vision.encoder import Encoder, Features


Parts = Mapping[str, NDArray[Any]]
"""Named arrays. A part has the same shape and type for every picture, and a block of pictures adds a first axis;
but see `Descriptor.listed`."""

type SettingsSource = Settings | Callable[[], Settings] | None
"""A callable is evaluated on use, so that a missing model fails only the code that needs it."""


class Memo:
    """Lets several methods share one costly step, such as a contour map or a pass of the encoder."""

    def __init__(self) -> None:
        self._kept: dict[Callable[..., Any], Any] = {}
        self._lock = RLock()

    def shared[T](self, step: Callable[[Self], T]) -> T:
        """`step(self)`, computed at most once."""
        with self._lock:
            if step not in self._kept:
                self._kept[step] = step(self)
            return self._kept[step]


class WorkingCopy(Memo):
    """An upright sRGB picture, height x width x 3, of 1 to 1,024 pixels a side; but see `Descriptor.detailed`."""

    def __init__(
        self,
        pixels: NDArray[np.uint8],
        encoder: Callable[[], Encoder],
        *,
        urgent: bool = False,
        settings: SettingsSource = None,
    ) -> None:
        super().__init__()
        self.pixels = pixels
        self._settings = settings
        self._encoder = encoder
        self._urgent = urgent

    @property
    def settings(self) -> Settings | None:
        """For where models are kept."""
        return self._settings() if callable(self._settings) else self._settings

    @property
    def features(self) -> Features:
        return self.shared(WorkingCopy._encode)

    def _encode(self) -> Features:
        return self._encoder().picture(self.pixels, urgent=self._urgent)


@dataclass(frozen=True)
class Index:
    """What scans read of a descriptor, where that is less than, or other than, what the catalog stores."""

    build: Callable[[Parts], Parts]
    """From a block of stored pictures. The result is kept on disk, and mapped."""
    version: int = 1
    """Raise it when the output changes. The index is built again from the catalog, and no original is read."""
    listed: tuple[str, ...] = ()
    """As `Descriptor.listed`. The block then needs its `starts`."""
    whole: bool = False
    """Its arrays do not run over pictures, as those of an inverted file, so a scan gets all of a segment at once."""
    needs_default_model: bool = False
    """`build` uses data that is fitted to the default encoder. With another, scans read the stored parts."""


@dataclass(frozen=True)
class Descriptor:
    """A pure function of one picture. Raise `version` when its output changes, and libraries are brought up to date."""

    name: str
    version: int
    extract: Callable[[WorkingCopy], Parts]
    needs_encoder: bool = False
    listed: tuple[str, ...] = ()
    """The parts whose first axis runs over things found in the picture, such as points or faces: any number of them,
    the same for each of these parts. A block holds them end to end, and picture i has `starts[i]:starts[i + 1]`."""
    late: bool = False
    """Slow, and not needed for a first search: it is extracted when all the others have been."""
    detailed: bool = False
    """A large line drawing comes at up to 2,304 pixels a side, since its thin lines would not survive 1,024."""
    words: Callable[[Parts], list[tuple[str, Box]]] | None = None
    """Text in the picture, and where. It is kept as annotations, whose source is the descriptor's name."""
    index: Index | None = None
    """Without one, the index holds a copy of every part."""
    needs_default_model: bool = False
    """It uses data that is fitted to the default encoder. With another, it is neither extracted nor read."""
    model: ModelKind | None = None
    """The replaceable model that it comes from, if that is not the encoder."""
    key_suffix: str = ""
    """Set by `bind`."""

    @property
    def key(self) -> str:
        return f"{self.name}-v{self.version}{self.key_suffix}"

    @property
    def model_kind(self) -> str | None:
        return self.model.name if self.model else ENCODER if self.needs_encoder else None

    def bind(self, selection: ModelSelection) -> Descriptor:
        """Return this descriptor as the selected model makes it: `key` is then the one that the catalog stores."""
        if self.model_kind not in selection:
            return self
        drops_index = self.index and self.index.needs_default_model and not uses_default_encoder(selection)
        key_suffix = get_key_suffix(selection, self.model_kind)
        return replace(self, key_suffix=key_suffix, index=None if drops_index else self.index)

    @property
    def scanned(self) -> Index:
        return self.index or Index(dict, 0, self.listed)


def get_stored_key(db: Connection, descriptor: Descriptor) -> str:
    """Return the key under which the catalog stores the active model's output for `descriptor`."""
    return descriptor.bind(read_active_models(db)).key


def name_and_version(key: str) -> tuple[str, int]:
    """What `Descriptor.key` is made of."""
    name, _, version = strip_key_suffix(key).rpartition("-v")
    return name, int(version)
