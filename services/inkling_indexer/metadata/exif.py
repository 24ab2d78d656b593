"""The fields of EXIF."""

from dataclasses import dataclass

from PIL.ExifTags import GPS, IFD, Base

from inkling.text_decoding import decode_text
from inkling_indexer.metadata import values
from inkling_indexer.metadata.directories import Directory
from inkling_indexer.metadata.record import Metadata, first
from inkling_indexer.metadata.timestamps import parse_timestamp


@dataclass(frozen=True)
class Exif:
    main: Directory
    photo: Directory
    gps: Directory
    original_orientation: int | None = None
    """Of a HEIC file, whose plugin resets the tag in `main`."""

    @classmethod
    def starting_at(cls, main: Directory) -> Exif:
        return cls(main, main.child(IFD.Exif), main.child(IFD.GPSInfo))


def parse(exif: Exif) -> Metadata:
    main, photo, gps = exif.main, exif.photo, exif.gps
    make, model = _text(main, Base.Make), _text(main, Base.Model)
    latitude, longitude = values.position(
        values.degrees(gps.numbers(GPS.GPSLatitude), _text(gps, GPS.GPSLatitudeRef)),
        values.degrees(gps.numbers(GPS.GPSLongitude), _text(gps, GPS.GPSLongitudeRef)),
    )
    title = values.title(_windows_text(main, Base.XPTitle))
    descriptions = [
        _text(main, Base.ImageDescription),
        _windows_text(main, Base.XPComment),
        _windows_text(main, Base.XPSubject),
    ]
    fields = Metadata(
        title=title,
        caption=first(values.caption(text) for text in descriptions if not _is_from_software(text, make, model)),
        keywords=values.keywords(_windows_text(main, Base.XPKeywords).split(";")),
        rating=values.rating(first(main.numbers(Base.Rating))),
        latitude=latitude,
        longitude=longitude,
        is_position_void=values.is_void_status(_text(gps, GPS.GPSStatus)),
        camera=values.camera(make, model),
        orientation=values.parse_orientation(exif.original_orientation or first(main.numbers(Base.Orientation))),
    )
    # TIFF/EP, and so some RAW files, keep the date in the main directory.
    utc_offset = _text(photo, Base.OffsetTimeOriginal)
    captured = first(parse_timestamp(_text(each, Base.DateTimeOriginal), utc_offset) for each in (photo, main))
    digitized = parse_timestamp(_text(photo, Base.DateTimeDigitized), _text(photo, Base.OffsetTimeDigitized))
    # DateTime is the time of the last save. It is the capture time only if no editor has saved the file.
    saved = parse_timestamp(_text(main, Base.DateTime)) if model and not main.data(Base.Software) else None
    return fields.with_timestamp(captured or digitized or saved, is_fallback=not captured)


def _is_from_software(description: str, make: str, model: str) -> bool:
    """Cameras repeat their name here, and scientific writers keep the layout of their arrays."""
    names = {make.strip(), model.strip(), f"{make.strip()} {model.strip()}"}
    return description.strip() in names or description.startswith(('{"shape"', "shape=(", "ImageJ=", "<?xml"))


def _text(directory: Directory, tag: int) -> str:
    """Cameras leave rubbish behind the terminator."""
    return decode_text(directory.data(tag).partition(b"\0")[0])


def _windows_text(directory: Directory, tag: int) -> str:
    """Explorer's own tags are little-endian UTF-16, whatever the byte order of the file."""
    return directory.data(tag).decode("utf-16-le", errors="ignore").partition("\0")[0]
