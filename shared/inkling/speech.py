"""Speech, turned into text."""

from inkling.messages import Done, Model, Request

AUDIO_BYTES = 12 * 2**20
"""The longest clip fits as WAV at 48 kHz in 32-bit stereo."""
AUDIO_SECONDS = 30
"""What Whisper hears in one pass, and several times the longest sentence."""


class Transcript(Model):
    text: str


class Transcribe(Request[Transcript]):
    """Write down what is said in a clip of at most 30 seconds. Silence, and what is not audio, are refused."""

    service = "speech"
    audio: bytes
    """An Ogg, M4A, WebM, WAV, MP3, AAC or FLAC file."""


class CheckSpeech(Request[Done]):
    """Transcribe a built-in clip. The first time, this downloads and converts the model."""

    service = "speech"
    timeout = 3600.0
