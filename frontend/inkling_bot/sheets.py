"""A page of hits as one numbered picture: a single message, which stays within every platform's rate limit."""

import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from inkling.library import location
from inkling.search import Hit
from inkling_bot.messages import File, Sheet

COLUMNS = 3
PICTURES = 9
TILE = 416, 336
"""Three abreast stay within the 1,280 px to which Telegram shrinks a photo."""
GAP = 8
BADGE = 60
"""Legible when a phone shows the sheet at a quarter of its size."""
GROUND, GOOD, OTHER = "#202124", "#ffd54a", "#e8eaed"


def contact_sheet(hits: Sequence[Hit], thumbnails: Sequence[bytes | None], good: int, view: int) -> Sheet:
    """The first `good` numbers are yellow. A picture without a thumbnail leaves its tile empty."""
    columns = min(len(hits), COLUMNS)
    across, down = TILE[0] + GAP, TILE[1] + GAP
    sheet = Image.new("RGB", (columns * across + GAP, math.ceil(len(hits) / columns) * down + GAP), GROUND)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(0.8 * BADGE)
    for place, (hit, thumbnail) in enumerate(zip(hits, thumbnails, strict=True)):
        x, y = GAP + place % columns * across, GAP + place // columns * down
        if thumbnail:
            picture = _framed(thumbnail, hit)
            x, y = x + (TILE[0] - picture.width) // 2, y + (TILE[1] - picture.height) // 2
            sheet.paste(picture, (x, y))
        draw.rectangle((x, y, x + BADGE, y + BADGE), GOOD if place < good else OTHER, GROUND, 2)
        draw.text((x + BADGE / 2, y + BADGE / 2), str(place + 1), GROUND, font, "mm", stroke_width=1)
    jpeg = io.BytesIO()
    sheet.save(jpeg, "JPEG", quality=85)
    file = File("results.jpg", "image/jpeg", jpeg.getvalue())
    return Sheet(file, *sheet.size, view, [location(hit.root, hit.path) for hit in hits])


def _framed(thumbnail: bytes, hit: Hit) -> Image.Image:
    picture = Image.open(io.BytesIO(thumbnail)).convert("RGB")
    scale = min(TILE[0] / picture.width, TILE[1] / picture.height)
    width, height = (max(round(side * scale), 1) for side in picture.size)
    picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    for x0, y0, x1, y1 in hit.boxes:
        ImageDraw.Draw(picture).rectangle((x0 * width, y0 * height, x1 * width, y1 * height), outline=GOOD, width=4)
    return picture
