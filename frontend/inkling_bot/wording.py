"""What the bot says and offers. Each part is bounded, so that a whole caption fits Telegram's 1,024 characters."""

from inkling.language import Advice
from inkling.search import Results
from inkling.speech import AUDIO_SECONDS
from inkling_bot.chats import View
from inkling_bot.kinds import MODES
from inkling_bot.messages import Button, shortened

LETTERS = "abcd"
"""The names of the advised choices."""

BLANK = "A new search. What do you remember of the picture?"
HELP = f"""\
Tell me what you remember of a picture, then add clues until it turns up.

Words: the red kite on the beach, summer 2019
A voice message of up to {AUDIO_SECONDS} seconds
A similar photo, a line drawing or a colour painting (a caption may say which)

like 3 · like 3 but darker · not 2 · the top left of 4
only those · everywhere: how widely your last clue looks
more · back · new search
send 2: the original file"""


def sentence(text: str) -> str:
    text = text[:1].upper() + text[1:] if text.partition(" ")[0].isalpha() else text
    return text if text.endswith((".", "?", "!")) else f"{text}."


def heard(text: str) -> str:
    return f"Heard: “{shortened(text, 160)}”"


def caption(view: View, said: str | None, results: Results, advice: Advice, link: str | None) -> str:
    lines = [f"Understood: {shortened(said, 160)}"] if said else []
    if view.clues != [said]:
        lines.append(f"So far: {shortened(' + '.join(view.clues)[::-1], 140)[::-1]}")  # its end matters most
    lines.append(_verdict(view, results))
    if results.notes:
        lines.append(shortened(sentence(results.notes[-1]), 140))
    if view.choices:
        lines.append(f"{advice.said}: {', '.join(button.label for button in _choices(view))}")
    elif results.hits and len(view.clues) == 1 and not view.offset:
        lines.append("Next: “like 1”, “send 1”, another clue, or “help”.")
    return "\n".join([*lines, link] if link else lines)


def buttons(view: View, results: Results) -> list[list[Button]]:
    """The rows that are most particular to this sheet come first."""
    other_kinds = [Button(f"As a {kind}", f"as a {kind}") for kind in MODES if view.kind and kind != view.kind]
    moves = [Button("Back", "back")] * (view.previous is not None)
    moves += [Button("More", "more")] * (view.offset + len(results.hits) < results.total)
    rows = [other_kinds, _choices(view), [*moves, Button("New search", "new search")]]
    for verb in ("like", "send"):
        numbered = [Button(f"{verb.title()} {n}", f"{verb} {n}") for n in range(1, len(results.hits) + 1)]
        rows += [numbered[:5], numbered[5:]]
    return [row for row in rows if row]


def _choices(view: View) -> list[Button]:
    pairs = zip(LETTERS, view.choices, strict=False)
    return [Button(f"{letter.upper()}) {shortened(choice.label, 24)}", letter) for letter, choice in pairs]


def _verdict(view: View, results: Results) -> str:
    if not results.total:
        return "No picture fits. Say “back”, or “new search”."
    among = f"{results.total:,} picture{'s' * (results.total != 1)}"
    if view.offset:
        return f"Places {view.offset + 1:,} to {view.offset + len(results.hits):,} of {among}."
    if not results.good:
        return f"Nothing stands out among {among}; these come closest."
    return f"{results.good:,} good match{'es' * (results.good != 1)} (in yellow) among {among}."
