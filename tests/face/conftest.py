import shutil
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

from inkling.library import ListPictures
from inkling_runtime import registry
from inkling_runtime.wiring import Settings, connect
from tests import support
from tests.conftest import missing
from tests.face import portraits


@contextmanager
def edition(name, *other_modes):
    """The package imported afresh, "plain" or with the "extra", beside the text mode and `other_modes`."""
    if name == "extra" and not (find_spec("dlib") and find_spec("face_recognition_models")):
        missing("install the faces extra")

    def ours():
        return [module for module in sys.modules if module.partition(".")[0] == "inkling_face"]

    modes = {mode: point for mode, point in registry.modes().items() if mode in ("face", "text", *other_modes)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "modes", lambda: modes)
        for module in set(ours()) - {"inkling_face.warping", "inkling_face.entropy"}:  # their kernels are slow to load
            patch.delitem(sys.modules, module)
        kept = ours()
        if name == "plain":
            patch.setitem(sys.modules, "dlib", None)
        try:
            yield
        finally:
            for module in set(ours()) - set(kept):
                del sys.modules[module]


def library_in(folder, **more):
    return Settings(data=folder / "data", model=str(folder / "no-model"), **more)


def ids(runtime, **fields):
    return {picture.path: picture.id for picture in runtime.ask(ListPictures(**fields)).pictures}


def good(results):
    return set(support.paths(results)[: results.good])


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return portraits.album(tmp_path_factory.mktemp("faces") / "photos")


@pytest.fixture(scope="session")
def indexed(tmp_path_factory, photos):
    """Gives the folder of the album's library, which is made once for each edition."""
    made = {}

    def of(name):
        if name not in made:
            made[name] = tmp_path_factory.mktemp(name)
            with connect(library_in(made[name])) as runtime:
                assert not [note for note in support.index(runtime, photos, methods=["face"]).notes if "face" in note]
        return made[name]

    return of


@pytest.fixture(scope="module", params=["plain", "extra"])
def album(request, indexed):
    with edition(request.param):
        yield indexed(request.param)


@pytest.fixture
def runtime(album, tmp_path):
    """On a copy of the album's library."""
    shutil.copytree(album / "data", tmp_path / "data")
    with connect(library_in(tmp_path)) as running:
        yield running
