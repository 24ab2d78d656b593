"""From a stage's text, pictures and box to the clue that mode services get."""

import hashlib
import io
import unicodedata
from collections.abc import Sequence

import numpy as np
from PIL import Image
from sqlalchemy import Connection, select

from inkling import limits
from inkling.errors import Invalid, NotFound, TooLarge
from inkling.indexing import GetPreview
from inkling.search import Box, Example, ImageRef, Stage
from inkling_runtime import rights
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import find_picture
from inkling_runtime.catalog.schema import sessions, thumbnails, uploads
from inkling_runtime.modes.messages import Clue
from inkling_runtime.modes.query import Pixels, cut
from inkling_runtime.service import Resources

SIDE = 1024
EXAMPLE_SIDE = 448
"""Twice what the encoder sees."""


def identity(image: ImageRef) -> str:
    """The same for a picture that is sent, and for the upload that a session made of it."""
    if image.data is not None:
        return hashlib.sha256(image.data).hexdigest()[:32]
    return image.upload or f"id:{image.id}"


def digest(stage: Stage, earlier: Sequence[Stage] = ()) -> str:
    images = [identity(image) if (image := getattr(stage, name)) else None for name in Stage.IMAGES]
    examples = [(identity(each.image), each.box, each.weight, each.aspect) for each in stage.examples]
    before = [(each.mode, digest(each), each.weight > 0) for each in earlier]
    return hashlib.sha256(ascii((_words(stage), images, stage.box, examples, before)).encode()).hexdigest()


def clue(resources: Resources, stage: Stage, earlier: Sequence[Stage] = (), *, sharp_crops: bool = False) -> Clue:
    catalog = resources.catalog
    with catalog.read() as db:
        examples = [(_example(catalog, db, each), each.weight, each.aspect) for each in stage.examples if each.weight]
    if stage.examples and not (examples or stage.image or stage.base):
        raise Invalid("every example has the weight 0: like or dislike at least one")
    made = _plain(catalog, stage)
    made.digest, made.examples = digest(stage, earlier), examples
    made.earlier = [(each.mode, _small(clue(resources, each)), each.weight > 0) for each in earlier]
    if sharp_crops and made.picture and stage.image and stage.box:
        made.crop = _sharp_crop(resources, stage.image.id or "", stage.box)
    return made


def _plain(catalog: Catalog, stage: Stage) -> Clue:
    made = Clue(digest="", text=_words(stage), box=stage.box)
    if stage.image and stage.image.id and not stage.base:
        with catalog.read() as db:
            made.picture = find_picture(db, stage.image.id, even_deleted=True)
        return made
    image, base, erase = (
        _pixels(catalog, ref, name) if (ref := getattr(stage, name)) else None for name in Stage.IMAGES
    )
    made.image, made.base = (image, None) if base is None else _aligned(image, base, erase)
    return made


def _example(catalog: Catalog, db: Connection, example: Example) -> Clue:
    if example.image.id:
        return Clue(digest="", picture=find_picture(db, example.image.id, even_deleted=True), box=example.box)
    return _small(_plain(catalog, Stage(mode="example", image=example.image, box=example.box)))


def _small(made: Clue) -> Clue:
    """Cut to its box and shrunk, since a message may hold many of these."""
    if made.image is not None:
        for name in ("image", "base"):
            if (pixels := getattr(made, name)) is not None:
                setattr(made, name, _shrunk(cut(pixels, made.box) if made.box else pixels, EXAMPLE_SIDE))
        made.box = None
    return made


def _shrunk(pixels: Pixels, side: int) -> Pixels:
    picture = Image.fromarray(pixels)
    picture.thumbnail((side, side))
    return np.array(picture)


def _sharp_crop(resources: Resources, picture: str, box: Box) -> Pixels | None:
    try:
        preview = resources.bus.ask(GetPreview(picture=picture, side=limits.PICTURE_SIDE))
    except NotFound:  # a saved search may outlive its picture, whose thumbnail stays
        return None
    return _shrunk(cut(_decoded(preview.data, "image", limits.PICTURE_SIDE), box), SIDE)


def as_png(catalog: Catalog, image: ImageRef, field: str) -> bytes:
    """A query's picture as a session keeps it: exactly the pixels that were searched for, and no metadata."""
    if image.upload:
        return stored_upload(catalog, image.upload)
    file = io.BytesIO()
    Image.fromarray(_pixels(catalog, image, field)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def stored_upload(catalog: Catalog, name: str) -> bytes:
    with catalog.read() as db:
        return db.execute(select(uploads.c.png).filter_by(session=_holder(db, name), digest=name)).scalar_one()


def check_rights(catalog: Catalog, stage: Stage) -> None:
    """A cached stage is found without its pictures being read, which would have refused those of others."""
    if rights.allowed() is not None:
        with catalog.read() as db:
            for image in stage.images():
                if image.id:
                    find_picture(db, image.id, even_deleted=True)
                elif image.upload:
                    _holder(db, image.upload)


def _holder(db: Connection, upload: str) -> str:
    holders = select(sessions.c.id, sessions.c.collection).join(uploads).where(uploads.c.digest == upload)
    for session, collections in db.execute(holders).all():
        if all(map(rights.may_use, collections)):
            return session
    raise NotFound(f"no session holds the upload {upload!r}")


def _words(stage: Stage) -> str | None:
    return " ".join(unicodedata.normalize("NFC", stage.text or "").split()) or None


def _pixels(catalog: Catalog, image: ImageRef, field: str) -> Pixels:
    if image.id:
        with catalog.read() as db:
            mine = thumbnails.c.picture == find_picture(db, image.id, even_deleted=True)
            data = db.execute(select(thumbnails.c.jpeg).where(mine)).scalar_one()
    else:
        data = stored_upload(catalog, image.upload) if image.upload else image.data
    if len(data) > limits.UPLOAD_BYTES:
        raise TooLarge(f"{field} is too large: {len(data) / 2**20:.0f} MiB, of at most {limits.UPLOAD_BYTES >> 20}")
    return _decoded(data, field, SIDE)


def _decoded(data: bytes, field: str, side: int) -> Pixels:
    from inkling_vision.decode import Undecodable, decode  # a search by words alone does not wait for this

    try:
        return decode(io.BytesIO(data), side=side, alpha=True).pixels
    except Undecodable as error:
        raise Invalid(f"{field} cannot be read as a picture: {error}") from None


def _aligned(image: Pixels | None, base: Pixels, erase: Pixels | None) -> tuple[Pixels, Pixels]:
    """Each layer stands for the whole frame, so all are stretched to the base."""
    height, width = base.shape[:2]

    def fit(layer: Pixels) -> Pixels:
        return np.array(Image.fromarray(layer).resize((width, height), Image.Resampling.BILINEAR))

    if erase is not None:
        base = base.copy()
        base[..., 3] = np.minimum(base[..., 3], 255 - fit(_marks(erase)))
    return np.zeros_like(base) if image is None else fit(image), base


def _marks(mask: Pixels) -> Pixels:
    """What is opaque in a transparent mask; in an opaque one, what differs from its border."""
    if mask[..., 3].min() < 255:
        return mask[..., 3]
    ground = np.median(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]), axis=0)
    return np.where(np.abs(mask - ground).max(axis=2) > 64, 255, 0).astype(np.uint8)
