"""Times `inkling index` on camera JPEGs against the usual recipe, on all cores.

    python -m benchmarks.indexing [--count N] JPEG...

The recipe decodes each file in full with Pillow, resizes it, and runs the same graph in float32, with the same fused
operators, on ONNX Runtime. It stores nothing, and its clock starts once its model is loaded. Inkling's starts before
the command does, on a new library, but not the first on the machine: that one also compiles the kernels.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.libraries import disk
from inkling_indexer.extractors import Extractors, Turn
from inkling_runtime.modes.directory import Directory
from inkling_runtime.wiring import Settings, connect
from inkling_vision.encoder import Encoder, prepare
from inkling_vision.encoder.checkpoint import Checkpoint
from inkling_vision.encoder.layout import MODEL_ID_FILE, TEXT, TOKEN_TABLE, TOKENIZER, VISION, Manifest, graph_path
from inkling_vision.encoder.session import Session, machine
from inkling_vision.encoder.source import fetch, get_model_id
from inkling_vision.encoder.towers import write_tower

COUNT = 300
COPY_PIXELS = 12_000_000
COPY_QUALITY = 92
"""About what cameras use."""
POLL_SECONDS = 0.05


class Race(NamedTuple):
    files: int
    copies: int
    """How many of the files are 12 MP copies of the others."""
    recipe: float
    words: float
    """Seconds until words and examples find every picture."""
    modes: float
    """Until every default mode does, but for the text in pictures."""
    disk: dict[str, float]


def float32_encoder(scratch: Path) -> Encoder:
    """The same model without 8-bit arithmetic, written into `scratch` unless it is there."""
    folder = scratch / "float32"
    if not folder.exists():
        settings, draft = Settings(), Path(tempfile.mkdtemp(dir=scratch))
        shipped = prepare(settings.model, settings.cache / "models")
        for tower in (VISION, TEXT):
            write_tower(Checkpoint(fetch(settings.model)), tower, graph_path(draft, tower))
        for name in (TOKENIZER, TOKEN_TABLE):
            (draft / name).symlink_to(shipped / name)
        forms = dict.fromkeys((VISION, TEXT), "float32")
        replace(Manifest.read(shipped), forms=forms, machine=machine()).write(draft)
        (draft / MODEL_ID_FILE).write_text(get_model_id(shipped))
        draft.rename(folder)
    return Encoder(folder)


def race(photos: Sequence[Path], scratch: Path, count: int = COUNT) -> Race:
    """On `count` files: these photos, and copies if they are too few. `scratch` must exist."""
    photos, side = photos[:count], float32_encoder(scratch).manifest.picture_side
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        work = Path(name)
        files = fill(work / "photos", photos, count)
        recipe = _recipe(files, graph_path(scratch / "float32", VISION), side)
        return Race(count, count - len(photos), recipe, *_inkling(work / "photos", work / "library", count))


def fill(folder: Path, photos: Sequence[Path], count: int) -> list[Path]:
    """A copy is baseline, as cameras write. Those of one photo differ in their last bytes, and so count as distinct."""
    folder.mkdir()
    files = [Path(shutil.copy(photo, folder / f"photo-{number}.jpg")) for number, photo in enumerate(photos)]
    for first, photo in enumerate(photos[: count - len(photos)]):
        with Image.open(photo) as image:
            scale = (COPY_PIXELS / image.width / image.height) ** 0.5
            copy = image.convert("RGB").resize((round(image.width * scale), round(image.height * scale)))
        copy.save(model := folder / "model.jpg", quality=COPY_QUALITY)
        for number in range(len(photos) + first, count, len(photos)):
            files.append(folder / f"copy-{number}.jpg")
            files[-1].write_bytes(model.read_bytes() + str(number).encode())
        model.unlink()
    return files


def _recipe(files: Sequence[Path], graph: Path, side: int) -> float:
    """One picture on each core, which is quicker than all cores on one picture."""
    session = Session(graph, threads=1)

    def embed(file: Path) -> None:
        with Image.open(file) as image:
            session(np.asarray(image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR)))

    embed(files[0])
    start = time.perf_counter()
    with ThreadPoolExecutor(Settings().threads) as pool:
        list(pool.map(embed, files))
    return time.perf_counter() - start


def _inkling(folder: Path, data: Path, count: int) -> tuple[float, float, dict[str, float]]:
    with connect(Settings(data=data.with_name("asked"), database=None, broker=None)) as runtime:
        directory = Directory(runtime.resources.bus)
        words = directory.default_descriptors("text") | directory.default_descriptors("example")
        modes = {name: directory.describe(name) for name in directory.names}
        prompt = Extractors(runtime.resources, modes, [], {}).keys_for(Turn.PROMPT)
    index = [sys.executable, "-m", "inkling_cli", "index"]
    alone = os.environ | {"INKLING_DATABASE": "", "INKLING_BROKER": ""}
    (empty := data.with_name("empty")).mkdir()
    subprocess.run([*index, empty, "--data", data.with_name("asked")], env=alone, check=True, capture_output=True)
    command = [*index, str(folder), "--data", str(data), "--off", "text.ocr"]
    start, seconds = time.perf_counter(), []
    with subprocess.Popen(command, env=alone, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for keys in (words, prompt):
                while True:
                    ended = process.poll() is not None
                    if _described(data, keys) == count:
                        break
                    if ended:
                        raise RuntimeError(f"`{' '.join(command)}` ended without describing every picture")
                    time.sleep(POLL_SECONDS)
                seconds.append(time.perf_counter() - start)
            process.wait()
        finally:
            process.terminate()
    return seconds[0], seconds[1], disk(data, count)


def _described(data: Path, keys: Collection[str]) -> int:
    """How many pictures have all these descriptors. A search reads whatever the catalog holds."""
    try:
        with closing(sqlite3.connect(f"{(data / 'catalog.sqlite3').as_uri()}?mode=ro", uri=True)) as db:
            held = dict(db.execute("SELECT key, count(*) FROM descriptors GROUP BY key").fetchall())
    except sqlite3.OperationalError:  # it is still being made
        return 0
    return min(held.get(key, 0) for key in keys)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=COUNT)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = race(arguments.photos, Path(scratch), arguments.count)
    print(f"{machine()}; {result.files} files, of which {result.copies} are 12 MP copies")
    print(f"the recipe         {result.recipe:6.1f} s")
    for name, seconds in (("words and example", result.words), ("all default modes", result.modes)):
        print(f"{name}  {seconds:6.1f} s, {result.recipe / seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
