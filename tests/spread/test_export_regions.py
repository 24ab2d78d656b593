import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from inkling import keyword_files
from inkling.keywords import Keyword, TaggedFile, TaggedFiles

STORED_SIZE = (40, 20)
STORED_BOX = (4, 2, 16, 10)


def build_file(**fields):
    defaults = {"root": "/", "path": "a.jpg", "name": "a.jpg", "keywords": [], "width": 40, "height": 20}
    return TaggedFile(**defaults | fields)


def build_keyword(text, box=None):
    return Keyword(text=text, source="user", weight=1, box=box)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_are_written_in_the_stored_frame(orientation):
    stored = Image.new("L", STORED_SIZE)
    stored.paste(255, STORED_BOX)
    stored.getexif()[Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(stored)
    box = tuple(np.divide(upright.getbbox(), upright.size * 2).tolist())
    regions = {"keywords": [build_keyword("kite", box)], "people": [build_keyword("Name", box)]}
    file = build_file(width=upright.width, height=upright.height, orientation=orientation, **regions)

    packet = ElementTree.fromstring(keyword_files.sidecar(file))
    assert list(packet.find(".//{*}AppliedToDimensions").attrib.values()) == ["40", "20", "pixel"]
    areas = [[float(value) for value in list(area.attrib.values())[:4]] for area in packet.iterfind(".//{*}Area")]
    assert areas == [[0.25, 0.3, 0.3, 0.4]] * 2
    assert [region.findtext("{*}Type") for region in packet.iterfind(".//{*}RegionList//{*}li")] == [None, "Face"]


def test_notes_and_names_are_exported():
    file = build_file(note="=first\nsecond", people=[build_keyword("Doe, J."), build_keyword("@x")])
    packet = ElementTree.fromstring(keyword_files.sidecar(file))
    assert packet.findtext(".//{*}UserComment//{*}li") == "=first\nsecond"
    assert [item.text for item in packet.iterfind(".//{*}PersonInImage//{*}li")] == ["Doe, J.", "@x"]

    class OnePage:
        def ask(self, request):
            return TaggedFiles(files=[file], folders=[], next=None)

    text = "".join(keyword_files.table(OnePage(), ["default"])).removeprefix("\ufeff")
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["note"], row["people"]) == ("'=first\nsecond", "Doe, J.; '@x")
