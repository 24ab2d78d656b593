"""Where Whisper's files come from. They are converted once, into the user's cache."""

from pathlib import Path

from inkling.errors import Unavailable
from inkling_vision.models import ModelUnavailable, Recipe


def _convert(published: Path, folder: Path) -> None:
    from safetensors import SafetensorError

    from inkling_speech.convert import convert

    try:
        convert(published, folder)
    except (KeyError, ValueError, SafetensorError) as error:
        raise ModelUnavailable(f"{published} does not hold a Whisper model that can be read ({error!r}).") from error


RECIPE = Recipe(
    files=("config.json", "generation_config.json", "tokenizer.json", "model.safetensors"),
    revisions={"openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb"},
    convert=_convert,
    format=1,
    marker="model.bin",
    setting="INKLING_SPEECH_MODEL",
    room="100 MB",
)


def prepare(source: str, cache: Path) -> Path:
    try:
        return RECIPE.prepare(source, cache)
    except ModelUnavailable as error:
        raise Unavailable(f"the speech model is not available: {error}") from None
