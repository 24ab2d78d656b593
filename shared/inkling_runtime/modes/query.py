"""A stage's clue, as methods see it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from inkling.search import Aspect, Box
from inkling_runtime.modes.descriptor import Descriptor, Memo, Parts, SettingsSource, WorkingCopy
from inkling_runtime.settings import Settings

if TYPE_CHECKING:
    from inkling_vision.encoder import Encoder

Pixels = NDArray[np.uint8]


class Unusable(Exception):
    """A method can make nothing of this query.

    The rest of a blend goes on without it. If no method is left, the user is shown the message.
    """


class Example(NamedTuple):
    query: Query
    weight: float
    """From -10 to 10; negative for an unwanted one."""
    aspect: Aspect | None
    """None for all of them."""


class Earlier(NamedTuple):
    """A stage before this one."""

    mode: str
    query: Query
    wanted: bool
    """False if its weight is negative."""


class Query(Memo):
    """Pictures are upright sRGB, height x width x 4 with straight alpha, and already cut to the stage's box.

    `base` is what `image` is drawn over, at the same size, and transparent where it was rubbed out. A base with
    nothing drawn on it comes with a wholly transparent `image`.
    """

    def __init__(
        self,
        *,
        encoder: Callable[[], Encoder],
        text: str | None = None,
        image: Pixels | Callable[[], Pixels] | None = None,
        base: Pixels | None = None,
        picture: int | None = None,
        stored: Callable[[Descriptor], Parts | None] | None = None,
        examples: Sequence[Example] = (),
        earlier: Sequence[Earlier] = (),
        settings: SettingsSource = None,
    ) -> None:
        super().__init__()
        self._settings = settings
        self.encoder = encoder
        self.text = text
        self.base = base
        self.picture = picture
        """The row of the picture, if it is `indexed`."""
        self.examples = examples
        self.earlier = earlier
        self.box: Box | None = None
        self._whole: Query | None = None  # not itself, or only the garbage collector would free its megabytes
        self._image = image
        self._stored = stored

    @property
    def settings(self) -> Settings | None:
        return self._settings() if callable(self._settings) else self._settings

    @property
    def whole(self) -> Query:
        """The same query, before it was cut to `box`."""
        return self._whole or self

    @property
    def image(self) -> Pixels | None:
        """An indexed picture's thumbnail is only decoded if it is asked for."""
        return self.shared(Query._pixels)

    def _pixels(self) -> Pixels | None:
        return self._image() if callable(self._image) else self._image

    @property
    def indexed(self) -> bool:
        """Whether `image` is a whole indexed picture, with nothing under it."""
        return self._stored is not None

    def stored(self, descriptor: Descriptor) -> Parts | None:
        """What the catalog holds for `image`, if it is `indexed`."""
        return self._stored(descriptor) if self._stored else None

    def working_copy(self, pixels: Pixels) -> WorkingCopy:
        """RGB pixels, ready for a descriptor's `extract`."""
        return WorkingCopy(pixels, self.encoder, urgent=True, settings=self._settings)

    def within(self, box: Box, crop: Pixels | None = None) -> Query:
        """The query for a part of the picture. `crop` is that part, if it has been cut from a sharper copy."""

        def image() -> Pixels:
            assert self.image is not None
            return cut(self.image, box)

        part = Query(
            encoder=self.encoder,
            text=self.text,
            image=image if crop is None else crop,
            base=None if self.base is None else cut(self.base, box),
            examples=self.examples,
            earlier=self.earlier,
            settings=self._settings,
        )
        part.box, part._whole = box, self
        return part


def cut(pixels: Pixels, box: Box) -> Pixels:
    height, width = pixels.shape[:2]
    left, top = int(box[0] * width), int(box[1] * height)
    right, bottom = max(round(box[2] * width), left + 1), max(round(box[3] * height), top + 1)
    return np.ascontiguousarray(pixels[top:bottom, left:right])
