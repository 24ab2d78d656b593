"""How often a note follows its picture through an edit, and how often it goes to a different picture.

`python -m benchmarks.succession SCRATCH PHOTOS...` indexes copies of the photos in the new directory SCRATCH, and types
a note on some. It then edits or deletes those, indexes again, and reports where each note is.
"""

import hashlib
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path

import click
import numpy as np
from PIL import Image

from benchmarks import duplicates
from inkling.indexing import GetJob, IndexFolders
from inkling.library import Annotate, GetPicture, ListPictures
from inkling_indexer.succession.candidates import SEARCH_MODES
from inkling_runtime import registry
from inkling_runtime.wiring import Runtime, Settings, connect

type Edit = Callable[[Image.Image, np.random.Generator], Image.Image]


def build_crop(fraction: float) -> Edit:
    def crop(image: Image.Image, random: np.random.Generator) -> Image.Image:
        corner = random.uniform(0, 1 - fraction, 2)
        x0, y0, x1, y1 = np.rint([*(corner * image.size), *((corner + fraction) * image.size)]).tolist()
        return image.crop((x0, y0, x1, y1))

    return crop


EDITS: dict[str, Edit] = {
    "saved again": duplicates.compressed,
    "resized": duplicates.resized,
    "toned": duplicates.toned,
    "rotated or mirrored": duplicates.turned,
    "straightened": duplicates.straightened,
    "cropped to 1/4 of the area": build_crop(1 / 2),
    "cropped to 1/9 of the area": build_crop(1 / 3),
}
SCENARIOS = ("in place", "moved and renamed", "indexed earlier")


def run_indexer(runtime: Runtime, directory: Path) -> float:
    """Return the processor time of the run, in seconds."""
    start, job = time.process_time(), runtime.ask(IndexFolders(folders=[os.fsencode(directory)]))
    while not job.finished:
        time.sleep(0.2)
        job = runtime.ask(GetJob(job=job.id))
    if job.error:
        raise click.ClickException(job.error)
    return time.process_time() - start


def list_picture_ids(runtime: Runtime) -> dict[str, str]:
    offsets = range(0, runtime.ask(ListPictures(limit=0)).total, 1000)
    pages = (runtime.ask(ListPictures(limit=1000, offset=offset)) for offset in offsets)
    return {path: picture.id for page in pages for picture in page.pictures for path in picture.paths}


@click.command(help=__doc__)
@click.argument("scratch", type=click.Path(path_type=Path))
@click.argument("directories", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--each", default=15, help="Photos for each pair of edit and scenario.")
@click.option("--deleted", "deleted_count", default=150, help="Annotated photos that are deleted without a successor.")
@click.option("--seed", default=0)
def main(scratch: Path, directories: tuple[Path, ...], each: int, deleted_count: int, seed: int) -> None:
    for mode in registry.modes().keys() - set(SEARCH_MODES):  # the others play no part, and would only take time
        del registry.modes()[mode]
    random, library = np.random.default_rng(seed), scratch.absolute() / "photos"
    library.mkdir(parents=True)
    paths = sorted(photo for directory in directories for photo in directory.glob("*.jpg"))
    photos = list({hashlib.sha256(path.read_bytes()).digest(): path for path in paths}.values())  # copies share a note
    names = [
        Path(shutil.copy(photos[i], library / f"{n}.jpg")).name for n, i in enumerate(random.permutation(len(photos)))
    ]
    cases = dict(zip(names, [*product(SCENARIOS, EDITS)] * each + [("deleted", "")] * deleted_count, strict=False))
    expected_paths = {name: name if scenario == "in place" else f"x{name}" for name, (scenario, _) in cases.items()}

    def save_edits(*scenarios: str) -> None:
        (library / "new").mkdir(exist_ok=True)
        for name, (scenario, edit) in cases.items():
            if scenario in scenarios:
                image = EDITS[edit](Image.open(library / name).convert("RGB"), random)
                directory = library if scenario == "in place" else library / "new"
                image.convert("RGB").save(directory / expected_paths[name], quality=80)

    with connect(Settings(data=scratch / "data")) as runtime:
        runtime.resources.fetch_model()
        save_edits("indexed earlier")  # "new" is a root of its own, so that these are the oldest pictures
        run_indexer(runtime, library / "new")
        run_indexer(runtime, library)
        ids = list_picture_ids(runtime)
        for name in cases:
            runtime.ask(Annotate(picture=ids[name], note=name))
        save_edits("in place", "moved and renamed")
        for name in (name for name, path in expected_paths.items() if path != name):
            (library / name).unlink()
        seconds = run_indexer(runtime, library)
        note_paths = {
            name: detail.paths
            for detail in (runtime.ask(GetPicture(picture=id)) for id in set(list_picture_ids(runtime).values()))
            for annotation in detail.annotations
            if annotation.source == "user"
            for name in annotation.text.splitlines()  # merged notes have a line each
        }
    followed = Counter(cases[name] for name, paths in note_paths.items() if expected_paths.get(name) in paths)
    click.echo(f"{len(names):,} photos; the last run took {seconds:.0f} s of processor time")
    for edit in EDITS if each else ():
        click.echo(f"{edit:28}" + "".join(f"{s}: {followed[s, edit]}/{each}   " for s in SCENARIOS))
    wrong = {name: paths for name, paths in note_paths.items() if expected_paths.get(name) not in paths}
    click.echo(f"notes on a different picture: {len(wrong)} of {len(cases)} {wrong or ''}")


if __name__ == "__main__":
    main()
