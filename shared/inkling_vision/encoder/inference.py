"""Embeds pictures and words with a prepared model."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inkling_vision import heap
from inkling_vision.encoder.inputs import Vocabulary, squash
from inkling_vision.encoder.layout import TEXT, VISION, Manifest, graph_path, witness_path
from inkling_vision.encoder.session import EMBEDDING, SEVERAL_THREADS, Session, machine
from inkling_vision.encoder.source import get_model_id
from inkling_vision.models import ModelUnavailable

# Sound 8-bit arithmetic measures about 0.999 on the witnesses; this leaves room for another CPU's rounding.
MIN_WITNESS_COSINE = 0.99
# The copy of the vision tower that indexing uses holds 150 MB, and takes a tenth of a second to load again.
IDLE_SECONDS = 5.0


@dataclass(frozen=True)
class Features:
    embedding: NDArray[np.float32]
    """Unit length, comparable with that of words."""
    patches: dict[int, NDArray[np.float32]]
    """By layer (from 0), the output of its first layer norm, of shape (rows, columns, channels)."""
    model_id: str


class Encoder:
    """Both towers of a prepared model, each loaded on first use. Thread-safe."""

    def __init__(self, folder: Path, threads: int = SEVERAL_THREADS) -> None:
        """Words and urgent pictures get up to `threads`."""
        self.directory, self._threads = folder, min(threads, SEVERAL_THREADS)
        with self._loading():
            self.manifest = Manifest.read(folder)
        self.model_id = get_model_id(folder)
        self._locks = {VISION: threading.Lock(), TEXT: threading.Lock()}
        self._sessions: dict[tuple[str, int], Session] = {}
        self._vocabulary: Vocabulary | None = None
        self._patient_at = 0.0

    def picture(self, pixels: NDArray[np.uint8], *, urgent: bool = False) -> Features:
        """The features of an RGB picture: on the calling thread, or if `urgent` on several, with the same result."""
        square = squash(pixels, self.manifest.picture_side)
        if not urgent:
            self._patient_at = time.monotonic()
        outputs = self._session(VISION, self._threads if urgent else 1)(square)
        embedding = outputs.pop(EMBEDDING)
        return Features(embedding, {int(layer): patches for layer, patches in outputs.items()}, self.model_id)

    def text(self, words: str) -> NDArray[np.float32]:
        """The unit-length embedding of words in any language. What exceeds the model's window is ignored."""
        with self._locks[TEXT]:
            if self._vocabulary is None:
                with self._loading():
                    self._vocabulary = Vocabulary(self.directory, self.manifest.text_length)
        return self._session(TEXT, self._threads)(self._vocabulary.rows(words))[EMBEDDING]

    def logit[Cosine: (float, NDArray[np.float32])](self, cosine: Cosine) -> Cosine:
        """The model's log-odds that words are the caption of a picture, from the cosine of their embeddings."""
        return cosine * self.manifest.logit_scale + self.manifest.logit_bias

    def _session(self, tower: str, threads: int) -> Session:
        # The runtime fixes a session's threads when it loads, hence one session for each number of them.
        with self._locks[tower]:
            if (tower, threads) not in self._sessions:
                with self._loading():
                    session = Session(graph_path(self.directory, tower), threads)
                    if machine() != self.manifest.machine:
                        self._check(tower, session)
                self._sessions[tower, threads] = session
                if threads != self._threads:
                    threading.Thread(target=self._unload_when_idle, name="encoder", daemon=True).start()
            return self._sessions[tower, threads]

    def _unload_when_idle(self) -> None:
        while (left := self._patient_at + IDLE_SECONDS - time.monotonic()) > 0:
            time.sleep(left)
        with self._locks[VISION]:
            del self._sessions[VISION, 1]
        heap.trim()

    def _check(self, tower: str, session: Session) -> None:
        with np.load(witness_path(self.directory, tower)) as witness:
            cosine = float(session(witness["input"])[EMBEDDING] @ witness["embedding"])
        if not cosine >= MIN_WITNESS_COSINE:
            raise ValueError(f"it was made on {self.manifest.machine}, and here agrees with float32 to {cosine:.3f}")

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # ONNX Runtime's errors derive directly from Exception.
            raise ModelUnavailable(
                f"The prepared model in {self.directory} cannot be used ({error}). "
                "Delete that folder, and it will be prepared again."
            ) from error
