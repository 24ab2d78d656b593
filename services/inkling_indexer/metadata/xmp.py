"""The fields of XMP, embedded or in a sidecar."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from inkling.text_decoding import decode_text
from inkling_indexer.metadata import values
from inkling_indexer.metadata.record import Metadata, first
from inkling_indexer.metadata.sidecars import split_extension
from inkling_indexer.metadata.timestamps import parse_timestamp, select_timestamp

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_KEYWORD_TREE = "{http://www.metadataworkinggroup.com/schemas/keywords/}"
# A file may use any prefix, so properties are matched by namespace. Writers disagree on the final slash.
_PREFIXES = {
    "http://purl.org/dc/elements/1.1": "dc",
    "http://ns.adobe.com/xap/1.0": "xmp",
    "http://ns.adobe.com/photoshop/1.0": "photoshop",
    "http://ns.adobe.com/exif/1.0": "exif",
    "http://ns.adobe.com/tiff/1.0": "tiff",
    "http://ns.adobe.com/pdf/1.3": "pdf",
    "http://ns.adobe.com/lightroom/1.0": "lr",
    "http://www.digikam.org/ns/1.0": "digiKam",
    "http://ns.microsoft.com/photo/1.0": "MicrosoftPhoto",
    "http://ns.iview-multimedia.com/mediapro/1.0": "mediapro",
    "http://ns.acdsee.com/iptc/1.0": "acdsee",
    "http://ns.adobe.com/xap/1.0/mm": "xmpMM",
    "http://ns.adobe.com/camera-raw-settings/1.0": "crs",
}
# The properties that list keywords, each with what separates the levels of a hierarchy.
_KEYWORD_LISTS = {
    "dc:subject": "|",
    "lr:hierarchicalSubject": "|",
    "digiKam:TagsList": "/",
    "MicrosoftPhoto:LastKeywordXMP": "/",
    "MicrosoftPhoto:LastKeywordIPTC": "/",
    "mediapro:CatalogSets": "|",
    "acdsee:keywords": "|",
}
_MAX_LEVELS = 32
# Writers copy EXIF strings in with their control characters, raw or escaped, and XML allows neither.
_CONTROL = re.compile(
    r"[\0-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*(?:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2\d|3[01]));", re.I
)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_COORDINATE = re.compile(
    r"""([NSEW]?) ?([-+]?[\d.]+)(?:(?:,| ?deg|°) ?([\d.]+)(?:[,'] ?([\d.]+))?)?['"°]{0,2} ?([NSEW]?)[a-z]*""", re.I
)
_HEMISPHERE = re.compile(r"[-+]|(?<![a-z])[NSEW]", re.I)
_RATIONAL = re.compile(r"(\d{1,12})/([1-9]\d{0,11})(?:,? +(?=\d))?")
# Not TIFF: RAW files are declared with its media type too.
_EXTENSIONS_BY_MEDIA_TYPE = {"image/jpeg": ".jpg", "image/png": ".png", "image/heic": ".heic", "image/webp": ".webp"}


@dataclass(frozen=True)
class Packet:
    metadata: Metadata
    target_extension: str | None = None
    """The extension of the file that a sidecar declares it was written for, such as ".nef"."""
    source_extension: str | None = None
    """That of the file which was open when the sidecar was written. It may have been converted since."""
    target_size: tuple[float, float] | None = None
    """The stored width and height of the file that it describes."""


def parse(packet: bytes) -> Packet:
    root = _tree(packet)
    properties = _properties(root)

    def texts(*names: str) -> list[str]:
        return [text for name in names for text in properties[name]]

    def get_text(*names: str) -> str:
        return next(filter(None, map(str.strip, texts(*names))), "")

    latitude, longitude = values.position(
        _parse_coordinate(get_text("exif:GPSLatitude"), get_text("exif:GPSLatitudeRef")),
        _parse_coordinate(get_text("exif:GPSLongitude"), get_text("exif:GPSLongitudeRef")),
    )
    position_texts = texts("exif:GPSLatitude", "exif:GPSLatitudeRef", "exif:GPSLongitude", "exif:GPSLongitudeRef")
    listed = [word for name, separator in _KEYWORD_LISTS.items() for word in values.keywords(texts(name), separator)]
    # This one is a single string. It repeats dc:subject where both exist, and splitting it would break "Smith, John".
    listed = listed or list(values.keywords(re.split("[,;]", ";".join(texts("pdf:Keywords")))))
    nested = [path for tree in root.iter(f"{_KEYWORD_TREE}Hierarchy") for path in _keyword_paths(tree, ())]
    for categories in texts("acdsee:categories"):
        nested += _list_category_paths(_tree(categories.encode()), ())
    fields = Metadata(
        title=first(map(values.title, texts("dc:title", "photoshop:Headline", "acdsee:caption"))),
        caption=first(map(values.caption, texts("dc:description", "tiff:ImageDescription", "acdsee:notes"))),
        keywords=(*listed, *values.keywords(nested)),
        rating=first(values.rating(values.number(text)) for text in texts("xmp:Rating", "acdsee:rating")),
        latitude=latitude,
        longitude=longitude,
        is_position_void=values.is_void_status(get_text("exif:GPSStatus")),
        is_position_unsigned=not _HEMISPHERE.search(" ".join(position_texts)),
        camera=values.camera(get_text("tiff:Make"), get_text("tiff:Model")),
        orientation=values.parse_orientation(values.number(get_text("tiff:Orientation"))),
    )
    captured = select_timestamp(map(parse_timestamp, texts("exif:DateTimeOriginal", "photoshop:DateCreated")))
    digitized = select_timestamp(map(parse_timestamp, texts("xmp:CreateDate", "exif:DateTimeDigitized")))
    target_extension = get_text("photoshop:SidecarForExtension").lstrip(".").lower()
    source_name = get_text("crs:RawFileName", "xmpMM:DerivedFrom", "xmpMM:PreservedFileName")
    width = values.number(get_text("tiff:ImageWidth", "exif:PixelXDimension"))
    height = values.number(get_text("tiff:ImageLength", "exif:PixelYDimension"))
    return Packet(
        fields.with_timestamp(captured or digitized, is_fallback=not captured),
        target_extension=f".{target_extension}" if target_extension else None,
        source_extension=split_extension(source_name)[1] or _EXTENSIONS_BY_MEDIA_TYPE.get(get_text("dc:format")),
        target_size=(width, height) if width and height else None,
    )


def _tree(packet: bytes) -> Element:
    """As much of the document as comes before its first error."""
    # XMP may be UTF-16 or UTF-32 without a mark. Like JSON it starts with ASCII, so the same rule tells which.
    encoding = json.detect_encoding(packet)
    text = decode_text(packet) if encoding == "utf-8" else packet.decode(encoding, "replace")
    text = _BARE_AMPERSAND.sub("&amp;", _CONTROL.sub("", text))
    root = None
    with suppress(ParseError, DefusedXmlException):
        for _, element in iterparse(io.StringIO(text[max(text.find("<"), 0) :]), events=("start",)):
            root = element if root is None else root
    return Element("empty") if root is None else root


def _properties(root: Element) -> defaultdict[str, list[str]]:
    """Only the picture's own: the descriptions nested deeper are of faces, or of documents placed in this one."""
    properties = defaultdict(list)
    for graph in root.iter(f"{_RDF}RDF"):
        for description in graph:
            for tag, text in description.attrib.items():
                properties[_short_name(tag)].append(text)
            for element in description:
                properties[_short_name(element.tag)].extend(_items(element))
    return properties


def _short_name(tag: str) -> str:
    namespace, _, name = tag.removeprefix("{").rpartition("}")
    return f"{_PREFIXES.get(namespace.rstrip('/'))}:{name}"


def _items(element: Element) -> list[str]:
    """A simple value, or those of a list, with the default language first."""
    items = element.findall(f"*/{_RDF}li") or [element]
    return [item.text or "" for item in sorted(items, key=lambda item: item.get(_LANGUAGE) != "x-default")]


def _keyword_paths(level: Element, above: tuple[str, ...]) -> Iterator[str]:
    """The leaves of the Metadata Working Group's tree of keywords."""
    for item in level.iterfind(f"*/{_RDF}li"):
        node = first([item.find(f"{_RDF}Description"), item])
        assert node is not None
        path = (*above, node.get(f"{_KEYWORD_TREE}Keyword") or node.findtext(f"{_KEYWORD_TREE}Keyword", ""))
        children = node.find(f"{_KEYWORD_TREE}Children")
        below = [] if children is None or len(path) >= _MAX_LEVELS else list(_keyword_paths(children, path))
        yield from below or ["|".join(path)]


def _list_category_paths(parent: Element, ancestors: tuple[str, ...]) -> Iterator[str]:
    """The leaves of ACDSee's category tree, which is an XML document inside an XMP string."""
    for category in parent.iterfind("Category") if len(ancestors) < _MAX_LEVELS else ():
        path = (*ancestors, category.text or "")
        yield from list(_list_category_paths(category, path)) or ["|".join(path)]


def _parse_coordinate(text: str, reference: str) -> float | None:
    """XMP specifies "48,51.5N" or "48,51,30N". Some programs write signed decimal degrees instead.

    Apple Photos writes unsigned degrees, with the hemisphere in a separate property: `reference`.
    """
    # Converters may leave EXIF's rationals, "48/1 51/1 30/1".
    text = _RATIONAL.sub(lambda rational: f"{int(rational[1]) / int(rational[2]):.9f},", text)
    text = re.sub(r",(?!\s?\d)", "", text)
    if not (match := _COORDINATE.fullmatch(text)):
        return None
    parts = [values.number(part) for part in match.group(2, 3, 4) if part]
    return None if None in parts else values.degrees([part or 0.0 for part in parts], match[1] or match[5] or reference)
