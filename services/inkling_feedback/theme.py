"""`theme`: the virtual image of the encoder's embeddings. Words that were typed earlier are its first guess."""

from contextlib import suppress

from inkling.errors import Unavailable
from inkling_feedback.aspects import AspectMethod, Curve, Judgement, judgement, parts_of
from inkling_runtime.modes import NoOptions, Query
from inkling_runtime.modes.encoded import EMBEDDING, SPACE
from inkling_vision import virtual
from inkling_vision.encoder import DEFAULT_MODEL_ID

TAKEN_IN = frozenset(("example", "text", "feedback"))
WORDS = 5.0
"""A picture's cosine to fitting words is about 0.1 above the mean, so words alone give it half of a full fit."""

USUAL = Curve(knee=1.2, rejected=-1.6)
AFTER_AN_EXAMPLE = USUAL._replace(gain=3.2)
"""The virtual image has taken the example in and knows better, so it must outweigh that stage's own scores."""
AFTER_OTHER_CLUES = USUAL._replace(gain=0.44, knee=1.0, beyond=0.1)
"""A sketch or a painting is after one picture, which marks on others of its kind cannot tell from those.

Any steeper, and the wanted photo of a Sketchy sketch ranks lower than it did without the marks.
"""


def prepare(query: Query, _options: NoOptions) -> Judgement:
    judged = judgement(query, "theme", lambda marked: virtual.decoded(parts_of(marked, EMBEDDING)))
    modes = {each.mode for each in query.earlier if each.wanted}
    curve = AFTER_OTHER_CLUES if modes - TAKEN_IN else AFTER_AN_EXAMPLE if "example" in modes else USUAL
    words = " ".join(_plain(each.query.text) for each in query.earlier if each.mode == "text" and each.wanted).strip()
    judged = judged._replace(curve=curve)
    with suppress(Unavailable):  # stored embeddings need no model
        if words and (encoder := query.encoder()).model_id == DEFAULT_MODEL_ID:
            return judged._replace(hunch=WORDS * encoder.text(words))
    return judged


def _plain(text: str | None) -> str:
    """Without the words that a minus rules out, which the encoder would take as wanted."""
    return " ".join(word for word in (text or "").split() if not word.startswith("-"))


METHOD = AspectMethod(
    name="theme",
    summary="What the accepted pictures show, and the rejected ones do not.",
    space=SPACE,
    prepare=prepare,
    other_model_note="The library does not use the default model, so feedback uses your marks and not earlier words.",
)
