"""Text that is blurred in the shared copy of a picture, after both copies were indexed."""

import pytest
from PIL import ImageDraw, ImageFilter, ImageFont

from inkling.library import GetPicture
from inkling_indexer import facts
from inkling_runtime.catalog.queries import find_picture
from inkling_runtime.rights import Principal, act_as
from tests.indexer.album import jpeg, scene

pytestmark = pytest.mark.usefixtures("few_modes")

WIDTH, HEIGHT = 2000, 1500
TEXT, TEXT_PIXELS = "AB 123 CDE", (806, 716, 984, 752)


@pytest.fixture
def image(album):
    """A picture with a sign, indexed in two collections. Its text is stored as OCR would store it."""
    image = scene(0, (WIDTH, HEIGHT))
    draw = ImageDraw.Draw(image)
    draw.rectangle((780, 690, 1020, 780), fill="white")
    draw.text((810, 715), TEXT, font=ImageFont.load_default(30), fill="black")
    for name in ("private", "shared"):
        album.index(album.put(f"{name}/a.jpg", jpeg(image)).parent, collection=name)
    box = tuple(value / side for value, side in zip(TEXT_PIXELS, (WIDTH, HEIGHT) * 2, strict=True))
    picture = album.ids("shared")["a.jpg"]
    with act_as(Principal()), album.catalog.change() as change:
        facts.replace_words(change.db, find_picture(change.db, picture), "ocr", [(TEXT, box)])
    return image


def replace_shared_copy(album, content):
    album.index(album.put("shared/a.jpg", content).parent, collection="shared")
    return album.ask(GetPicture(picture=album.ids("shared")["a.jpg"]))


def test_blurred_text_makes_a_new_picture_without_that_text(album, image):
    image.paste(image.crop(TEXT_PIXELS).filter(ImageFilter.GaussianBlur(5)), TEXT_PIXELS)
    detail = replace_shared_copy(album, jpeg(image))
    assert detail.id != album.ids("private")["a.jpg"]
    assert detail.annotations == []


def test_a_picture_with_text_keeps_its_id_when_it_is_saved_again(album, image):
    assert replace_shared_copy(album, jpeg(image, quality=60)).id == album.ids("private")["a.jpg"]
