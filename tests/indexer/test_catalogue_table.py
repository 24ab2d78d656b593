import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inkling.date_fields import is_creation_date_field, is_date_field
from inkling.errors import Invalid
from inkling_indexer.spreadsheet.matching import File, Files
from inkling_indexer.spreadsheet.table import read_table

NAMES = ["File", "Title, short"]
ROWS = [["a.jpg", 'Café; "€5"'], ["b.jpg", "two\nlines, three, four"]]


def saved(rows=(NAMES, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def cells(table):
    return [row.cells for row in table.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_separators_and_encodings_make_no_difference(separator, encoding):
    table = read_table(saved(delimiter=separator).encode(encoding), " file")
    assert (table.names, cells(table)) == (NAMES, ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "sep=~\r\n" + saved(delimiter="~"),
        "Prints, drawings, and maps\n\nFile\n" + saved(delimiter=";"),
        saved([["Prints", "", ""], [], *(["", *row, "", ""] for row in (NAMES, *ROWS)), ["", "", ""]]),
        saved([NAMES, ROWS[0], NAMES, ROWS[1]]),
        saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
    ],
    ids=["declared", "titles", "margins", "header again", "old Mac"],
)
def test_what_surrounds_the_table_is_left_out(text):
    table = read_table(text.encode(), "File")
    assert (table.names, cells(table)) == (NAMES, ROWS)


def test_every_cell_gets_a_column_of_its_own():
    table = read_table(b'File,Tag,tag,\na,"1\n1"\n\nb,1,2,3,4\n', "File")
    assert table.names == ["File", "Tag", "tag (2)", "Column 4", "Column 5"]
    assert cells(table) == [["a", "1\n1", "", "", ""], ["b", "1", "2", "3", "4"]]
    assert ([row.line for row in table.rows], table.overlong) == ([2, 5], [5])


@given(st.lists(st.text(',;\t|"\n aé', max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_cell_comes_back(texts, separator):
    rows = [[f"{number}.jpg", text] for number, text in enumerate(texts)]
    table = read_table(saved([["File", "Text"], *rows], delimiter=separator).encode(), "File")
    assert cells(table) == [[name, text.strip()] for name, text in rows]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "save it as CSV"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", "not text"),
        (b"", "empty"),
        (b"File\na.jpg\n", "only one column"),
        (b"Prints\nName;Title\na;b\n", "no column 'File'; line 2 has: Name, Title"),
        (b'File,Title\na,b\nc,"open\nd,e\n', "line 3: a quotation mark"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read_table(data, "File")


def test_numbers_are_dates_only_under_a_header_that_says_so():
    text = "File,Width,Number,Created by,ScanDate,Made,Year\na,1650,1920-34,Rubens,2020-01-31,c. 1650,1650\n"
    table = read_table(text.encode(), "File")
    names = [name for name, cell in zip(table.names, table.rows[0].cells, strict=True) if is_date_field(name, [cell])]
    assert names == ["ScanDate", "Made", "Year"]
    assert list(filter(is_creation_date_field, names)) == ["Made", "Year"]


PATHS = [
    "box1/001.jpg",
    "box2/001.jpg",
    "box2/Cafe\u0301 1.JPG",
    "top.jpg",
    "box1/top.png",
    "a.jpg",
    "A.jpg",
    "19.2.jpg",
]
LIBRARY = Files([*(File("/mnt/scans", path, frozenset()) for path in PATHS), File("/mnt/b", "a.jpg", frozenset())])


@pytest.mark.parametrize(
    ("cell", "found"),
    [
        ("box1/001.jpg", ["box1/001.jpg"]),
        (".\\BOX2\\001.JPG", ["box2/001.jpg"]),
        ("box1/001", ["box1/001.jpg"]),
        ("/mnt/scans/box1/001.jpg", ["box1/001.jpg"]),
        ('"D:\\Archive\\box1\\001.jpg"', ["box1/001.jpg"]),
        ("file:///mnt/scans/box2/Caf%C3%A9%201.JPG", ["box2/Cafe\u0301 1.JPG"]),
        ("café\u00a0 1", ["box2/Cafe\u0301 1.JPG"]),
        ("19.2", ["19.2.jpg"]),
        ("A.jpg", ["A.jpg"]),
        ("a.jpg", ["a.jpg", "a.jpg"]),
        ("/mnt/b/a.jpg", ["a.jpg"]),
        ("001.jpg", ["box1/001.jpg", "box2/001.jpg"]),
        ("top", ["top.jpg", "box1/top.png"]),
        *((cell, []) for cell in ("box3/001.jpg", "box2/top.jpg", "/mnt/scans/box3/top.jpg", "1", "19.3", "/")),
        ("box1/001.tif", []),
    ],
)
def test_a_cell_names_a_path_a_file_name_or_a_stem(cell, found):
    assert [file.path for file in LIBRARY.named(cell).files] == found
