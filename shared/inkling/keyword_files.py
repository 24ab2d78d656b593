"""Keywords, notes and names as files that other programs read: a CSV table, or an XMP sidecar per file."""

import csv
import io
import re
import time
import zipfile
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from inkling.harmless import harmless_cell, harmless_name
from inkling.keyword_syntax import LEVEL_SEPARATOR, get_keyword_key, get_leaf, join_keyword_list
from inkling.keywords import ExportKeywords, Keyword, TaggedFile
from inkling.library import location
from inkling.messages import Asker
from inkling.orientation import swaps_axes, to_stored_frame

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
}
_RESOURCE = {"rdf:parseType": "Resource"}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def tagged_files(services: Asker, collections: Sequence[str]) -> Iterator[TaggedFile]:
    after: int | None = 0
    while after is not None:
        page = services.ask(ExportKeywords(collection=list(collections), after=after))
        yield from page.files
        after = page.next


def table(services: Asker, collections: Sequence[str]) -> Iterator[str]:
    """The lines of a CSV file that `inkling import --column path` reads."""
    yield "\ufeff" + _line("path", "keywords", "note", "people")  # without the mark, Excel does not read UTF-8
    for file in tagged_files(services, collections):
        keywords, names = join_keyword_list(_list_texts(file.keywords)), join_keyword_list(_list_texts(file.people))
        yield _line(location(file.root, file.path), keywords, file.note, names)


def sidecars(services: Asker, collections: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Each one's relative path, which stays inside any folder that it is joined to, and its content."""
    taken: set[str] = set()
    for file in tagged_files(services, collections):
        yield harmless_name(f"{file.name}.xmp", taken), sidecar(file)


def archive(services: Asker, collections: Sequence[str]) -> Iterator[bytes]:
    """The sidecars as a zip. At some hundred bytes each, they fit in memory."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as files:
        for name, content in sidecars(services, collections):
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.external_attr = 0o644 << 16
            files.writestr(entry, content, zipfile.ZIP_DEFLATED)
    yield packed.getvalue()


def sidecar(file: TaggedFile) -> bytes:
    root = Element("x:xmpmeta", {"xmlns:x": "adobe:ns:meta/"})
    graph = SubElement(root, "rdf:RDF", {f"xmlns:{prefix}": name for prefix, name in _NAMESPACES.items()})
    about = SubElement(graph, "rdf:Description", {"rdf:about": ""})
    keywords = _list_texts(file.keywords)
    lists = {
        "dc:subject": list(dict.fromkeys(map(get_leaf, keywords))),
        "lr:hierarchicalSubject": [keyword for keyword in keywords if LEVEL_SEPARATOR in keyword],
        "Iptc4xmpExt:PersonInImage": _list_texts(file.people),
    }
    for name, items in lists.items():
        if items:
            bag = SubElement(SubElement(about, name), "rdf:Bag")
            for item in items:
                SubElement(bag, "rdf:li").text = item
    if file.note:  # not dc:description, which would replace the picture's own caption
        languages = SubElement(SubElement(about, "exif:UserComment"), "rdf:Alt")
        SubElement(languages, "rdf:li", {"xml:lang": "x-default"}).text = file.note
    _add_regions(about, file)
    indent(root)
    return _NOT_XML.sub("", tostring(root, "unicode")).encode() + b"\n"


def _add_regions(about: Element, file: TaggedFile) -> None:
    """Write boxes as Metadata Working Group regions: a centre and a size in the stored frame, before orientation."""
    boxes = [(keyword.text, keyword.box, None) for keyword in file.keywords if keyword.box]
    faces = [(person.text, person.box, "Face") for person in file.people if person.box]
    if not boxes and not faces:
        return
    if file.orientation != 1:  # for readers that take the orientation from the same packet as the regions
        SubElement(about, "tiff:Orientation").text = str(file.orientation)
    regions = SubElement(about, "mwg-rs:Regions", _RESOURCE)
    width, height = (file.height, file.width) if swaps_axes(file.orientation) else (file.width, file.height)
    size = {"stDim:w": str(width), "stDim:h": str(height), "stDim:unit": "pixel"}
    SubElement(regions, "mwg-rs:AppliedToDimensions", size)
    bag = SubElement(SubElement(regions, "mwg-rs:RegionList"), "rdf:Bag")
    for name, box, region_type in (*boxes, *faces):
        region = SubElement(bag, "rdf:li", _RESOURCE)
        SubElement(region, "mwg-rs:Name").text = name
        if region_type:
            SubElement(region, "mwg-rs:Type").text = region_type
        x0, y0, x1, y1 = to_stored_frame(box, file.orientation)
        area = {"x": (x0 + x1) / 2, "y": (y0 + y1) / 2, "w": x1 - x0, "h": y1 - y0}
        attributes = {f"stArea:{key}": f"{value:.5f}" for key, value in area.items()}
        SubElement(region, "mwg-rs:Area", attributes | {"stArea:unit": "normalized"})


def _list_texts(keywords: Sequence[Keyword]) -> list[str]:
    return list({get_keyword_key(keyword.text): keyword.text for keyword in keywords}.values())


def _line(*cells: str) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(map(harmless_cell, cells))
    return text.getvalue()
