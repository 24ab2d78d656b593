"""The embedding of the usual picture: python -m training.centre FOLDER...

It is the mean over a seeded sample of the folders' JPEGs. The shipped one is of Caltech-101 (Fei-Fei et al., 2004).
A new centre needs a new version of the embedding's index.
"""

import random
from pathlib import Path

import click
import numpy as np

from inkling_runtime.settings import Settings
from inkling_vision.decode import decode
from inkling_vision.encoder import DEFAULT_MODEL, Encoder, prepare
from inkling_vision.signs import FILE

OUTPUT = Path(__file__).parents[1] / "shared/inkling_vision" / FILE
SAMPLE = 400


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folders: tuple[Path, ...]) -> None:
    encoder = Encoder(prepare(DEFAULT_MODEL, Settings().cache / "models"))
    embeddings = []
    for file in random.Random(0).sample(sorted(file for each in folders for file in each.rglob("*.jpg")), SAMPLE):
        with file.open("rb") as stream:
            embeddings.append(encoder.picture(decode(stream).pixels).embedding)
    np.mean(embeddings, axis=0).astype("<f4").tofile(OUTPUT)


if __name__ == "__main__":
    main()
