"""Imported numbers, dates, keywords and encodings, as filters see them."""

import os
from contextlib import closing
from datetime import date, datetime

import pytest
from sqlalchemy import select

from inkling.errors import Invalid
from inkling.sources import ImportCatalogue
from inkling_runtime.catalog import Catalog, schema
from tests.runtime.old_formats import open_old_catalog
from tests.support import paths, search


@pytest.fixture
def library(album):
    album.put("a.jpg", 1)
    album.put("b.jpg", 2)
    album.index()
    return album


def import_csv(library, text, file_encoding="utf-8", **options):
    return library.ask(ImportCatalogue(data=text.encode(file_encoding), column="File", **options))


def list_matches(library, text, **fields):
    return sorted(paths(search(library.runtime, {"mode": "filter", "text": text}, **fields)))


def test_each_column_decides_its_own_decimal_separator(library):
    report = import_csv(library, "File;Commas;Points\na;12,000;12.000\nb;1,250.5;1.250,5\n")
    assert report.problems == []
    assert list_matches(library, "commas:12000 points:12000") == ["a.jpg"]
    assert list_matches(library, "commas:1250..1251 points:1250..1251") == ["b.jpg"]


def test_an_ambiguous_number_is_reported_until_the_separator_is_given(library):
    text = "File;Price\na;12,000\nb;7\n"
    [problem] = import_csv(library, text).problems
    assert (problem.line, "could be 12 or 12000" in problem.cause) == (2, True)
    assert list_matches(library, "price:>0") == ["b.jpg"]
    report = import_csv(library, text, decimal_separator=".")
    assert (report.problems, report.changed, list_matches(library, "price:>1000")) == ([], 1, ["a.jpg"])


def test_dates_and_keywords_answer_filters_and_a_serial_number_is_reported(library):
    [problem] = import_csv(library, "File,Date,Keywords\na,1888-05-17,heron; marsh\nb,673,Trips|2024\n").problems
    assert (problem.line, "serial number" in problem.cause) == (3, True)
    expected = {"month:may": ["a.jpg"], "before:1000": [], "keyword:heron": ["a.jpg"], "keyword:trips": ["b.jpg"]}
    assert {text: list_matches(library, text) for text in expected} == expected


def test_a_serial_number_of_four_digits_is_not_a_year(library):
    report = import_csv(library, "File,Date\na,1217\nb,43862\n")
    assert ["serial number" in problem.cause for problem in report.problems] == [True, True]
    assert list_matches(library, "year:1217") == []


def test_an_import_replaces_only_its_own_collections_cells(library):
    library.index(collection="other")
    import_csv(library, "File,Box,Date\na,1,1901\n")
    import_csv(library, "File,Box,Date\na,2,1902\n", collection="other")
    import_csv(library, "File,Box,Date\na,3,1903\n")
    assert sorted(set(library.words("a.jpg", "import"))) == ["1902", "1903", "2", "3", "a"]
    assert [each.year for each in library.column(schema.picture_metadata.c.earliest)] == [1902, 1903]


def test_the_encoding_is_detected_and_named_or_given(library):
    text = "File,Title\na,Зимний вечер в Москве\n"
    assert "cp1251" in import_csv(library, text, "cp1251").notes[0]
    assert library.words("a.jpg", "import") == ["a", "Зимний вечер в Москве"]
    assert import_csv(library, text, "cp866", encoding="cp866").changed == 0
    for encoding, cause in (("utf-8", "not text in utf-8"), ("nonsense", "unknown"), ("hex", "unknown")):
        with pytest.raises(Invalid, match=cause):
            import_csv(library, text, "cp1251", encoding=encoding)


def test_a_latin_1_file_name_is_matched_and_found_by_its_word(library):
    library.put(os.fsdecode("café.jpg".encode("latin-1")), 3)
    library.index()
    results = search(library.runtime, {"mode": "text", "method": "keywords", "text": "café"})
    assert paths(results)[: results.good] == ["caf\\xe9.jpg"]
    assert import_csv(library, "File,Box\ncafé.jpg,1\n").imported == 1


def test_the_migration_corrects_stored_cells_and_counts_videos(settings, database):
    settings = settings.model_copy(update={"database": database})
    cells = [
        *((1, "Price", "12,000", None), (2, "Price", "1,250.5", None), (1, "Count", "12.000", None)),
        *((1, "Date", "1888-05-17", date(1888, 5, 17)), (2, "Date", "673", date(673, 1, 1))),
        *((1, "Title", "Зимний вечер".encode("cp1251").decode("cp1252"), None), (2, "Title", "Crème brûlée", None)),
    ]
    with open_old_catalog(settings, "0004") as (catalog, old), catalog.write() as db:
        tables = old.tables
        db.execute(tables["collections"].insert().values(id=7, name="old", methods=[]))
        root = {"id": 1, "collection": 7, "kind": "folder", "path": b"/photos", "exclude": [], "online": True}
        db.execute(tables["roots"].insert().values(root))
        files = [{"root": 1, "path": path, "size": 1, "stamp": ""} for path in (b"a.MOV", b"b.pdf", b"c.txt")]
        db.execute(tables["files"].insert(), files)
        for row, dated in ((1, datetime(1888, 5, 17)), (2, datetime(673, 1, 1))):
            db.execute(tables["pictures"].insert().values(row=row, id=str(row), width=1, height=1, dated=dated))
        for row, field, text, day in cells:
            values = {"picture": row, "source": "import", "field": field, "text": text, "earliest": day, "latest": day}
            db.execute(tables["annotations"].insert().values(values))
        db.execute(tables["annotations"].insert().values(picture=1, source="caller:7", field="size", text="1,000"))

    with closing(Catalog(settings)) as catalog, catalog.read() as db:
        query = select(*schema.annotations.c["text", "number", "earliest"]).order_by(schema.annotations.c.id)
        assert db.execute(query).all() == [
            *(("12,000", 12_000, None), ("1,250.5", 1250.5, None), ("12.000", None, None)),
            *(("1888-05-17", None, date(1888, 5, 17)), ("673", None, None)),
            *(("Зимний вечер", None, None), ("Crème brûlée", None, None), ("1,000", 1000, None)),
        ]
        assert db.scalars(select(schema.picture_metadata.c.picture).filter_by(source="import")).all() == [1]
        assert db.scalars(select(schema.files.c.unsupported).order_by("path")).all() == ["video", "pdf", None]
