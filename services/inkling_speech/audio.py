"""From an audio file to the samples that Whisper hears."""

import io
from contextlib import suppress

import av
import numpy as np
from numpy.typing import NDArray

from inkling.errors import Invalid, TooLarge
from inkling.speech import AUDIO_SECONDS

RATE = 16_000
CONTAINERS = "ogg,mov,matroska,wav,mp3,aac,flac"
"""FFmpeg's names. It knows hundreds more, among them playlists, which would make it open other files."""
GRACE_SECONDS = 1
"""A recorder that is stopped at the limit overshoots it a little."""


def samples(file: bytes) -> NDArray[np.float32]:
    """Mono at RATE, in -1..1. faster-whisper's own reader would decode hours before they could be refused."""
    parts, length = [], 0
    resampler = av.AudioResampler("flt", "mono", RATE)
    # What a recording holds before it breaks off is still worth hearing.
    with (
        suppress(av.FFmpegError, ValueError, OSError),
        av.open(io.BytesIO(file), "r", container_options={"format_whitelist": CONTAINERS}) as clip,
    ):
        for frame in clip.decode(audio=0) if clip.streams.audio else ():
            frame.pts = None  # browsers' recordings have gaps, which the resampler refuses
            for part in resampler.resample(frame):
                parts.append(part.to_ndarray()[0])
                length += part.samples
            if length > (AUDIO_SECONDS + GRACE_SECONDS) * RATE:
                raise TooLarge(f"the recording is too long: it may last {AUDIO_SECONDS} seconds at most")
    if not parts:
        raise Invalid("that is not a recording that can be read: use Ogg, M4A, WebM, WAV, MP3, AAC or FLAC")
    return np.nan_to_num(np.concatenate(parts)).clip(-1, 1).astype(np.float32)
