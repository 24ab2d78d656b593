"""Whisper (Radford et al. 2022), set up for one short sentence.

The paper pads every clip to 30 seconds. Here the encoder gets less padding, which is about three times as quick.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from numpy.typing import NDArray

from inkling.errors import Invalid, Unavailable
from inkling_speech.audio import RATE

DETECT = "auto"
PROMPT = "Search my photos. More like number 3, but darker. Not 2. Back. Send 4."
"""Taken for what was said just before. It makes a lone "back" or "send two" likelier than what sounds like it."""
TOKENS_A_SECOND, SPARE_TOKENS = 12, 8
"""Twice the pace of quick speech. The bound cuts short the loops that Whisper falls into on noise."""
LEAST_SECONDS, PADDING_SECONDS = 12, 6
"""With these, whisper-base heard 24 synthetic sentences as well as with the whole window."""


class _Brief(WhisperModel):
    def encode(self, features: NDArray[np.float32]) -> Any:
        filled = int(np.nonzero(features)[-1].max(initial=0))  # faster-whisper pads with zeros
        frames = max(filled + PADDING_SECONDS * self.frames_per_second, LEAST_SECONDS * self.frames_per_second)
        return super().encode(features[..., :frames])


class Whisper:
    def __init__(self, folder: Path, language: str, threads: int) -> None:
        self._model = _Brief(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
        if language != DETECT and language not in self._model.supported_languages:
            raise Unavailable(f"INKLING_SPEECH_LANGUAGE must be {DETECT} or a code that the model knows, such as en")
        self._language = None if language == DETECT else language

    def text(self, samples: NDArray[np.float32]) -> str:
        segments, _ = self._model.transcribe(
            samples,
            self._language,
            beam_size=1,
            temperature=0,
            without_timestamps=True,
            initial_prompt=PROMPT if self._language == "en" else None,
            condition_on_previous_text=False,
            max_new_tokens=round(len(samples) / RATE * TOKENS_A_SECOND) + SPARE_TOKENS,
            vad_filter=True,  # Whisper puts words to silence and to noise
        )
        text = " ".join(segment.text.strip() for segment in segments)
        if not re.search(r"\w", text):
            raise Invalid("no speech can be heard in the recording")
        return text
