"""Measure the chat bot: `python -m benchmarks.chat --help`."""

import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
from PIL import Image

from inkling.library import GetStatus
from inkling.search import CheckHealth
from inkling_bot.kinds import recognised
from inkling_runtime.wiring import Settings, connect
from inkling_speech import audio
from tests.bot.figures import jpeg, photographed
from tests.bot.harness import Loop
from tests.bot.mock_telegram import MockTelegram, TelegramUser
from tests.speech.voices import spoken
from tests.support import doodle

THINGS = ("a horse", "a sailing boat", "a rabbit", "a castle", "a guitar", "a tiger", "a teapot", "a bicycle")


def timed(user: TelegramUser, send: Callable[[], None]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    send()
    if not (reply := user.read()).sheet:
        raise click.ClickException(reply.text)
    return time.perf_counter() - wall, time.process_time() - cpu


main = click.Group(help=__doc__)


@main.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--on-paper", is_flag=True, help="First make each look like a phone's photo of a pencil drawing.")
def kinds(files: tuple[Path, ...], on_paper: bool) -> None:
    """Count what FILES are taken for, as JPEGs such as a chat app sends.

    It takes up to 200 of every second file: the rule was chosen on the others.
    """
    counts: Counter[str] = Counter()
    unseen = sorted(files)[1::2]
    for seed, file in enumerate(random.Random(0).sample(unseen, min(len(unseen), 200))):
        layer = Image.open(file).convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer)
        counts[recognised(photographed(image, seed) if on_paper else jpeg(image, 87))] += 1
    click.echo(", ".join(f"{count} {kind}" for kind, count in counts.most_common()))


@main.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def times(data: Path) -> None:
    """Time the bot's answers on the library in DATA.

    The real bot talks to the tests' mock of Telegram on loopback. A time runs from sending a message to the arrival of
    its sheet. Each clue is new to the stage cache. The voice is espeak-ng's.
    """
    loop, server = Loop(), MockTelegram()
    loop(server.start())
    clips = [spoken(f"show me {thing} in front of the house") for thing in THINGS]
    seconds = statistics.mean(len(audio.samples(clip)) for clip in clips) / audio.RATE
    taken: dict[str, list[tuple[float, float]]] = {}
    people = iter(range(1, 2 * len(THINGS) + 1))  # a chat for each, so that none meets the rate limit
    allowed = ",".join(map(str, range(1, 2 * len(THINGS) + 1)))
    with (
        connect(Settings(data=data)) as runtime,
        tempfile.TemporaryDirectory() as folder,
        loop.bot(runtime, Path(folder), bot_allow=allowed, **server.settings),
    ):
        runtime.ask(CheckHealth())
        click.echo(f"{sum(each.pictures for each in runtime.ask(GetStatus()).collections):,} pictures")
        for number, (thing, clip) in enumerate(zip(THINGS, clips, strict=True)):
            writer, speaker = (TelegramUser(loop, server, next(people)) for _ in range(2))
            for name, user, send in (
                ("Text", writer, partial(writer.write, f"{thing} in the sun")),
                ('"More like 3, but darker"', writer, partial(writer.write, "more like 3, but darker")),
                ('"Back"', writer, partial(writer.write, "back")),
                (f"Voice, {seconds:.1f} s", speaker, partial(speaker.speak, clip)),
                ("A photographed doodle", speaker, partial(speaker.show, photographed(doodle(), number))),
            ):
                taken.setdefault(name, []).append(timed(user, send))
    loop(server.stop())
    click.echo("| Message | Median, s | Slowest, s | Median CPU, s | First, s |\n|---|---|---|---|---|")
    for name, (first, *rest) in taken.items():
        wall, cpu = zip(*rest, strict=True)
        figures = statistics.median(wall), max(wall), statistics.median(cpu), first[0]
        click.echo(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
