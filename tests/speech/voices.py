"""Spoken sentences, from espeak-ng, in the formats that phones and browsers record."""

import io
import shutil
import subprocess

import av
import numpy as np

from inkling.errors import Unavailable
from inkling.speech import CheckSpeech
from tests.conftest import missing

FORMATS = {"ogg": ("ogg", "libopus"), "webm": ("webm", "libopus"), "m4a": ("ipod", "aac"), "wav": ("wav", "pcm_s16le")}
RATE = 48_000


def recorded(samples, format="ogg"):
    """`samples` are at RATE, in -1..1."""
    file, (container, codec) = io.BytesIO(), FORMATS[format]
    frame = av.AudioFrame.from_ndarray(np.asarray(samples, np.float32)[None], "flt", "mono")
    frame.sample_rate = RATE
    with av.open(file, "w", container) as clip:
        stream = clip.add_stream(codec, RATE, layout="mono")
        clip.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


def spoken(text, format="ogg", speed=140):
    if not shutil.which("espeak-ng"):
        missing("install espeak-ng")
    wav = subprocess.run(
        ["espeak-ng", "--stdout", "-s", str(speed), "-v", "en-us", text], capture_output=True, check=True
    )
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(io.BytesIO(wav.stdout)) as clip:
        parts = [part.to_ndarray()[0] for frame in clip.decode(audio=0) for part in resampler.resample(frame)]
    return recorded(np.concatenate(parts), format)


def require_speech(runtime):
    try:
        runtime.ask(CheckSpeech())
    except Unavailable as error:
        missing(str(error))
