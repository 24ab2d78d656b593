"""The real model, on synthetic voices."""

import re

import numpy as np
import pytest

from inkling.errors import Invalid, TooLarge, Unavailable
from inkling.speech import AUDIO_BYTES, AUDIO_SECONDS, CheckSpeech, Transcribe
from inkling_runtime.wiring import Settings, connect
from inkling_speech import audio, model, service
from tests import support
from tests.speech.voices import FORMATS, RATE, recorded, require_speech, spoken

SENTENCE = "show me the red car on the beach"


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    with connect(Settings(data=tmp_path_factory.mktemp("data"))) as runtime:
        require_speech(runtime)
        yield runtime


def heard(runtime, clip):
    return " ".join(re.findall(r"\w+", runtime.ask(Transcribe(audio=clip)).text.lower()))


def tone(seconds):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(seconds * RATE) / RATE)


@pytest.mark.parametrize("format", FORMATS)
def test_a_sentence_is_written_down(runtime, format):
    assert heard(runtime, spoken(SENTENCE, format)) == SENTENCE


def test_a_long_message_is_heard_to_its_end(runtime):
    text = heard(
        runtime,
        spoken(
            f"one, two, three, four, five, six, seven, eight, nine, ten. Thank you very much. {SENTENCE}", speed=110
        ),
    )
    assert text.endswith("on the beach")


@pytest.mark.parametrize("format", FORMATS)
def test_a_tone_keeps_its_length_pitch_and_loudness(format):
    samples = audio.samples(recorded(tone(2), format))
    assert len(samples) / audio.RATE == pytest.approx(2, abs=0.05)
    assert np.abs(np.fft.rfft(samples)).argmax() * audio.RATE / len(samples) == pytest.approx(440, abs=1)
    assert samples.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.05)


def test_a_recording_that_breaks_off_gives_what_it_holds():
    whole = recorded(tone(4), "webm")
    assert 1 < len(audio.samples(whole[: len(whole) // 2])) / audio.RATE < 3


@pytest.mark.parametrize("sound", [np.zeros(2 * RATE), np.random.default_rng(0).normal(0, 0.1, 2 * RATE), tone(2)])
def test_silence_and_noise_are_not_given_words(runtime, sound):
    with pytest.raises(Invalid, match="no speech"):
        heard(runtime, recorded(sound))


@pytest.mark.parametrize(
    "junk", [b"", b"OggS" + bytes(99), np.random.default_rng(0).bytes(9999), support.encoded(support.doodle())], ids=len
)
def test_what_is_not_audio_is_refused(runtime, junk):
    with pytest.raises(Invalid, match="not a recording"):
        heard(runtime, junk)


def test_a_playlist_does_not_lead_to_another_file(runtime, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(recorded(tone(1), "wav"))
    with pytest.raises(Invalid, match="not a recording"):
        heard(runtime, b"ffconcat version 1.0\nfile other.wav\n")


def test_the_limits_are_kept_and_named(runtime):
    assert len(audio.samples(recorded(tone(AUDIO_SECONDS), "wav"))) > (AUDIO_SECONDS - 0.1) * audio.RATE
    with pytest.raises(TooLarge, match="30 seconds"):
        heard(runtime, recorded(tone(AUDIO_SECONDS + 2), "wav"))
    with pytest.raises(TooLarge, match="12 MiB"):
        heard(runtime, bytes(AUDIO_BYTES + 1))


def test_a_missing_extra_is_named(runtime, monkeypatch):
    monkeypatch.setattr(service, "find_spec", lambda name: None)
    with pytest.raises(Unavailable, match=r"\[speech\]"):
        heard(runtime, b"")


def test_an_unknown_language_is_named(runtime, tmp_path):
    with connect(Settings(data=tmp_path, speech_language="english")) as other, pytest.raises(Unavailable) as error:
        other.ask(CheckSpeech())
    assert "INKLING_SPEECH_LANGUAGE" in str(error.value)


def test_a_model_folder_is_converted_once_it_is_whole(runtime, tmp_path):
    published, folder = model.RECIPE.fetch(Settings().speech_model), tmp_path / "whisper"
    with connect(Settings(data=tmp_path, cache=tmp_path / "cache", speech_model=str(folder))) as other:
        with pytest.raises(Unavailable, match="INKLING_SPEECH_MODEL"):
            other.ask(CheckSpeech())
        folder.mkdir()
        for name in model.RECIPE.files:
            (folder / name).write_text("{}")
        with pytest.raises(Unavailable, match="does not hold a Whisper model"):
            other.ask(CheckSpeech())
        for name in model.RECIPE.files:
            (folder / name).unlink()
            (folder / name).symlink_to(published / name)
        assert heard(other, spoken(SENTENCE)) == SENTENCE
