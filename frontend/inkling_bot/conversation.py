"""The conversation: a message in, replies out, and no platform in sight."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Protocol
from urllib.parse import urlencode

from inkling import limits
from inkling.errors import InklingError, Invalid, NotFound, TooLarge
from inkling.language import Advice, GetAdvice, Understand, Understanding
from inkling.library import GetThumbnail, ListPictures
from inkling.messages import Asker
from inkling.search import Combine, ImageRef, Results, Stage
from inkling.sessions import AddStages, CreateSession, GetResults, GetSession
from inkling.speech import Transcribe
from inkling_bot import kinds, wording
from inkling_bot.chats import Chat, Chats, View
from inkling_bot.messages import Message, Reply
from inkling_bot.originals import original
from inkling_bot.sheets import PICTURES, contact_sheet

FRESH_AFTER_SECONDS = 12 * 3600
"""Someone who writes the next day is after another picture, unless they point at the old sheet."""


class RestrictableAsker(Asker, Protocol):
    def restrict(self, collections: Sequence[str]) -> Asker:
        """Return an asker that may read only `collections`."""


class Conversation:
    def __init__(
        self, services: RestrictableAsker, chats: Chats, page: str | None = None, *, is_owner: bool = False
    ) -> None:
        """Unless `is_owner`, a chat sees no note, keyword or name whose scope includes another collection."""
        self._services, self._chats, self._page, self._is_owner = services, chats, page, is_owner

    def answer(self, key: str, message: Message, collections: list[str], largest: int) -> Iterator[Reply]:
        """The replies to a message in the chat `key`, which may see `collections` and carries `largest` bytes.

        Each is made when it is asked for, so that only one original is in memory at a time.
        """
        services = self._services if self._is_owner else self._services.restrict(collections)
        turn = _Turn(services, self._chats.load(key, collections), self._page, largest)
        try:
            for reply in turn.take(message):
                self._chats.save(key, turn.chat)
                yield reply
        except InklingError as error:
            yield turn.reply(wording.sentence(str(error)))


class _Turn:
    def __init__(self, services: Asker, chat: Chat, page: str | None, largest: int) -> None:
        self.chat = chat
        self._services, self._page, self._largest = services, page, largest
        self._view = chat.views[-1]
        self._rested = time.time() - chat.used > FRESH_AFTER_SECONDS
        self._heard: list[str] = []

    def reply(self, text: str) -> Reply:
        return Reply("\n".join([*self._heard, text]))

    def take(self, message: Message) -> Iterator[Reply]:
        self._locate(message.about)
        text = message.text
        if message.voice is not None:
            text = self._services.ask(Transcribe(audio=message.voice)).text
            self._heard = [wording.heard(text)]
        if len(text := " ".join(text.replace("\0", " ").split())) > limits.TEXT_CHARACTERS:
            raise TooLarge(f"that message is too long: I read {limits.TEXT_CHARACTERS:,} characters at most")
        if message.picture is not None:
            yield self._by_picture(message.picture, text)
        elif reply := self._by_offer(text):
            yield reply
        else:
            yield from self._by_words(self._understand(text))

    def _locate(self, about: str | None) -> None:
        """Carry on from the sheet that the message is about, or else from the last."""
        if about:
            if not (view := next((view for view in self.chat.views if view.posted == about), None)):
                raise NotFound("I no longer remember that sheet; carry on from the last one, or search again")
            self._view, self._rested = view, False
        self._view = self._living(self._view)

    def _living(self, view: View) -> View:
        """The view, or a blank in its place if its session has expired or was deleted on the page."""
        try:
            if view.session:
                self._services.ask(GetSession(session=view.session))
        except NotFound:
            return View(number=view.number)
        return view

    def _understand(self, text: str) -> Understanding:
        return self._services.ask(Understand(collection=self.chat.collections, text=text, shown=self._view.shown))

    def _by_words(self, meant: Understanding) -> Iterator[Reply]:
        view = self._view
        if meant.action == "help":
            yield self.reply(wording.HELP)
        elif meant.action == "send":
            for picture in meant.pictures:
                try:
                    sent = original(self._services, picture, self.chat.collections, self._largest)
                except InklingError as error:  # the others may still be there
                    sent = Reply(wording.sentence(str(error)))
                yield Reply(self.reply(sent.text).text, original=sent.original)
        elif meant.action == "back":
            if not (previous := self.chat.view(view.previous)):
                raise Invalid("there is nothing to go back to")
            yield self._show(self._living(previous).model_copy(), meant.said)
        elif meant.action == "more":
            if not view.session:
                raise Invalid("search for something first")
            yield self._show(view.model_copy(update={"previous": view.number, "offset": view.offset + PICTURES}), None)
        elif meant.action == "combine":
            yield self._rejoin(meant)
        elif meant.stages:
            yield self._add(meant.stages, meant.said, anew=meant.action == "new")
        else:
            yield self._show(View(previous=view.number), meant.said)

    def _by_picture(self, picture: bytes, caption: str) -> Reply:
        kind, rest = kinds.named(caption, caption=True)
        kind = kind or kinds.recognised(picture)
        meant = self._understand(rest) if rest else None
        stage = Stage(mode=kinds.MODES[kind], image=ImageRef(data=picture))
        if not meant or meant.action not in ("search", "new", "combine"):
            return self._add([stage], f"your {kind}", kind=kind)
        # The picture leads the step, so it is the one that joins the chain as the caption says.
        stages = [_joined(stage, meant.combine), *(_joined(each, None) for each in meant.stages)]
        return self._add(stages, f"your {kind}; {meant.said}", anew=meant.action == "new", kind=kind)

    def _by_offer(self, text: str) -> Reply | None:
        """Take up what the sheet offered: a piece of advice, or another reading of the picture."""
        view, bare = self._view, text.rstrip(".!").casefold()
        for letter, choice in zip(wording.LETTERS, view.choices, strict=False):
            if bare in (letter, choice.label.casefold()):
                self._rested &= bare != letter  # a label, such as a year, may as well begin another search
                return self._add([choice.stage], choice.label)
        if view.kind and (kind := kinds.named(bare, caption=False)[0]):
            said = view.clues[-1].replace(view.kind, kind, 1)
            return self._redo({"mode": kinds.MODES[kind]}, said, kind)
        # On Matrix, anyone can add the reactions that say these to a sheet that did not offer them.
        if bare in set(wording.LETTERS):
            raise Invalid(f"that sheet has no choice {bare.upper()}")
        if bare in (f"as a {kind}" for kind in kinds.MODES):
            raise Invalid("your last clue was no picture, so there is nothing to read another way")
        return None

    def _rejoin(self, meant: Understanding) -> Reply:
        if self._view.base is not None:
            said = f"{self._view.clues[-1].removesuffix('; ' + meant.said)}; {meant.said}"
            return self._redo({"combine": meant.combine}, said, self._view.kind)
        if not self._view.session:
            raise Invalid("search for something first")
        self.chat.joining = meant.combine  # a first clue has nothing to join
        return self.reply(f"I will look for your next clue {meant.said}.")

    def _add(self, stages: list[Stage], said: str, *, anew: bool = False, kind: str | None = None) -> Reply:
        view, told = self._view, said
        points = any(image.id for stage in stages for image in stage.images())
        if self._rested and view.session and not (anew or points):
            anew, told = True, f"a new search, after the long pause; {said}"
        start = View() if anew else view
        if self.chat.joining and start.session and stages[0].combine == "sum":
            stages = [_joined(stages[0], self.chat.joining), *stages[1:]]
        session = start.session or self._services.ask(CreateSession(collection=self.chat.collections)).id
        step = View(session=session, base=start.node, clues=[*start.clues, said], kind=kind, previous=view.number)
        return self._run(step, stages, told)

    def _redo(self, changes: dict[str, object], said: str, kind: str | None) -> Reply:
        """The last step again with its first stage changed. It is a branch, so earlier sheets and links hold."""
        view = self._view
        assert view.session
        session = self._services.ask(GetSession(session=view.session))
        first, *rest = (node.stage for node in session.path_to(view.node)[len(session.path_to(view.base)) :])
        # A picture that was misread is no step to go back to.
        previous = view.number if kind == view.kind else view.previous
        step = View(session=session.id, base=view.base, clues=[*view.clues[:-1], said], kind=kind, previous=previous)
        return self._run(step, [first.model_copy(update=changes), *rest], said)

    def _run(self, step: View, stages: list[Stage], said: str) -> Reply:
        assert step.session
        step.node = self._services.ask(AddStages(session=step.session, parent=step.base, stages=stages)).current
        return self._show(step, said)

    def _show(self, view: View, said: str | None) -> Reply:
        if view.session is None or view.node is None:
            self.chat.enter(view)
            return self.reply(wording.BLANK)
        asked = GetResults(session=view.session, node=view.node, offset=view.offset, limit=PICTURES)
        results = self._services.ask(asked)
        if view.offset and not results.hits:
            raise Invalid("there are no more pictures")
        if not (results.total or self._services.ask(ListPictures(collection=self.chat.collections, limit=0)).total):
            raise NotFound("there are no pictures to search yet; `inkling index FOLDER` adds some")
        advice = Advice()
        if results.hits:
            with suppress(InklingError):  # the pictures matter more
                advice = self._services.ask(GetAdvice(session=view.session, node=view.node))
        view.shown, view.choices = [hit.id for hit in results.hits], advice.choices[: len(wording.LETTERS)]
        self.chat.enter(view)
        link = self._page and f"{self._page.rstrip('/')}/?{urlencode({'session': view.session, 'stage': view.node})}"
        text = self.reply(wording.caption(view, said, results, advice, link)).text
        if not results.hits:
            return Reply(text)
        sheet = contact_sheet(results.hits, self._thumbnails(results), results.good - view.offset, view.number)
        return Reply(text, sheet, buttons=wording.buttons(view, results))

    def _thumbnails(self, results: Results) -> list[bytes | None]:
        thumbnails: list[bytes | None] = [None] * len(results.hits)
        for place, hit in enumerate(results.hits):
            with suppress(NotFound):  # deleted this very moment
                thumbnails[place] = self._services.ask(GetThumbnail(picture=hit.id)).data
        return thumbnails


def _joined(stage: Stage, combine: Combine | None) -> Stage:
    return stage.model_copy(update={"combine": combine or "sum"})
