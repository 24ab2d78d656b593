"""What the framework gives a mode, on one that is made for the purpose."""

from importlib.metadata import EntryPoint

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import func, select

from inkling.errors import Conflict, Invalid
from inkling_runtime import registry
from inkling_runtime.catalog import schema
from inkling_runtime.modes import ArrayMethod, Blend, Descriptor, Fit, Method, Mode, Refined, Reranker, blocks
from inkling_runtime.packing import pack, unpack_alike
from inkling_runtime.wiring import connect
from tests.support import index, paths, search

SECRET = b"what was stored"


def _dots(picture):
    """As many things as the picture's level, in tens."""
    count = int(picture.pixels[0, 0, 0]) // 10
    return {"dots": np.arange(count, dtype=np.float32), "secret": np.frombuffer(SECRET, np.uint8)}


DOTS = Descriptor("dots", 1, _dots, listed=("dots",))
SIGN = Descriptor("sign", 1, _dots, listed=("dots",), late=True, words=lambda _: [("exit", (0, 0, 1, 0.5))])
MEAN = Fit("mean", 1, DOTS, lambda sample: {"mean": np.mean([len(each["dots"]) for each in sample])})


class Typical(Method):
    descriptors = (DOTS,)

    def scan_shard(self, prepared, view):
        mean = view.fit(MEAN).parts["mean"]
        return view.score(DOTS, lambda block: Refined(-np.abs(np.diff(block["starts"]) - mean)))


def _boxed(_, block):
    counts = np.diff(block["starts"])
    boxes = np.where(np.arange(3)[None, :, None] < counts[:, None, None], np.float32([0, 0, 1, 1]), np.nan)
    return Refined(counts.astype(np.float32), boxes, evidence=counts - 1.5)


def _last_first(_, leaders):
    return Refined(np.float32([0] * (len(leaders.rows) - 1) + [100]))


OFF = {"summary": "", "prepare": lambda *_: None, "on_by_default": False}
MODE = Mode(
    summary="",
    inputs=("text",),
    methods=(
        ArrayMethod(name="count", descriptor=DOTS, scan=lambda *given: _boxed(*given).values, refine=_boxed, **OFF),
        ArrayMethod(name="sign", descriptor=SIGN, scan=_boxed, **OFF),
        Typical(name="typical", **OFF),
        Reranker(name="upset", reads=(DOTS,), rerank=_last_first, depth=3, **OFF),
    ),
    default=Blend(name="count", summary="", weights={"count": 1.0, "absent.method": 1.0}),
    blends=(Blend(name="upside", summary="", weights={"count": 1.0, "upset": 1.0}),),
    extracts=(DOTS, SIGN),
    personal=True,
)


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    point = type("Point", (EntryPoint,), {"load": lambda _: MODE})("dots", "", "inkling.modes")
    monkeypatch.setitem(registry.modes(), "dots", point)


@pytest.fixture
def add(tmp_path):
    def add(*counts):
        (tmp_path / "photos").mkdir(exist_ok=True)
        for count in counts:
            Image.new("L", (8, 8), count * 10).save(tmp_path / f"photos/{count}.png")
        return tmp_path / "photos"

    return add


def dots(method=None):
    return {"mode": "dots", "text": "x", "method": method}


def counts(results):
    return [int(path.removesuffix(".png")) for path in paths(results)]


@given(st.lists(st.integers(0, 4), min_size=1, max_size=8), st.data())
def test_taking_pictures_from_a_block_is_like_stacking_only_those(lengths, data):
    pictures = [{"things": np.full((n, 2), place), "own": np.int32(place)} for place, n in enumerate(lengths)]
    block = blocks.joined([blocks.stacked([each], ["things"]) for each in pictures], ["things"])
    chosen = data.draw(st.lists(st.integers(0, len(lengths) - 1), min_size=1))
    for which in (np.array(chosen), slice(min(chosen), max(chosen) + 1)):
        expected = blocks.stacked([pictures[n] for n in np.arange(len(lengths))[which]], ["things"])
        np.testing.assert_equal(dict(blocks.taken(block, which, ["things"])), dict(expected))


@pytest.mark.parametrize("shards", [1, 3])
def test_listed_parts_several_boxes_evidence_and_reranking(settings, add, shards):
    with connect(settings.model_copy(update={"shards": shards})) as runtime:
        index(runtime, add(0, 1, 2, 3, 5), methods=["dots"])
        found = search(runtime, dots())
        assert (counts(found), found.good) == ([5, 3, 2, 1, 0], 3)
        assert [len(hit.boxes) for hit in found.hits] == [3, 3, 2, 1, 0]
        assert counts(search(runtime, dots("upside"))) == [2, 5, 3, 1, 0]


def test_a_fit_is_shared_by_the_shards_and_renewed_when_the_collection_doubles(settings, database, add):
    with connect(settings.model_copy(update={"shards": 2, "database": database})) as runtime:
        index(runtime, add(1, 2, 3), methods=["dots"])
        assert counts(search(runtime, dots("typical")))[0] == 2
        index(runtime, add(20, 10))
        assert counts(search(runtime, dots("typical")))[0] == 2
        index(runtime, add(24))
        assert counts(search(runtime, dots("typical")))[0] == 10
        with runtime.resources.catalog.read() as db:
            assert db.scalar(select(func.count()).select_from(schema.fits)) == 2


def test_late_descriptors_can_be_left_for_later_and_their_words_are_kept(settings, add):
    def words():
        with runtime.resources.catalog.read() as db:
            return db.execute(select(schema.annotations.c["source", "text", "box"])).all()

    with connect(settings) as runtime:
        index(runtime, add(1), methods=["dots"], leave_late=True)
        assert (words(), counts(search(runtime, dots()))) == ([], [1])
        index(runtime)
        assert words() == [("sign", "exit", [0, 0, 1, 0.5])]


def test_a_personal_mode_is_not_among_all_methods(settings, add):
    with connect(settings) as runtime:
        index(runtime, add(1), methods=["all"])
        with pytest.raises(Conflict, match="--methods dots`"):
            search(runtime, dots())


def test_turning_a_mode_off_erases_it_everywhere_and_it_can_come_back(settings, database, add):
    settings = settings.model_copy(update={"database": database})
    with connect(settings) as runtime, connect(settings) as other_process:
        index(runtime, add(1, 2), methods=["dots"])
        revision = search(runtime, dots("typical")).revision
        search(other_process, dots())
        index(runtime, off=["dots"])
        with pytest.raises(Conflict):
            search(runtime, dots("typical"), revision=revision)
        assert [file for file in settings.data.rglob("*") if file.is_file() and SECRET in file.read_bytes()] == []
        with runtime.resources.catalog.read() as db:
            assert db.scalar(select(func.count()).select_from(schema.fits)) == 0
        index(runtime, add(3), methods=["dots"])
        assert counts(search(other_process, dots())) == counts(search(runtime, dots())) == [3, 2, 1]


def test_pictures_keep_what_another_collection_still_wants(settings, add):
    with connect(settings) as runtime:
        for collection in ("default", "other"):
            index(runtime, add(1, 2), methods=["dots"], collection=collection)
        index(runtime, off=["dots"])
        assert counts(search(runtime, dots(), collection="other")) == [2, 1]


def test_reading_text_can_be_turned_off_and_on_but_a_quick_default_cannot(settings, add):
    with connect(settings) as runtime:
        index(runtime, add(1), off=["ocr"])
        with pytest.raises(Conflict, match=r"--methods text\.ocr"):
            search(runtime, {"mode": "text", "text": "exit", "method": "ocr"})
        assert search(runtime, {"mode": "text", "text": "1.png"}).total == 1
        index(runtime, methods=["ocr"])
        assert search(runtime, {"mode": "text", "text": "exit", "method": "ocr"}).total == 1
        with pytest.raises(Invalid, match="always on"):
            index(runtime, off=["layout"])


@pytest.mark.parametrize("odd", [None, np.zeros((3, 2), np.int16), np.zeros((2, 3), np.float16)])
def test_a_block_is_unpacked_at_once_only_from_pictures_that_are_alike(odd):
    rng = np.random.default_rng(0)
    pictures = [
        {"a": rng.integers(0, 999, (2, 3), np.int16), "none": np.zeros((0, 4)), "b": np.float32(n)} for n in range(5)
    ]
    if odd is None:
        np.testing.assert_equal(unpack_alike([pack(each) for each in pictures]), dict(blocks.stacked(pictures)))
    else:
        assert unpack_alike([pack(each) for each in [*pictures, pictures[0] | {"a": odd}]]) is None
