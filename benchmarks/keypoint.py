"""Search a running server for turned crops of a folder's photos: `python -m benchmarks.keypoint URL PHOTOS`.

If the photos are in the library, each should come first. If they are not, no search should have a good hit.
"""

import base64
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks import tasks
from benchmarks.queries import jpegs


def crop(photo: Path, share: float, rng: np.random.Generator) -> str:
    """A square of the original's own pixels, as an inline JPEG."""
    pixels = cv2.imdecode(np.fromfile(photo, np.uint8), cv2.IMREAD_COLOR)
    assert pixels is not None
    side, frame = round(share * max(pixels.shape)), np.array(pixels.shape[1::-1])
    margin = np.minimum(side / 2**0.5, frame / 2)
    middle = rng.uniform(margin, frame - margin)
    onto = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(0, 360), 1)
    onto[:, 2] += side / 2 - middle
    return base64.b64encode(cv2.imencode(".jpg", cv2.warpAffine(pixels, onto, (side, side)))[1].data).decode()


@click.command(help=__doc__)
@click.argument("url")
@click.argument("photos", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--share", default=0.35, help="A crop's side, as a share of the photo's longer side.")
@click.option("--queries", default=60)
def main(url: str, photos: Path, share: float, queries: int) -> None:
    files, rng, runs = jpegs([photos]), np.random.default_rng(0), []
    for n in range(queries):
        photo = files[n % len(files)]
        results, milliseconds = tasks.search(url, [{"mode": "keypoint", "image": {"data": crop(photo, share, rng)}}])
        runs.append((Path(results["hits"][0]["path"]).name == photo.name, results["good"] > 0, milliseconds))
    first, good, times = zip(*runs, strict=True)
    median, slow = np.percentile(times, [50, 95])
    click.echo(f"of {queries}: {sum(first)} first, {sum(good)} with good hits; {median:.0f} ms, 95% in {slow:.0f}")


if __name__ == "__main__":
    main()
