"""Made-up pictures and stages, for running a mode of which only the inputs are known."""

import io
from collections.abc import Collection, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from inkling.search import ImageRef

Fields = dict[str, Any]
"""Of a `Stage`."""

WORDS = "red", "dog on a beach", '"portrait" -cup', "#3060c0 and 30% white"
BOX = 0.1, 0.05, 0.8, 0.7
_FIGURE = (0.1, 0.9), (0.1, 0.45), (0.5, 0.1), (0.9, 0.45), (0.9, 0.9), (0.6, 0.9), (0.6, 0.6), (0.4, 0.6), (0.4, 0.9)


def photo(name: str = "astronaut.png", side: int = 384) -> Image.Image:
    """One of those that come inside scikit-image. The astronaut has a face, corners and many colours."""
    package = find_spec("skimage")
    assert package and package.origin
    with Image.open(Path(package.origin).parent / "data" / name) as picture:
        picture.thumbnail((side, side))
        return picture.convert("RGB")


def drawing(side: int = 192, fill: str | None = None) -> Image.Image:
    """A house, on a transparent ground."""
    picture = Image.new("RGBA", (side, side))
    ImageDraw.Draw(picture).polygon([(x * side, y * side) for x, y in _FIGURE], fill, "black", width=3)
    return picture


def typical(inputs: Collection[str]) -> Fields:
    """What a mode is mostly given. One that can draw over a `base` gets a drawing."""
    fields: Fields = {"text": WORDS[0]} if "text" in inputs else {}
    if "image" in inputs:
        return fields | {"image": _sent("painting" if "base" in inputs else "photo")}
    return fields | ({"examples": [{"image": _sent("photo")}]} if "examples" in inputs else {})


def varied(inputs: Collection[str], indexed: ImageRef) -> Iterator[Fields]:
    """Each kind of clue that the inputs allow, since each may take another way through a method."""
    if "text" in inputs:
        yield from ({"text": words} for words in WORDS)
    if "image" in inputs:
        yield from ({"image": image} for image in (indexed, _sent("photo"), _sent("sketch"), _sent("painting")))
        yield from ({"image": image, "box": BOX} for image in (indexed, _sent("photo")))
    if "base" in inputs:
        yield {"image": _sent("painting"), "base": indexed, "erase": _sent("sketch")}
    if "examples" in inputs:
        yield {"examples": [{"image": indexed}]}
        yield {"examples": [{"image": indexed, "box": BOX}, {"image": _sent("painting"), "weight": -1}]}


def upload(picture: Image.Image) -> ImageRef:
    picture.save(file := io.BytesIO(), "PNG", compress_level=1)
    return ImageRef(data=file.getvalue())


@cache
def _sent(kind: str) -> ImageRef:
    return upload(photo() if kind == "photo" else drawing(fill="orange" if kind == "painting" else None))
