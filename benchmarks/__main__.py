"""Measure Inkling beside its baselines on the JPEGs in FOLDERs, and write the tables and plot of docs/benchmarks.md.

Run it on a quiet machine. At 25,000 pictures it takes a quarter of an hour besides their indexing, 16 GB of memory
and 25 GB of disk. No file in a FOLDER is changed.
"""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import click
from PIL import Image

from benchmarks import baselines, everyday, indexing, libraries, methods, quality, report, scale, served, synthetic
from benchmarks.queries import Queries, jpegs
from inkling_runtime.wiring import mode_names

DEFAULT_QUERIES = 20
NAMED_QUERIES = 5
CAMERA_PIXELS = 10_000_000
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path, resolve_path=True)


@dataclass
class Run:
    folders: tuple[Path, ...]
    camera_folders: tuple[Path, ...]
    tasks: tuple[Path, ...]
    sizes: tuple[int, ...]
    scratch: Path

    @cached_property
    def photos(self) -> list[Path]:
        return jpegs(self.folders)

    @cached_property
    def camera_photos(self) -> list[Path]:
        """Those of about 12 MP or more; for want of them, any, to be enlarged."""
        files = jpegs(self.camera_folders) or self.photos[:2000]
        return [file for file in files if _pixels(file) >= CAMERA_PIXELS]

    @cached_property
    def real(self) -> Path:
        return libraries.real(self.scratch, self.folders)

    @cached_property
    def every_method(self) -> Path:
        return libraries.with_every_method(self.scratch, self.photos)

    @property
    def work(self) -> Path:
        return self.scratch / "work"

    def indexing(self) -> dict[str, Any]:
        served.run(self.scratch / "empty", "doctor", quiet=True)  # so that nothing is left to download or compile
        return indexing.race(self.camera_photos or self.photos[:6], self.scratch)._asdict()

    def usual(self) -> dict[str, Any]:
        """Everything in one server, whose memory is taken when every default mode has been used."""
        count = libraries.size(self.real)
        figures: dict[str, Any] = {"real": count}
        with served.serving(self.real):  # which brings the indexes up to date
            figures["disk"] = libraries.disk(self.real, count)
        data = libraries.grown(self.real, self.work)
        with served.serving(data) as server, baselines.opened(data, self.scratch) as plain:
            queries = Queries(self.photos, plain.ids)
            libraries.give_words(server, plain.ids)
            modes = [mode for mode in mode_names() if not baselines.mode_named(mode).personal]
            figures["defaults"] = [
                methods.compared(server, plain, queries, mode, None, DEFAULT_QUERIES) for mode in modes
            ]
            figures |= {"cached": everyday.cached(server, queries), "mb": server.resident_mb}
            figures |= {"ready": server.ready_seconds, "pictures": len(plain.rows)}
        return figures | {"commands": everyday.commands(data, queries)}

    def methods(self) -> list[dict[str, Any]]:
        """Among the real pictures if a method is on there, or else in the library of all methods."""
        wanted = [(mode, name) for mode in mode_names() for name in [None, *methods.names_in(mode)]]
        wanted = [(mode, name) for mode, name in wanted if name or baselines.mode_named(mode).personal]
        rows = {}
        for source in (self.real, self.every_method):
            data, real = libraries.grown(source, self.work), libraries.size(source)
            libraries.annotate(data)
            with served.serving(data) as server, baselines.opened(data, self.scratch) as plain:
                queries = Queries(self.photos, plain.ids)
                libraries.give_words(server, plain.ids)
                for mode, name in wanted:
                    if "times" not in rows.get((mode, name), {}) and (name != "spot" or source != self.real):
                        row = methods.compared(server, plain, queries, mode, name, NAMED_QUERIES)
                        rows[mode, name] = row | {"real": real}
        return [rows[each] for each in wanted]

    def busy(self) -> dict[str, Any]:
        data = libraries.copied(self.real, self.work)
        photos = self.camera_photos or self.photos[:6]
        return everyday.while_indexing(data, Queries(self.photos, []), photos, self.scratch)

    def quality(self) -> list[dict[str, Any]]:
        with served.serving(self.real, INKLING_STAGE_CACHE_MB="4096") as server:  # tasks share stages
            return [
                {"task": f"{task.parent.name}/{task.stem}", "pictures": libraries.size(self.real)}
                | quality.measured(server.url, task)
                for task in self.tasks
            ]

    def scale(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"bandwidth": scale.bandwidth(), "stages": []}
        for source in (self.real, self.every_method):
            modes = [m for m in mode_names() if baselines.mode_named(m).personal == (source == self.every_method)]
            data = libraries.copied(source, self.work)
            if source == self.every_method:
                libraries.keep_only(data, modes)
            for size in (libraries.USUAL, *self.sizes):
                synthetic.grow(data, size, synthetic.scanned(modes, defaults=True))
                with baselines.opened(data) as library:
                    queries = Queries(self.photos, library.ids)
                    figures["stages"] += scale.default_stages(data, queries, modes, size)
                    if size == self.sizes[-1] and source == self.real:
                        figures["scans"] = [row for mode in modes for row in scale.scans(library, queries, mode)]
                        figures["faiss"] = scale.against_faiss(data, library, queries) | {"pictures": size}
        return figures


PARTS: dict[str, Callable[[Run], Any]] = {
    part.__name__: part for part in (Run.indexing, Run.usual, Run.methods, Run.busy, Run.quality, Run.scale)
}


def _pixels(file: Path) -> int:
    with Image.open(file) as image:
        return image.width * image.height


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=FOLDER)
@click.option("--camera", multiple=True, type=FOLDER, help="Large JPEGs to time indexing on, if not the FOLDERs'.")
@click.option("--task", multiple=True, type=click.Path(exists=True, path_type=Path), help="See benchmarks/tasks.py.")
@click.option("--size", multiple=True, type=click.IntRange(libraries.USUAL + 1), default=(250_000, 1_000_000))
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)), help="The other parts keep their figures.")
@click.option("--scratch", default=".bench", type=click.Path(file_okay=False, path_type=Path, resolve_path=True))
@click.option("--docs", default=Path(__file__).parents[1] / "docs", type=FOLDER)
def main(
    folders: tuple[Path, ...],
    camera: tuple[Path, ...],
    task: tuple[Path, ...],
    size: tuple[int, ...],
    only: tuple[str, ...],
    scratch: Path,
    docs: Path,
) -> None:
    run, saved = Run(folders, camera, task, tuple(sorted(size)), scratch), scratch / "figures.json"
    if not run.photos:
        raise click.UsageError("the folders hold no JPEG")
    scratch.mkdir(parents=True, exist_ok=True)
    figures = json.loads(saved.read_text()) if only and saved.exists() else {}
    for name in only or PARTS:
        click.echo(f"Measuring: {name}", err=True)
        figures[name] = PARTS[name](run)
        saved.write_text(json.dumps(figures, indent=1))
    shutil.rmtree(run.work, ignore_errors=True)
    click.echo(report.write(figures, docs))


if __name__ == "__main__":
    main()
