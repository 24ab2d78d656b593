"""Where the encoder's published files come from, and which prepared directory holds which model.

A model's id is a digest of its content, so it does not depend on a name, a directory or a machine.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from inkling_vision.encoder.layout import DEFAULT_MODEL_ID, FORMAT, MANIFEST, MODEL_ID_FILE, TOKENIZER
from inkling_vision.models import (
    MODEL_ID_LENGTH,
    PROVISIONAL_ID_PREFIX,
    ModelUnavailable,
    Recipe,
    get_file_signature,
    get_local_directory,
)

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
# The shipped arrays are fitted to these weights, so the default is pinned to a commit.
REVISIONS = {DEFAULT_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"}

CONFIG = "config.json"
WEIGHTS = "model.safetensors"

_unsaved_ids: dict[Path, str] = {}
"""The contents of id files that could not be written, because the cache is read-only or full."""


def _convert(published: Path, output_directory: Path) -> None:
    from inkling_vision.encoder.convert import convert

    signature = _get_signature(published)
    convert(published, output_directory)
    (output_directory / MODEL_ID_FILE).write_text(_get_published_id(published, output_directory.parent))
    if _get_signature(published) != signature:
        raise ModelUnavailable(f"The files in {published} changed while the model was being prepared.")


_RECIPE = Recipe((CONFIG, TOKENIZER, WEIGHTS), REVISIONS, _convert, FORMAT, MANIFEST, "INKLING_MODEL", "1.2 GB")
fetch = _RECIPE.fetch


def prepared(source: str, cache: Path) -> Path | None:
    """Return the prepared directory of the model that `source` names, or None if it has not been prepared."""
    if not list_prepared(cache):
        return None
    by_name = _RECIPE.prepared(source, cache)
    if source == DEFAULT_MODEL and not get_local_directory(source):
        return by_name or find_prepared(DEFAULT_MODEL_ID, cache)
    unlabelled = by_name if by_name and not _read_id(by_name / MODEL_ID_FILE) else None
    if not get_local_directory(source) and not unlabelled:
        return by_name
    model_id = _identify(source, cache)
    if model_id and unlabelled:  # earlier releases wrote no id file
        _write_id(unlabelled / MODEL_ID_FILE, model_id)
    return unlabelled or (find_prepared(model_id, cache) if model_id else None)


def prepare(source: str, cache: Path) -> Path:
    """Return the prepared directory of the model that `source` names. Downloads and converts it if necessary."""
    if directory := prepared(source, cache):
        return directory
    return _RECIPE.prepare(source, cache, _identify(source, cache) if get_local_directory(source) else None)


def list_prepared(cache: Path) -> list[Path]:
    return sorted(manifest.parent for manifest in cache.glob(f"*-v{FORMAT}/{MANIFEST}"))


def find_prepared(model_id: str, cache: Path) -> Path | None:
    return next((directory for directory in list_prepared(cache) if get_model_id(directory) == model_id), None)


def get_model_id(directory: Path) -> str:
    """Return the id of the model in a prepared `directory`. It is provisional if the published files are unknown."""
    if model_id := _read_id(directory / MODEL_ID_FILE):
        return model_id
    if directory == _RECIPE.prepared(DEFAULT_MODEL, directory.parent):
        return DEFAULT_MODEL_ID
    return f"{PROVISIONAL_ID_PREFIX}-{directory.name}"


def _identify(source: str, cache: Path) -> str | None:
    """Return the id of the published files of `source`, or None if they are absent or invalid. Downloads nothing."""
    try:
        published = _RECIPE.find_published(source)
        return _get_published_id(published, cache) if published else None
    except Exception:  # three parsers, each with errors of its own; `convert` reports the cause
        return None


def _get_published_id(published: Path, cache: Path) -> str:
    """Hashing the weights takes seconds, so the result is cached until a file's signature changes."""
    path = cache / f"{hashlib.sha256(repr(_get_signature(published)).encode()).hexdigest()[:32]}.id"
    if not (model_id := _read_id(path)):
        from inkling_vision.encoder.checkpoint import Checkpoint

        _write_id(path, model_id := Checkpoint(published).compute_digest()[:MODEL_ID_LENGTH])
    return model_id


def _get_signature(published: Path) -> object:
    return [get_file_signature(published / name) for name in _RECIPE.files]


def _read_id(path: Path) -> str | None:
    with suppress(OSError):
        if len(model_id := path.read_text()) == MODEL_ID_LENGTH:  # a shorter one is an incomplete write
            return model_id
    return _unsaved_ids.get(path)


def _write_id(path: Path, model_id: str) -> None:
    try:
        path.write_text(model_id)
    except OSError:
        _unsaved_ids[path] = model_id
