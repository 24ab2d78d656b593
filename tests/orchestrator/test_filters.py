from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import select

from inkling.dates import DateRange
from inkling.errors import Invalid
from inkling.language import Advise, Understand
from inkling.library import Annotate, ListPictures
from inkling.number_parsing import parse_number
from inkling_orchestrator.filters import grammar
from inkling_runtime.catalog import schema
from inkling_runtime.catalog.merged_metadata import build_date_values
from inkling_runtime.wiring import Settings, connect
from tests.conftest import new_database
from tests.support import index, paths, search

PARIS, VERSAILLES, FIJI = (48.8584, 2.2945), (48.8049, 2.1204), (-16.8, 179.999)
PICTURES = {
    "Trips/Rome/a.png": ((40, 30), "red", datetime(2019, 7, 14, 23, 59, 59), 5, PARIS),
    "Trips/Rome/b.png": ((30, 40), "blue", datetime(2019, 7, 15), 3, VERSAILLES),
    "Trips/Z\u00fcrich 2/c.png": ((32, 32), "red", datetime(2021, 1, 1), None, FIJI),
    "Romeo/d.png": ((90, 30), "blue", None, None, (None, None)),
    "print.jpg": ((41, 30), "green", None, None, (None, None)),
}
SAID = {
    "a": [("camera", "Canon EOS 5D"), ("keyword", "Red Kite")],
    "b": [("camera", "NIKON D70"), ("keyword", "kite")],
    "d": [("Object type", "Greek vase"), ("Weight", "120 g")],
    "p": [("Weight", "95"), ("Made", "c. 1650", 1645, 1655), ("Acquired", "1923", 1923, 1923)],
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filters")
    for path, (size, colour, *_) in PICTURES.items():
        (folder / "album" / path).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, colour).save(folder / "album" / path)

    def made(database):
        with connect(Settings(data=folder / "data", model=str(folder / "none"), database=database)) as runtime:
            index(runtime, folder / "album")
            _describe(runtime)
            yield runtime

    if request.param == "sqlite":
        yield from made(None)
    else:
        with new_database(request.getfixturevalue("postgres_url")) as url:
            yield from made(url)


def _describe(runtime):
    listed = runtime.ask(ListPictures()).pictures
    with runtime.resources.catalog.change() as change:
        for picture in listed:
            _, _, taken, rating, (north, east) = PICTURES[picture.path]
            row = change.db.scalar(select(schema.pictures.c.row).filter_by(id=picture.id))
            facts = {"rating": rating, "latitude": north, "longitude": east, "source": "file", "collection": 1}
            facts |= dict.fromkeys(("earliest", "latest", "sort_date"), taken)
            change.db.execute(schema.picture_metadata.insert().values(picture=row, **facts))
            for field, text, *years in SAID.get(letter(picture.path), []):
                span = {"earliest": date(years[0], 1, 1), "latest": date(years[1], 12, 31)} if years else {}
                note = {"picture": row, "source": "import", "field": field, "text": text}
                change.db.execute(schema.annotations.insert().values(note | span | {"number": parse_number(text, ".")}))
                if years and years[0] <= 1650 <= years[1]:
                    dates = build_date_values(DateRange(**span))
                    change.db.execute(schema.picture_metadata.insert().values(picture=row, source="import", **dates))
            change.touch([row])


def letter(path):
    return path.rpartition("/")[2][0]


def only(text, **fields):
    return {"mode": "filter", "text": text, **fields}


def letters(results):
    return "".join(map(letter, paths(results)))


@pytest.mark.parametrize(
    ("text", "passing"),
    {
        "year:2019": "ab",
        "date:2019-07-14": "a",
        "date:>2019-07-14": "bc",
        "date:2019-07-15..2021": "bc",
        "before:2019": "p",
        "date:1640s": "p",
        "year:1923": "",
        "acquired:1920..1930": "p",
        "month:jul": "ab",
        "folder:rome": "ab",
        "folder:trips\\Rome\\": "ab",
        'folder:"zurich 2"': "c",
        "folder:album": "abcdp",
        "camera:canon": "a",
        "-camera:canon": "bcdp",
        "rating:4+": "a",
        "rating:<5": "b",
        "size:<1mp width:>=41": "dp",
        "orientation:portrait OR orientation:square": "bc",
        "orientation:panorama": "d",
        "near:48.8584,2.2945": "a",
        "near:48.8584, 2.2945, 15km": "ab",
        "near:-16.8,-179.999,500m": "c",
        "keyword:kite": "b",
        "\u201cred kite\u201d | kite": "ab",
        "year:2019 OR year:2021 NOT (camera:nikon OR rating:5)": "c",
        '"object type":vase': "d",
        "object_type:GREEK": "d",
        "weight:>100": "d",
        "-has:date": "d",
        "has:keyword format:png": "ab",
        "name:print": "p",
        "camera:%": "",
    }.items(),
)
def test_a_filter_keeps_what_meets_its_conditions(library, text, passing):
    assert "".join(sorted(letters(search(library, only(text))))) == passing


def test_conditions_follow_renames_notes_and_deletions(settings, tmp_path):
    def passing():
        return ["".join(sorted(letters(search(runtime, only(text))))) for text in ("in:rome", "name:old", "note:kite")]

    for path, colour in {"Rome/a old": "red", "Rome/b old": "blue", "Oslo/c": "green"}.items():
        (file := tmp_path / f"album/{path}.png").parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), colour).save(file)
    with connect(settings) as runtime:
        index(runtime, tmp_path / "album")
        ids = {letter(each.path): each.id for each in runtime.ask(ListPictures()).pictures}
        runtime.ask(Annotate(picture=ids["a"], note="A kite"))
        assert passing() == ["ab", "ab", "a"]
        (tmp_path / "album/Rome/a old.png").rename(tmp_path / "album/Oslo/a.png")
        (tmp_path / "album/Oslo/c.png").rename(tmp_path / "album/Rome/c \u00d6LD.png")
        (tmp_path / "album/Rome/b old.png").unlink()
        index(runtime)
        runtime.ask(Annotate(picture=ids["a"], note=""))
        runtime.ask(Annotate(picture=ids["c"], note="Kites"))
        assert passing() == ["c", "c", "c"]


def test_a_filter_alone_lists_the_newest_first_and_says_what_it_could_not_judge(library):
    found = search(library, only("after:1900"))
    assert (letters(found), found.good) == ("cba", 3)
    assert found.notes == ["1 of 5 pictures have no date, and are left out."]


def test_a_filter_adds_no_score_and_holds_through_expand(library):
    red, blue = {"mode": "color", "text": "red"}, {"mode": "color", "text": "blue", "combine": "expand", "weight": 2}
    found = search(library, red, only("year:2019"), blue)
    assert letters(found) == "ba"
    assert [hit.shares[1] for hit in found.hits] == [0, 0]


def test_a_whitelisting_filter_keeps_the_good_hits_in_their_order(library):
    found = search(library, {"mode": "color", "text": "red"}, only("folder:rome", combine="whitelist"))
    assert (letters(found), found.hits[0].score > 0) == ("a", True)


def test_a_filter_can_name_its_pictures(library):
    first, second = library.ask(ListPictures()).pictures[:2]
    found = search(library, {"mode": "filter", "pictures": [first.id, second.id, "gone"]})
    assert {hit.id for hit in found.hits} == {first.id, second.id}


@pytest.mark.parametrize(
    ("text", "cause"),
    {
        "yaer:2019": "no field 'yaer'.*Object type",
        "year:19": "not a date",
        "date:2019-02-30": "not a date",
        "date:2021..2019": "ends before it starts",
        "rating:good": "not a number",
        "near:paris": "latitude, longitude",
        "year:2019 OR": "needs a condition",
        "year:": "needs a value",
        "year:2019)": "without a",
        "(" * 40 + "a": "nested",
    }.items(),
)
def test_a_wrong_filter_is_refused_with_the_cause(library, text, cause):
    with pytest.raises(Invalid, match=cause):
        search(library, only(text))


def test_typed_text_filters_by_imported_columns_and_by_dates_that_pictures_have(library):
    def stages(text):
        return [(stage.mode, stage.text) for stage in library.ask(Understand(text=text)).stages]

    assert stages("vase weight:>100") == [("text", "vase"), ("filter", "weight:>100")]
    assert stages("kite, summer 2019") == [("text", "kite"), ("filter", "date:2019-06..2019-08")]
    assert stages("kite, summer 2018") == [("text", "kite, summer 2018")]


def test_advice_offers_the_clue_that_splits_the_hits_and_then_another(library):
    chain = [only("folder:album")]
    advice = library.ask(Advise(stages=chain))
    assert (advice.said, [choice.label for choice in advice.choices]) == (
        "These differ most in colour",
        ["blue", "red"],
    )
    assert set(letters(search(library, *chain, advice.choices[1].stage, limit=2))) == {"a", "c"}
    assert library.ask(Advise(stages=[only("year:2019")])).said is None


@given(st.text(min_size=1), st.text(min_size=1))
def test_a_condition_survives_being_written_and_read(field, value):
    condition = grammar.Condition(grammar.straightened(field), grammar.straightened(value))
    assert list(grammar.conditions(grammar.parse(str(condition)))) == [condition]
