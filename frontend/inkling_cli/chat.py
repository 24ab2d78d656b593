"""`inkling bot` and `inkling chat`."""

import logging
import signal
import sys
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import click

from inkling_cli.common import connected, printable, wait_for_workers, warn, with_settings
from inkling_cli.warming import finish_compiling, prepared, warm_up

if TYPE_CHECKING:
    from inkling_bot.settings import BotSettings
    from inkling_runtime.wiring import Runtime, Settings

FOLDER = "bot"
"""Within the data folder."""


@click.command()
@with_settings
def bot(settings: Settings) -> None:
    """Answer searches on Telegram and Matrix, whichever is set up.

    \b
    INKLING_TELEGRAM_TOKEN    the token from BotFather
    INKLING_MATRIX_SERVER, INKLING_MATRIX_USER, INKLING_MATRIX_PASSWORD
    INKLING_BOT_ALLOW         who is answered: 123456789, @name:example.org=family+work
    INKLING_PAGE_URL          where `inkling serve` is reached, for links to the page
    """
    import asyncio

    from inkling.operations import WatchModels
    from inkling_bot import running
    from inkling_bot.settings import BotSettings

    own = BotSettings()
    running.check(own)
    logging.getLogger("inkling_bot").setLevel(logging.INFO)
    for name in ("nio.crypto", "nio.events", "nio.responses"):  # they warn of what the bot deals with, and quote it
        logging.getLogger(name).setLevel(logging.ERROR)
    # asyncio turns Ctrl-C into a cancellation, which lets the answers under way finish.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt), prepared(settings) as runtime:
        finish_compiling(runtime)
        if not settings.broker:  # the indexer's worker does this by itself
            runtime.ask(WatchModels())
        _get_ready(runtime, own)
        asyncio.run(running.run(runtime, own, settings.data / FOLDER, settings.collection))


def _get_ready(runtime: Runtime, own: BotSettings) -> None:
    from inkling.errors import InklingError
    from inkling.library import GetStatus
    from inkling.speech import CheckSpeech

    def check_speech() -> None:
        try:
            runtime.ask(CheckSpeech())
        except InklingError as error:
            warn(f"Voice messages are not answered for now: {error}")

    wait_for_workers(runtime, lambda: warm_up(runtime))
    there = {collection.name for collection in wait_for_workers(runtime, lambda: runtime.ask(GetStatus())).collections}
    for name in sorted(set().union(*own.allowed(runtime.resources.settings.collection).values()) - there):
        warn(f"There is no collection {name!r} yet: `inkling index FOLDER --collection NAME` makes one.")
    Thread(target=check_speech, daemon=True).start()


@click.command()
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help='Where "send 2" puts originals.  [default: the current folder]',
)
@with_settings
def chat(settings: Settings, collections: tuple[str, ...], save: Path) -> None:
    """Hold the bot's conversation here. Begin a line with a file's path to send a picture or a recording."""
    from inkling_bot.chats import Chats
    from inkling_bot.conversation import Conversation
    from inkling_bot.settings import BotSettings
    from inkling_bot.terminal import Terminal

    if typing := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (gives `input` editing and a history)
        click.echo('What do you remember of the picture? "help" says more, and Ctrl-D ends.')
    folder = settings.data / FOLDER
    with suppress(KeyboardInterrupt, EOFError), connected(settings) as runtime:
        conversation = Conversation(runtime, Chats(folder), BotSettings().page_url, is_owner=True)
        terminal = Terminal(conversation, list(collections or [settings.collection]), folder, save)
        while True:
            if line := input("> " if typing else "").strip():
                for answer in terminal.answer(line):
                    click.echo(printable(answer))


COMMANDS: list[click.Command] = [bot, chat]
