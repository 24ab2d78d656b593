"""A mode: a kind of clue, the methods that judge it, and their blends."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from inkling.search import Outline
from inkling_runtime.modes.descriptor import Descriptor
from inkling_runtime.modes.method import Method
from inkling_runtime.modes.query import Query
from inkling_runtime.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Blend:
    """A weighted sum of methods' standard scores. Its options are those of its methods together."""

    name: str
    summary: str
    weights: dict[str, float]
    """By method: `name` within the mode, or `mode.name`. One that is off, or not installed, is left out.

    Their size matters as well as their ratio, since stages are summed: at weight 1, a blend's score should
    approximate the log odds of a picture being the wanted one.
    """
    knee: float | None = None
    """The blended score beyond which more counts for less, for clues that many pictures fit equally well."""
    ceiling: float | None = None
    """The score, after the knee, beyond which more decides little but the stage's own order."""
    floor: float | None = None
    """For clues that may be misremembered: the share of pictures that fit too badly for the differences among them
    to count in full. A wrong clue then lifts a few pictures, but does not bury the one that the other clues found."""
    plain_only: tuple[str, ...] = ()
    """Methods that are left out when any option is on, since they would work against it."""
    personal: tuple[str, ...] = ()
    """Methods of personal modes. While such a mode is off, it is loaded and asked only if it has annotations."""
    advisers: tuple[str, ...] = ()
    """Methods that help to order the pictures, but have no say in which are good."""
    literal: tuple[str, ...] = ()
    """Methods that match text which people wrote. Their evidence still counts beside `ExclusiveScores`."""
    leaders: int = 300
    """How many pictures the costly methods refine."""


@dataclass(frozen=True, kw_only=True)
class Mode:
    """Register one under the entry-point group `inkling.modes`."""

    summary: str
    inputs: tuple[Literal["text", "image", "base", "examples"], ...]
    methods: tuple[Method[Any], ...]
    default: Blend
    extracts: tuple[Descriptor, ...] = ()
    """The descriptors that this mode's service computes. Any mode may read them."""
    blends: tuple[Blend, ...] = ()
    """More that can be asked for by name. One with a method's name says how that method is run alone."""
    outline: Callable[[Query], list[Outline]] | None = None
    """The parts of a picture that a user can pick as the stage's box, such as its regions or faces."""
    check: Callable[[Settings], str | None] | None = None
    """Fetches what the mode needs besides the encoder, and returns the cause of a failure.

    `inkling doctor` calls it. After a failure, or an extraction that raised `Unavailable`, it is retried with backoff.
    """
    personal: bool = False
    """It recognises people. It is off until it is asked for by name, and is turned on and off as a whole."""
    looks_back: bool = False
    """Its methods read `Query.earlier`."""
    sharp_crops: bool = False
    """A box on an indexed picture is cut from the original, which takes time, instead of from the thumbnail."""

    @property
    def descriptors(self) -> list[Descriptor]:
        """Those that it reads or computes."""
        return [*self.extracts, *(descriptor for method in self.methods for descriptor in method.descriptors)]

    @property
    def needs_encoder(self) -> list[str]:
        """The keys of the descriptors, read or computed, that come from the encoder."""
        return sorted({descriptor.key for descriptor in self.descriptors if descriptor.needs_encoder})
