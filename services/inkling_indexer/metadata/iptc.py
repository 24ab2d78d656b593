"""The fields of IPTC's Information Interchange Model, and the Photoshop resources that carry it."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator

from inkling.text_decoding import MAC_TEXT_ENCODINGS, detect_encoding
from inkling_indexer.metadata import values
from inkling_indexer.metadata.record import MAX_KEYWORDS, Metadata, first
from inkling_indexer.metadata.timestamps import parse_timestamp

# Record and dataset numbers, from the IIM specification.
_CHARACTER_SET = (1, 90)
_OBJECT_NAME = (2, 5)
_KEYWORDS = (2, 25)
_DATE_CREATED = (2, 55)
_TIME_CREATED = (2, 60)
_HEADLINE = (2, 105)
_CAPTION = (2, 120)
_TEXT_DATASETS = (_OBJECT_NAME, _KEYWORDS, _HEADLINE, _CAPTION)
_UTF_8 = b"\x1b%G"
# The ISO 2022 escape sequences that designate the upper half of an ISO 8859 character set.
_ISO_8859_ESCAPE = re.compile(rb"\x1b[-./]([BFGHLM])")
_ISO_8859_PARTS = {b"B": 2, b"L": 5, b"G": 6, b"F": 7, b"H": 8, b"M": 9}
_DATASET_MARK = 0x1C
_LONG_LENGTH = 0x8000
_IPTC_RESOURCE = b"\x04\x04"


def in_photoshop_resources(resources: bytes) -> Iterator[bytes]:
    at = 0
    while (at := resources.find(b"8BIM", at)) >= 0 and at + 12 <= len(resources):
        length_at = at + 6 + (resources[at + 6] + 2) // 2 * 2  # Behind a name of counted, even length.
        end = length_at + 4 + int.from_bytes(resources[length_at : length_at + 4])
        if resources[at + 4 : at + 6] == _IPTC_RESOURCE:
            yield resources[length_at + 4 : end]
        at = end


def parse(block: bytes) -> Metadata:
    datasets = _datasets(block)
    text_values = [data.rstrip(b"\0") for key in _TEXT_DATASETS for data in datasets[key][:MAX_KEYWORDS]]
    # Several programs may have written to one block. Its legacy values are examined together, since one keyword is
    # too short to reveal its encoding. A declaration of UTF-8 may be stale.
    declaration = b"".join(datasets[_CHARACTER_SET])
    undeclared = (data for data in text_values if not (_UTF_8 in declaration and _is_utf_8_prefix(data)))
    legacy_values = dict.fromkeys(data for data in undeclared if detect_encoding(data) not in ("ascii", "utf-8"))
    if escape := _ISO_8859_ESCAPE.search(declaration):
        legacy_encoding = f"iso8859-{_ISO_8859_PARTS[escape[1]]}"
    else:
        legacy_encoding = detect_encoding(b"\n".join(legacy_values), MAC_TEXT_ENCODINGS)

    def texts(key: tuple[int, int]) -> list[str]:
        stripped = (data.rstrip(b"\0") for data in datasets[key][:MAX_KEYWORDS])
        # Writers cut a value at its byte limit, in the middle of a character if necessary.
        return [data.decode(legacy_encoding if data in legacy_values else "utf-8", "ignore") for data in stripped]

    day, time = first(texts(_DATE_CREATED)) or "", first(texts(_TIME_CREATED)) or ""
    return Metadata(
        title=first(map(values.title, texts(_OBJECT_NAME) + texts(_HEADLINE))),
        caption=first(map(values.caption, texts(_CAPTION))),
        keywords=values.keywords(texts(_KEYWORDS)),
    ).with_timestamp(parse_timestamp(f"{day} {time}") or parse_timestamp(day) if day else None)


def _is_utf_8_prefix(data: bytes) -> bool:
    """Whether `data` is valid UTF-8, apart from an incomplete last character."""
    return "\ufffd" not in codecs.getincrementaldecoder("utf-8")("replace").decode(data)


def _datasets(block: bytes) -> defaultdict[tuple[int, int], list[bytes]]:
    datasets = defaultdict(list)
    at = 0
    while at + 5 <= len(block) and block[at] == _DATASET_MARK:
        start, length = at + 5, int.from_bytes(block[at + 3 : at + 5])
        if length & _LONG_LENGTH:  # Then the field gives the length of the length.
            start += length - _LONG_LENGTH
            length = int.from_bytes(block[at + 5 : start])
        datasets[block[at + 1], block[at + 2]].append(block[start : start + length])
        at = start + length
    return datasets
