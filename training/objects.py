"""Makes the covariance by which the `object` method whitens cells.

    python -m training.objects CALTECH_101

The folder holds a folder of photos for each class. It takes about a minute on one core.
"""

import argparse
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image

from inkling_region.object import COVARIANCE
from inkling_runtime.wiring import Runtime, Settings
from inkling_vision import heads

PHOTOS_PER_CLASS = 2
"""That makes 40,000 cells, for a covariance of 128 dimensions."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("caltech", type=Path)
    kinds = sorted(path for path in parser.parse_args().caltech.iterdir() if path.is_dir())
    with Runtime(Settings()) as runtime:
        if reason := runtime.resources.fetch_model():
            parser.error(reason)
        encoder = runtime.resources.encoder()
        paths = [path for kind in kinds for path in sorted(kind.glob("*.jpg"))[:PHOTOS_PER_CLASS]]
        photos = (np.array(Image.open(path).convert("RGB")) for path in paths)
        cells = np.reshape([heads.photo_cells(encoder.picture(photo)) for photo in photos], (-1, heads.DIMENSIONS))
    np.save(str(files("inkling_region") / COVARIANCE), np.cov(cells.T).astype(np.float32))


if __name__ == "__main__":
    main()
