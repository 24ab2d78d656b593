"""Precision and recall of `inkling duplicates` on edits that are made from real pictures.

`python -m benchmarks.duplicates make SCRATCH PHOTOS...` writes one edit of each of some photos to SCRATCH. Index that
folder and the photos' own, with any others that hold no duplicates, and then run `score DATA SCRATCH`.
`scale DATA` times the look-up among synthetic fingerprints.
"""

import io
import time
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps
from sqlalchemy import select

from inkling.duplicates import ListDuplicates
from inkling_example.duplicates.fingerprint import FINGERPRINT, probes
from inkling_example.duplicates.groups import CROWD
from inkling_example.duplicates.lookup import UNIT, Lookup
from inkling_example.duplicates.thumbnails import thumbnail
from inkling_runtime.catalog import Catalog
from inkling_runtime.catalog.queries import stored_parts
from inkling_runtime.catalog.schema import pictures
from inkling_runtime.modes import blocks
from inkling_runtime.wiring import Settings, connect
from inkling_vision.vectors import unit

Random = np.random.Generator


def resized(image: Image.Image, random: Random) -> Image.Image:
    scale = random.uniform(0.35, 0.9)
    return image.resize(
        (round(image.width * scale), round(image.height * scale)), Image.Resampling(random.integers(1, 5))
    )


def compressed(image: Image.Image, random: Random) -> Image.Image:
    image.save(file := io.BytesIO(), random.choice(["JPEG", "WEBP"]), quality=int(random.integers(20, 60)))
    return Image.open(file)


def toned(image: Image.Image, random: Random) -> Image.Image:
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        image = enhancer(image).enhance(random.uniform(0.75, 1.25))
    gamma = random.uniform(0.8, 1.25)
    return image.point(lambda level: round(255 * (level / 255) ** gamma))


def filtered(image: Image.Image, random: Random) -> Image.Image:
    sepia = ImageOps.colorize(grey := image.convert("L"), "#201000", "#fff0d0")
    return [grey, sepia, image.filter(ImageFilter.SHARPEN), image.filter(ImageFilter.SMOOTH_MORE)][random.integers(4)]


def cropped(image: Image.Image, random: Random) -> Image.Image:
    """By up to a tenth at each side."""
    left, top, right, bottom = random.uniform(0, 0.1, 4) * np.tile(image.size, 2)
    return image.crop((round(left), round(top), round(image.width - right), round(image.height - bottom)))


def reframed(image: Image.Image, random: Random) -> Image.Image:
    proportions = random.choice([1, 16 / 9])
    long = min(max(image.size), round(min(image.size) * proportions))
    size = long, round(long / proportions)
    return ImageOps.fit(image, size if image.width > image.height else size[::-1])


def straightened(image: Image.Image, random: Random) -> Image.Image:
    rim = round(0.03 * max(image.size))
    return ImageOps.crop(image.rotate(random.uniform(-2.5, 2.5), Image.Resampling.BICUBIC), rim)


def labelled(image: Image.Image, random: Random) -> Image.Image:
    """An opaque box with text, in a corner."""
    left, top = random.choice([0.02, 0.7]) * image.width, random.choice([0.02, 0.88]) * image.height
    draw = ImageDraw.Draw(image)
    draw.rectangle((left, top, left + 0.28 * image.width, top + 0.1 * image.height), "black")
    draw.text((left + 4, top), "SAMPLE", "yellow", font_size=image.width * 0.055)
    return image


def watermarked(image: Image.Image, random: Random) -> Image.Image:
    layer = Image.new("RGBA", image.size)
    place = random.uniform((0.03, 0.03), (0.55, 0.88)) * image.size
    ink = 255, 255, 255, int(random.integers(110, 256))
    ImageDraw.Draw(layer).text(
        tuple(place), "(c) Inkling 2020", ink, font_size=image.width * random.uniform(0.04, 0.06)
    )
    return Image.alpha_composite(image.convert("RGBA"), layer)


def bordered(image: Image.Image, random: Random) -> Image.Image:
    return ImageOps.expand(image, round(min(image.size) * random.uniform(0.02, 0.1)), random.choice(["white", "black"]))


def turned(image: Image.Image, random: Random) -> Image.Image:
    return image.transpose(Image.Transpose(random.integers(7)))


def three(image: Image.Image, random: Random) -> Image.Image:
    """Three of the others at once."""
    edits = [toned, cropped, watermarked, turned, resized, compressed]
    for number in sorted(random.choice(len(edits), 3, replace=False)):
        image = edits[number](image, random).convert("RGB")
    return image


EDITS: list[Callable[[Image.Image, Random], Image.Image]] = [
    *(resized, compressed, toned, filtered, cropped, reframed, straightened, labelled, watermarked, bordered),
    *(turned, three),
]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("scratch", type=click.Path(path_type=Path))
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--each", default=50, help="Photos for each kind of edit.")
@click.option("--seed", default=0)
def make(scratch: Path, folders: tuple[Path, ...], each: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    photos = sorted(photo.resolve() for folder in folders for photo in folder.glob("*.jpg"))
    for number, chosen in enumerate(random.permutation(len(photos))[: each * len(EDITS)]):
        edit, photo = EDITS[number % len(EDITS)], photos[chosen]
        file = scratch / edit.__name__ / photo.relative_to(photo.anchor)  # so that its path names its source
        file.parent.mkdir(parents=True, exist_ok=True)
        edit(Image.open(photo).convert("RGB"), random).convert("RGB").save(file, quality=80)


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("scratch", type=click.Path(exists=True, path_type=Path))
@click.option("--list", "listing", is_flag=True, help="Name the wrong pairs.")
def score(data: Path, scratch: Path, listing: bool) -> None:
    sources = {file: file.relative_to(scratch.resolve()).parts for file in scratch.resolve().rglob("*.jpg")}
    truth = {frozenset((file, Path("/", *source))): edit for file, (edit, *source) in sources.items()}
    with connect(Settings(data=data)) as runtime:
        start = time.process_time()
        while (reply := runtime.ask(ListDuplicates(limit=0))).pending:
            time.sleep(0.5)
        seconds = time.process_time() - start
        pages = (runtime.ask(ListDuplicates(limit=1000, offset=at)) for at in range(0, reply.total, 1000))
        groups = [group.copies for page in pages for group in page.groups]
    files = [[Path(copy.root, copy.path) for copy in group if copy.kind != "identical"] for group in groups]
    pairs = {frozenset(pair) for group in files for pair in combinations(group, 2)}
    made, found = Counter(truth.values()), Counter(truth[pair] for pair in pairs & truth.keys())
    first = Counter(truth[pair] for group in files if (pair := frozenset(group)) in truth and group[0] not in sources)
    for edit in made:
        click.echo(f"{edit:12} recall {found[edit] / made[edit]:.2f}  original first {first[edit]} of {found[edit]}")
    wrong = pairs - truth.keys()
    click.echo(
        f"recall {found.total() / made.total():.3f}  precision {found.total() / len(pairs):.3f}  {seconds:.1f} s"
    )
    click.echo(f"wrong pairs, by folder: {dict(Counter(str(min(pair).parent) for pair in wrong))}")
    for pair in sorted(map(sorted, wrong)) if listing else ():
        click.echo(" ".join(map(str, pair)))


@main.command()
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--sample", default=200, help="Pictures to look for.")
def scale(data: Path, sample: int) -> None:
    """Each synthetic fingerprint is the sum of two real ones, and a little noise."""
    with Catalog(Settings(data=data)).read() as db:
        rows = db.scalars(select(pictures.c.row).order_by(pictures.c.id)).all()
        real = np.stack([parts["anchors"] for parts in stored_parts(db, FINGERPRINT.key, rows).values()])
        sought = [probes(thumbnail(db, row)).codes for row in rows[:sample]]
    random = np.random.default_rng(0)
    Lookup(sought[0]).near(blocks.indexed(FINGERPRINT, [{"anchors": real[0]}]))  # compiles
    for count in (2_500, 25_000, 250_000):
        sums = real[random.integers(len(real), size=(2, count))].sum(axis=0, dtype=np.float32)
        anchors = np.rint(unit(sums + random.standard_normal(sums.shape, np.float32)) * UNIT).astype(np.int8)
        start = time.process_time()
        block = blocks.indexed(FINGERPRINT, [{"anchors": each} for each in anchors])
        built = time.process_time()
        for codes in sought:
            Lookup(codes).near(block, CROWD)
        each = (time.process_time() - built) / len(sought)
        click.echo(f"{count:7,} pictures: built in {1000 * (built - start):.0f} ms, {1000 * each:.2f} ms a look-up")


if __name__ == "__main__":
    main()
