"""Changing INKLING_OCR_MODELS and INKLING_FACE_MODELS."""

import shutil

import numpy as np
import onnx
import pytest
from PIL import Image, ImageDraw

from inkling.library import GetStatus
from inkling.people import ListFaces, NameFace
from inkling_runtime.catalog.schema import models
from inkling_runtime.wiring import Settings, connect
from inkling_text.ocr import models as ocr_models
from tests import support
from tests.conftest import missing
from tests.face import portraits
from tests.face.conftest import edition, good, ids, library_in
from tests.models.library import get_model_states


def find_text(runtime, text):
    return good(support.search(runtime, {"mode": "text", "text": text, "method": "ocr"}))


def test_text_is_read_again_with_other_ocr_weights_and_not_with_a_copy(few_modes, settings, tmp_path):
    if reason := ocr_models.check(Settings()):
        missing(reason)
    sign = Image.new("RGB", (400, 120), "white")
    ImageDraw.Draw(sign).text((20, 30), "HARBOUR", fill="black", font_size=56)
    (photos := tmp_path / "photos").mkdir()
    sign.save(photos / "sign.png")
    copy = shutil.copytree(ocr_models.fetch(Settings()), tmp_path / "ocr")

    def index_and_search(directory):
        with connect(settings.model_copy(update={"ocr_models": directory})) as runtime:
            notes = support.index(runtime, photos).notes
            return any("ocr model is now" in note for note in notes), find_text(runtime, '"harbour"')

    assert index_and_search(None) == index_and_search(copy) == (False, {"sign.png"})
    recogniser = onnx.load(copy / ocr_models.RECOGNISER)
    [alphabet] = (each for each in recogniser.metadata_props if each.key == "character")
    alphabet.value = alphabet.value.translate(str.maketrans("HARB", "WXYZ"))
    onnx.save(recogniser, copy / ocr_models.RECOGNISER)
    assert index_and_search(copy) == (True, set())
    assert index_and_search(None) == (True, {"sign.png"})


def negate_last_layer(network):
    """Return a network whose embeddings have the same distances to each other, and are far from the original's."""
    data = bytearray(network)
    np.frombuffer(data, "<f4", 256 * 128, data.rindex(b"fc_2") + 20)[:] *= -1
    return data


@pytest.fixture
def face_library(tmp_path):
    """Yields the photos of a library with faces. The directory `other` holds a network with other weights."""
    with edition("extra"):
        from inkling_face import extra

        (other := tmp_path / "other").mkdir()
        shutil.copy(extra._folder(None) / extra.LANDMARKS, other)
        (other / extra.NETWORK).write_bytes(negate_last_layer((extra._folder(None) / extra.NETWORK).read_bytes()))
        photos = portraits.album(tmp_path / "photos")
        with connect(library_in(tmp_path)) as runtime:
            support.index(runtime, photos, methods=["face"], off=["text.ocr"])
        yield photos


def test_faces_are_described_again_with_another_network_and_keep_their_names(face_library, tmp_path):
    stage = {"mode": "face", "image": support.inline(Image.open(face_library / "a.png"))}
    with connect(library_in(tmp_path, face_models=tmp_path / "other")) as runtime:
        picture = ids(runtime)["a.png"]
        runtime.ask(NameFace(picture=picture, name="Xanthippe"))
        expected = good(support.search(runtime, stage))
        assert "a.png" in expected
        assert "face model is now other" in support.index(runtime, face_library).notes[-1]
        assert [each.name for each in runtime.ask(GetStatus()).models if each.kind == "face"] == ["other"]
        assert good(support.search(runtime, stage)) == expected
        assert good(support.search(runtime, {"mode": "face", "text": "Xanthippe"})) == expected
        assert runtime.ask(ListFaces(picture=picture)).faces[0].name == "Xanthippe"


@pytest.mark.parametrize("directory", [None, "other"])
def test_unrecorded_identities_are_attributed_to_the_network_that_made_them(face_library, tmp_path, directory):
    with connect(library_in(tmp_path, face_models=directory and tmp_path / directory)) as runtime:
        with runtime.resources.catalog.write() as db:
            db.execute(models.delete())
        stage = {"mode": "face", "image": support.inline(Image.open(face_library / "a.png"))}
        assert "a.png" in good(support.search(runtime, stage))
        assert get_model_states(runtime, "face")["built-in"][0] == "active"
        assert bool(support.index(runtime, face_library).total) == bool(directory)
