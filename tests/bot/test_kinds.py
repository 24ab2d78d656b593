import pytest
from PIL import Image, ImageDraw, ImageOps
from skimage import data

from inkling_bot.kinds import named, recognised
from tests.bot.figures import jpeg, landscape, photographed
from tests.support import doodle, encoded, painting


def strokes(colour):
    image = Image.new("RGBA", (600, 400))
    ImageDraw.Draw(image).line((50, 350, 300, 60, 550, 350, 50, 350), colour, 8)
    return image


@pytest.mark.parametrize(
    "file",
    [
        encoded(doodle()),
        jpeg(doodle(), 60),
        jpeg(ImageOps.invert(doodle())),
        encoded(strokes("black")),
        encoded(strokes("blue")),
        *(photographed(doodle(), seed) for seed in range(4)),
    ],
    ids=len,
)
def test_lines_on_any_paper_are_a_drawing(file):
    assert recognised(file) == "drawing"


@pytest.mark.parametrize(
    "file",
    [encoded(painting()), encoded(landscape()), jpeg(landscape()), jpeg(Image.new("RGB", (9, 9), "teal"))],
    ids=len,
)
def test_flat_colours_are_a_painting(file):
    assert recognised(file) == "painting"


@pytest.mark.parametrize(
    "name", ["astronaut", "chelsea", "coffee", "rocket", "coins", "brick", "camera", "hubble_deep_field"]
)
def test_photos_are_photos(name):
    assert recognised(jpeg(Image.fromarray(getattr(data, name)()))) == "photo"


@pytest.mark.parametrize("file", [b"", b"junk", jpeg(doodle())[:700], encoded(Image.new("1", (6000, 6000)))], ids=len)
def test_what_cannot_be_read_is_left_to_the_search(file):
    assert recognised(file) == "photo"


@pytest.mark.parametrize(
    ("caption", "kind", "rest"),
    [
        ("Sketch", "drawing", ""),
        ("a drawing of a cat, 2019", "drawing", "a cat, 2019"),
        ("it's a photo, but darker", "photo", "but darker"),
        ("these colours", "painting", ""),
        ("colour sketch: the beach", "painting", "the beach"),
        ("something like this, but at night", None, "at night"),
        ("like this", None, ""),
        ("drawing room", None, "drawing room"),
        ("this summer", None, "this summer"),
    ],
)
def test_a_caption_may_name_the_kind(caption, kind, rest):
    assert named(caption, caption=True) == (kind, rest)


def test_a_message_names_a_kind_only_outright():
    assert named("as a painting", caption=False)[0] == "painting"
    assert [named(text, caption=False)[0] for text in ("painting", "it's a painting of a horse")] == [None, None]
