"""Makes the weights of `inkling_vision.heads`.

    python -m training.fit CALTECH_101 TU_BERLIN CACHE

The first two are folders with a folder of pictures for each class. Encoding them takes about ten minutes on one core,
and is kept in CACHE; empty it after changing how drawings are made. The fit itself has a closed form.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.linalg import eigh

from inkling_edge.encoding import PEN, SIDE, on_paper
from inkling_edge.ink import ink, strokes
from inkling_runtime.modes import Query
from inkling_runtime.wiring import Runtime, Settings
from inkling_vision import heads, vectors
from inkling_vision.cells import GRID
from inkling_vision.encoder import Encoder
from inkling_vision.raster import resized
from training import cutouts
from training.drawings import Pixels, pair

Floats = NDArray[np.float32]

INKED = 0.04
"""The share of ink from which a cell counts as drawn on."""
CELL_RIDGE = 4.0
SUBJECT_RIDGE = 2.0
"""In units of the mean variance. Results change little between half and twice these."""
SKETCHES_PER_CLASS = 8
PICTURES_AT_ONCE = 25


class Encoded(NamedTuple):
    embeddings: Floats
    patches: NDArray[np.float16]
    """Pictures x cells x the channels of all layers."""
    inked: NDArray[np.bool_]

    def mean(self) -> Floats:
        """Of each cell, which takes out the encoder's sense of position along with the style."""
        return self.patches.mean(axis=0, dtype=np.float32)


@cache
def made_up(caltech: Path) -> list[tuple[Pixels, Pixels]]:
    things, scenes = cutouts.sources(caltech)
    sources, random = things + scenes[::3], np.random.default_rng(0)
    order = random.permutation(len(sources))
    return [pair(sources[index], scenes[random.integers(len(scenes))], random) for index in order]


def by_people(folder: Path, encoder: Encoder) -> Iterator[Pixels]:
    """TU-Berlin's sketches fill their canvases, so they are given margins."""
    random = np.random.default_rng(0)
    for kind in sorted(path for path in folder.iterdir() if path.is_dir()):
        for path in sorted(kind.glob("*.png"))[:SKETCHES_PER_CLASS]:
            lines = ink(Query(encoder=lambda: encoder, image=np.array(Image.open(path).convert("RGBA"))))
            room = int(len(lines) * random.uniform(0, 0.5))
            margins = [(before, room - before) for before in random.integers(0, room + 1, 2)]
            yield on_paper(strokes(np.pad(lines, margins), SIDE, SIDE, PEN))


def encode(encoder: Encoder, path: Path, pictures: Callable[[], Iterator[Pixels]]) -> Encoded:
    if not path.exists():
        rows = []
        for pixels in pictures():
            features = encoder.picture(pixels)
            inked = resized(1 - pixels[..., 0] / np.float32(255), GRID, GRID).ravel() > INKED
            rows.append((features.embedding, heads.joined(features).astype(np.float16), inked))
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, *map(np.stack, zip(*rows, strict=True)))
    with np.load(path) as arrays:
        return Encoded(*arrays.values())


def common_axes(photos: Encoded, drawings: Encoded) -> Floats:
    """The directions along which a drawn cell and the photo's cell under it agree most, best first.

    This is canonical correlation analysis with one projection for both sides, which carries over to people's
    sketches better than two do.
    """
    width = photos.patches.shape[2]
    moments, totals = np.zeros((2, width, width)), np.zeros((2, width))
    for start in range(0, len(photos.patches), PICTURES_AT_ONCE):
        rows = slice(start, start + PICTURES_AT_ONCE)
        photo, drawing = (side.patches[rows][drawings.inked[rows]].astype(np.float32) for side in (photos, drawings))
        for index, values in enumerate((photo + drawing, photo - drawing)):
            moments[index] += values.T @ values
            totals[index] += values.sum(axis=0)
    count = drawings.inked.sum()
    sums, differences = moments / count - totals[:, :, None] * totals[:, None, :] / count**2
    agreement, variance = (sums - differences) / 4, (sums + differences) / 4
    by_layer = np.diag(variance).reshape(-1, heads.CHANNELS).mean(axis=1).repeat(heads.CHANNELS)
    best = width - heads.DIMENSIONS, width - 1
    return eigh(agreement, variance + CELL_RIDGE * np.diag(by_layer), subset_by_index=best)[1][:, ::-1].astype("f4")


def cell_weights(photos: Encoded, drawings: Encoded, sketches: Encoded) -> dict[str, Floats]:
    project = common_axes(photos, drawings)
    offsets = -sketches.mean() @ project
    drawn = sketches.patches[sketches.inked].astype(np.float32) @ project + offsets[np.nonzero(sketches.inked)[1]]
    drawn = vectors.unit(drawn)
    usual = drawn.T @ drawn
    return {
        "project": project,
        "photo.offsets": -photos.mean() @ project,
        "drawing.offsets": offsets,
        "drawing.moments": usual * (len(usual) / np.trace(usual)),
    }


def subject_weights(photos: Encoded, drawings: Encoded, sketches: Encoded) -> dict[str, Floats]:
    """Damps the directions along which a drawing's embedding strays from its photo's."""
    variances, axes = np.linalg.eigh(np.cov((photos.embeddings - drawings.embeddings).T))
    variances, axes = variances[-heads.STRAYS :] / variances.mean(), axes[:, -heads.STRAYS :]
    strays = axes * np.sqrt(1 - (1 + variances / SUBJECT_RIDGE) ** -0.5)
    mean = (drawings.embeddings.mean(axis=0) + sketches.embeddings.mean(axis=0)) / 2
    bank = heads.steadied(sketches.embeddings - mean, strays)
    return {"subject.mean": mean, "subject.strays": strays, "subject.bank": bank}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("caltech", "sketches", "cache"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    with Runtime(Settings()) as runtime:
        if reason := runtime.resources.fetch_model():
            parser.error(reason)
        encoder = runtime.resources.encoder()
        sets: dict[str, Callable[[], Iterator[Pixels]]] = {
            "photos": lambda: (photo for photo, _ in made_up(args.caltech)),
            "drawings": lambda: (np.dstack([255 - lines] * 3) for _, lines in made_up(args.caltech)),
            "sketches": partial(by_people, args.sketches, encoder),
        }
        encoded = [encode(encoder, args.cache / f"{name}.npz", pictures) for name, pictures in sets.items()]
    weights = cell_weights(*encoded) | subject_weights(*encoded)
    halves = {name: array.astype(np.float16) for name, array in weights.items()}
    np.savez_compressed(str(files("inkling_vision") / heads.FILE), allow_pickle=False, **halves)


if __name__ == "__main__":
    main()
