"""One definition of a keyword, a date and a number serves files, imports, callers' fields and typed data."""

import os

import pytest

from inkling.library import Annotate, ListPictures
from inkling.sources import ImportCatalogue
from inkling.submissions import AddPicture
from inkling_runtime.wiring import Settings, connect
from tests.indexer.album import jpeg, xmp
from tests.indexer.test_submissions import done
from tests.support import index, search

YEAR_ONLY = b'<rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:DateCreated="1978" '


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    directory = tmp_path_factory.mktemp("definitions")
    (photos := directory / "photos").mkdir()
    for seed, name in enumerate((b"file", b"import", b"caller", b"typed", b"caf\xe9")):
        (photos / os.fsdecode(name + b".jpg")).write_bytes(jpeg(seed))
    (photos / "file.xmp").write_bytes(xmp("", "Trips|2024|Lake").replace(b"<rdf:Description ", YEAR_ONLY))
    with connect(Settings(data=directory / "data", model=str(directory / "none"))) as runtime:
        index(runtime, photos)
        table = b'file,Keywords,date,price,shelf\nimport.jpg,"heron; Trips | 2024",1888-05-17,"12,000.50",10a\n'
        runtime.ask(ImportCatalogue(data=table, column="file"))
        fields = {"tags": "heron, Trips|2024", "date": "1999-05-02", "price": "1,500", "shelf": "10b"}
        done(runtime, AddPicture(path=str(photos / "caller.jpg"), fields=fields))
        typed = next(each.id for each in runtime.ask(ListPictures()).pictures if each.path == "typed.jpg")
        runtime.ask(Annotate(picture=typed, keywords=["Trips | 2024"]))
        yield runtime


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("has:keyword", "caller file import typed"),
        ("keyword:trips", "caller file import typed"),
        ('keyword:"Trips|2024"', "caller file import typed"),
        ("tag:2024|lake", "file"),
        ("keyword:trips|lake", ""),
        ("keyword:trip", ""),
        ("heron", "caller import"),
        ("date:1978-07", "file"),
        ("month:january", ""),
        ("month:may", "caller import"),
        ("year:1999", "caller"),
        ("before:1900", "import"),
        ("price:<100", ""),
        ("price:>1000", "caller import"),
        ("price:>12,000", "import"),
        ("shelf:10b", "caller"),
        ("name:café", "caf\\xe9"),
    ],
)
def test_a_condition_matches_every_source(runtime, text, expected):
    hits = search(runtime, {"mode": "filter", "text": text}).hits
    assert sorted(hit.path.removesuffix(".jpg") for hit in hits) == expected.split()


def test_a_date_without_a_month_is_reported_and_sorted_by_its_range(runtime):
    notes = search(runtime, {"mode": "filter", "text": "month:may"}).notes
    assert notes == ["3 of 5 pictures have no known month, and are left out."]
    pictures = runtime.ask(ListPictures()).pictures[:3]
    assert [each.path for each in pictures] == ["caller.jpg", "file.jpg", "import.jpg"]
    assert (pictures[1].taken.year, pictures[1].taken_precision) == (1978, "year")


def test_a_file_name_in_latin_1_is_found_by_its_word(runtime):
    results = search(runtime, {"mode": "text", "method": "keywords", "text": "café"})
    assert (results.good, results.hits[0].path) == (1, "caf\\xe9.jpg")
