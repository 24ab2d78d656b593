"""The speech service. It starts without its extra or its model, and then says what is missing."""

from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from importlib.resources import files
from importlib.util import find_spec
from threading import Lock, Thread
from typing import TYPE_CHECKING

from inkling.errors import TooLarge, Unavailable
from inkling.messages import Done
from inkling.speech import AUDIO_BYTES, CheckSpeech, Transcribe, Transcript
from inkling_runtime.service import Resources, Service, handles

if TYPE_CHECKING:
    from inkling_speech.whisper import Whisper

PATIENCE_SECONDS = 30
"""How long a clip waits for the first download, which goes on without it."""
CHECK_CLIP = "check.ogg"
"""The sentence "A red kite in the sky", synthesised by eSpeak NG, as Ogg/Opus."""
MOST_THREADS = 4
"""faster-whisper's own default."""


class Speech(Service):
    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self._lock = Lock()
        self._loading: Future[Whisper] | None = None

    @handles
    def transcribe(self, request: Transcribe) -> Transcript:
        if len(request.audio) > AUDIO_BYTES:
            raise TooLarge(f"the recording is too large: it may be {AUDIO_BYTES >> 20} MiB at most")
        return Transcript(text=self._transcribe_clip(request.audio, PATIENCE_SECONDS))

    @handles
    def check(self, request: CheckSpeech) -> Done:
        self._transcribe_clip((files("inkling_speech") / CHECK_CLIP).read_bytes(), request.timeout)
        return Done()

    def close(self) -> None:
        if self._loading:
            self._loading.cancel()  # frees whoever waits for a download

    def _transcribe_clip(self, audio: bytes, model_timeout: float) -> str:
        _check_installed()
        from inkling_speech.audio import samples

        decoded = samples(audio)
        return self._whisper(model_timeout).text(decoded)

    def _whisper(self, seconds: float) -> Whisper:
        with self._lock:
            if not self._loading or (self._loading.done() and self._loading.exception()):
                self._loading = Future()
                Thread(target=self._load, args=(self._loading,), daemon=True).start()
            loading = self._loading
        try:
            return loading.result(seconds)
        except TimeoutError, CancelledError:
            raise Unavailable("the speech model is still being downloaded; try again in a minute") from None

    def _load(self, loading: Future[Whisper]) -> None:
        with suppress(InvalidStateError):  # cancelled meanwhile
            try:
                from inkling_speech.model import prepare
                from inkling_speech.whisper import Whisper

                settings = self.resources.settings
                folder = prepare(settings.speech_model, settings.cache / "models")
                # Its threads spin while they wait for each other, which is ruinous when indexing holds their cores.
                threads = min(max(settings.threads // 2, 1), MOST_THREADS)
                loading.set_result(Whisper(folder, settings.speech_language, threads))
            except Exception as error:
                loading.set_exception(error)


def _check_installed() -> None:
    if not find_spec("faster_whisper"):
        raise Unavailable("speech needs the `speech` extra: in Inkling's folder, run pip install '.[speech]'")
