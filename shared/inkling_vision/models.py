"""Finds a model's published files, in a folder or on the Hugging Face hub, and keeps them converted in a cache.

A folder appears in the cache whole, by one rename, or not at all.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

# The longest wait for the hub's first answer. HF_HUB_ETAG_TIMEOUT (10 seconds by default) applies if it is shorter.
MAX_REACH_SECONDS = 30

MODEL_ID_LENGTH = 32
"""Hexadecimal digits of SHA-256."""
PROVISIONAL_ID_PREFIX = "unknown"
"""Starts the id of a model whose content could not be hashed."""

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class ModelUnavailable(Exception):
    """The model cannot be used. The message says why, and what to do about it."""


@dataclass(frozen=True)
class Recipe:
    """How one kind of model is prepared. Its `source` is a hub name or a local folder."""

    files: tuple[str, ...]
    """What is published, the smallest first."""
    revisions: Mapping[str, str]
    """The commit that a hub name is pinned to."""
    convert: Callable[[Path, Path], None]
    """From the published folder into an empty one."""
    format: int
    """Part of a prepared folder's name."""
    marker: str
    """A file that every prepared folder holds."""
    setting: str
    """The variable that names the source."""
    room: str
    """How much disk preparing takes."""

    def prepared(self, source: str, cache: Path) -> Path | None:
        """The prepared model's folder, if there is one. Writes nothing."""
        folder = self._place(source, cache)
        return folder if (folder / self.marker).is_file() else None

    def prepare(self, source: str, cache: Path, model_id: str | None = None) -> Path:
        """Return the prepared directory, converting the model if necessary. `model_id`, if given, names it."""
        folder = self._place(source, cache, model_id)
        if (folder / self.marker).is_file():
            return folder
        try:
            cache.mkdir(parents=True, exist_ok=True)
            # The system drops the lock of a killed process, so whoever holds it may clear what is lying there.
            with FileLock(cache / f"{folder.name}.lock"):
                if not (folder / self.marker).is_file():
                    self._publish(self.fetch(source), folder)
        except OSError as error:
            raise ModelUnavailable(
                f"The model could not be prepared in {cache} ({error}). "
                f"Set INKLING_CACHE to a writable folder with {self.room} free."
            ) from error
        return folder

    def fetch(self, source: str) -> Path:
        """A folder that holds the published files, downloaded if need be."""
        folder = get_local_directory(source)
        if folder is None:
            return self._download(source)
        if not folder.is_dir():
            raise ModelUnavailable(f"The model folder {folder} does not exist: {self._use_a_folder}.")
        if missing := [name for name in self.files if not (folder / name).is_file()]:
            raise ModelUnavailable(f"The model folder {folder} lacks {', '.join(missing)}: {self._use_a_folder}.")
        return folder

    def find_published(self, source: str) -> Path | None:
        """Return the local directory or hub cache snapshot that holds all published files. Downloads nothing."""
        if directory := get_local_directory(source):
            return directory if all((directory / name).is_file() for name in self.files) else None
        import huggingface_hub as hub

        cached = [hub.try_to_load_from_cache(source, file, revision=self.revisions.get(source)) for file in self.files]
        paths = [path for path in cached if isinstance(path, str)]
        return Path(paths[0]).parent if len(paths) == len(self.files) else None

    @property
    def _use_a_folder(self) -> str:
        return f"set {self.setting} to a folder that holds {', '.join(self.files[:-1])} and {self.files[-1]}"

    def _download(self, name: str) -> Path:
        import huggingface_hub as hub

        revision = self.revisions.get(name)
        try:
            if snapshot := self.find_published(name):
                return snapshot
            # One plain request first, because a download retries for a long time before it admits to being offline.
            # The client prefers this constant to its own argument, and a huge value overflows the socket's timeout.
            timeout = hub.constants.HF_HUB_ETAG_TIMEOUT = min(hub.constants.HF_HUB_ETAG_TIMEOUT, MAX_REACH_SECONDS)
            hub.get_hf_file_metadata(hub.hf_hub_url(name, self.files[0], revision=revision), timeout=timeout)
            paths = [hub.hf_hub_download(name, file, revision=revision) for file in self.files]
        except Exception as error:  # The client's errors share no base class, and differ between its HTTP libraries.
            reason = str(error).strip().partition("\n")[0] or type(error).__name__
            raise ModelUnavailable(
                f"The model {name} could not be downloaded ({reason}). Check the name, the connection to "
                f"{hub.constants.ENDPOINT} and the free space in {hub.constants.HF_HUB_CACHE}, or {self._use_a_folder}."
            ) from error
        return Path(paths[0]).parent

    def _publish(self, published: Path, folder: Path) -> None:
        partial = folder.with_name(f"{folder.name}.partial")
        for leftover in (partial, folder):
            shutil.rmtree(leftover, ignore_errors=True)
        try:
            partial.mkdir()
            self.convert(published, partial)
            # Without this, a power cut could leave the final name on files that never reached the disk.
            for path in partial.iterdir():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _place(self, source: str, cache: Path, model_id: str | None = None) -> Path:
        """Where `source` is prepared. A local folder whose files are replaced counts as another model."""
        identity: object = (source, self.revisions.get(source))
        if local := get_local_directory(source):
            files = [local / name for name in self.files]
            stats = [file.stat() for file in files if os.path.isfile(file)]  # noqa: PTH113 (never raises)
            identity = (str(local), [(stat.st_size, int(stat.st_mtime)) for stat in stats])
        label = re.sub(r"[^A-Za-z0-9-]+", "-", Path(local or source).name)[:64]
        digest = model_id or hashlib.sha256(repr(identity).encode()).hexdigest()
        return cache / f"{label}-{digest[:12]}-v{self.format}"


def get_local_directory(source: str) -> Path | None:
    """The folder that `source` names, or None where it is a hub name. An existing folder wins."""
    path = Path(source).expanduser()
    return None if _HUB_NAME.fullmatch(source) and not path.is_dir() else path.resolve()


def get_file_signature(path: Path) -> tuple[object, ...]:
    """Return a value that changes whenever the file does, even if its size and modification time are preserved."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def compute_model_id(paths: Iterable[Path]) -> str:
    """Return the id of a model that consists of these files. Each file is hashed once while it is unchanged."""
    digests = b"".join(_hash_file(path, get_file_signature(path)) for path in paths)
    return hashlib.sha256(digests).hexdigest()[:MODEL_ID_LENGTH]


@lru_cache(16)
def _hash_file(path: Path, _signature: object) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
