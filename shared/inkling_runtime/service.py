"""What a service is, and what it is given."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, get_type_hints

from inkling.errors import Unavailable
from inkling_runtime.bus import Bus, Handlers
from inkling_runtime.precedence import Precedence
from inkling_runtime.retries import RetryScheduler
from inkling_runtime.settings import Settings

if TYPE_CHECKING:
    from inkling_runtime.catalog import Catalog
    from inkling_runtime.model_store import ModelStore
    from inkling_runtime.modes.adoption import EncoderAdoption
    from inkling_runtime.modes.shard import Shard
    from inkling_vision.encoder import Encoder

_ENCODER_TASK = "the picture model"


class Lazy[T]:
    """Made on first use, once, whichever thread comes first. A failure is tried again."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = Lock()
        self.made: T | None = None

    def __call__(self) -> T:
        with self._lock:
            if self.made is None:
                self.made = self._make()
            return self.made


class Resources:
    """What the services of one process share."""

    def __init__(self, settings: Settings, bus: Bus) -> None:
        self.settings = settings
        self.bus = bus
        self.compute = ThreadPoolExecutor(settings.threads, "compute")
        """For kernels that release the GIL. Its tasks must not wait on one another."""
        self.precedence = Precedence()
        self.retries = RetryScheduler()
        self.encoder = Lazy(self._load_encoder)
        """The configured model; raises `Unavailable` while it is missing. Queries use `models.get_encoder`."""
        self.adoption = Lazy(self._create_adoption)
        self.downloads_enabled = False
        """Whether this process downloads models. A one-off search does not."""
        self.shards: dict[tuple[int, int], Shard] = {}
        self._catalog = Lazy(self._open_catalog)
        self._models = Lazy(self._create_model_store)

    @property
    def models(self) -> ModelStore:
        return self._models()

    @property
    def catalog(self) -> Catalog:
        return self._catalog()

    @property
    def indexes(self) -> Path:
        """The folder for what is derived from this catalog. Anything in it may be deleted at any time."""
        return self.settings.data / "indexes" / self.catalog.uuid

    def fetch_model(self) -> str | None:
        """Download and prepare the configured encoder. Returns the cause of a failure, which is then retried."""
        self.downloads_enabled = True
        return self.retries.run(_ENCODER_TASK, self._prepare_encoder)

    def open_encoder(self, directory: Path) -> Encoder:
        from inkling_vision.encoder import Encoder, ModelUnavailable

        try:
            return Encoder(directory, self.settings.threads)
        except ModelUnavailable as error:
            raise Unavailable(f"the picture model cannot be used: {error}") from None

    def close(self) -> None:
        self.retries.close()
        self.compute.shutdown()
        if self._catalog.made:
            self._catalog.made.close()

    def _open_catalog(self) -> Catalog:
        from inkling_runtime.catalog import Catalog

        return Catalog(self.settings)

    def _create_model_store(self) -> ModelStore:
        from inkling_runtime.model_store import ModelStore

        return ModelStore(self)

    def _create_adoption(self) -> EncoderAdoption:
        from inkling_runtime.modes.adoption import EncoderAdoption

        return EncoderAdoption(self)

    def _prepare_encoder(self) -> str | None:
        from inkling_vision.encoder import ModelUnavailable, prepare

        try:
            prepare(self.settings.model, self.settings.cache / "models")
        except ModelUnavailable as error:
            return str(error).rstrip(".")
        return None

    def _load_encoder(self) -> Encoder:
        from inkling_vision.encoder import prepared

        if directory := prepared(self.settings.model, self.settings.cache / "models"):
            return self.open_encoder(directory)
        if error := self.retries.get_error(_ENCODER_TASK):
            cause = f"{error}. This is retried automatically while Inkling runs, and at once by `inkling doctor`"
        else:
            cause = f"{self.settings.model} has not been prepared; `inkling doctor` does that, or says why it cannot"
        raise Unavailable(f"the picture model is not available: {cause}")


def handles[F: Callable[..., object]](method: F) -> F:
    """Mark a service's method as the handler for the type of its `request` parameter."""
    method.__dict__["handles"] = True
    return method


class Service:
    """Register a subclass under the entry-point group `inkling.services`. Handlers run on several threads at once."""

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    @cached_property
    def handlers(self) -> Handlers:
        marked = (name for name in dir(type(self)) if hasattr(getattr(type(self), name), "handles"))
        return {get_type_hints(method)["request"]: method for method in (getattr(self, name) for name in marked)}

    def start(self) -> None:
        """Begin any work of the service's own, in a worker's process."""

    def close(self) -> None:
        """Stop any work of the service's own. The bus is still open."""
