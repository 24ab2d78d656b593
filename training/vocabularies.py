"""Learn the `keypoint` methods' vocabularies: python -m training.vocabularies CALTECH_101 [METHOD...]

Writes services/inkling_keypoint/METHOD.npz. Raise the version of a method's descriptor whenever its file changes.
"""

from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.stats import norm, ortho_group
from sklearn.cluster import KMeans

from inkling_keypoint.mode import METHODS
from inkling_keypoint.points import Floats
from inkling_keypoint.vocabulary import BITS, CODES, FARTHEST, RARITY_STEP, WORDS, Vocabulary, path_of

PICTURES = 1_200
CLUSTERED = 60_000
"""Points, for the codebooks. All count towards the words' frequencies."""
WHITENING = 0.25
"""Each principal component is divided by its deviation to this power; 1 would whiten, and amplify noise."""
PROBING = 20_000
"""Points that are looked up, to see how near others come by chance."""


def learn(pictures: list[Floats], rng: np.random.Generator) -> Vocabulary:
    vectors = np.concatenate(pictures)
    sample = vectors[rng.choice(len(vectors), min(CLUSTERED, len(vectors)), replace=False)]
    mean = sample.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    size = min(BITS, len(mean))
    # Dealt out as 1, 2, 2, 1, so that both halves hold about the same variance.
    order = np.argsort(-variances)[:size][np.argsort((np.arange(size) + 1) // 2 % 2, kind="stable")]
    projection = (axes[:, order] / variances[order] ** (WHITENING / 2)).astype(np.float32)
    clustering = KMeans(CODES, init="random", n_init=1, max_iter=25, random_state=0)
    codebooks = np.float32(
        [clustering.fit(half).cluster_centers_ for half in np.hsplit((sample - mean) @ projection, 2)]
    )
    planes = np.hstack([ortho_group.rvs(size, random_state=rng) for _ in range(BITS // size)]).astype(np.float32)
    draft = Vocabulary(mean, projection, codebooks, planes, np.ones(BITS), np.zeros(WORDS, np.uint8), np.zeros(0))

    encoded = [draft.encode(draft.project(picture)) for picture in pictures]
    words, signatures = (np.concatenate(each) for each in zip(*encoded, strict=True))
    counts = np.bincount(words, minlength=WORDS) + 1
    projected = draft.project(sample)
    owners = np.repeat(np.arange(len(pictures)), [len(picture) for picture in pictures])
    asking = rng.choice(len(vectors), PROBING)
    return draft._replace(
        spread=np.abs((projected - draft.centres(draft.encode(projected)[0])) @ planes).mean(axis=0),
        rarity=np.rint(-np.log(counts / counts.sum()) / RARITY_STEP).astype(np.uint8),
        nearness=nearness(draft, vectors[asking], owners[asking], words, signatures, owners),
    )


def nearness(
    draft: Vocabulary,
    asking: Floats,
    askers: NDArray[np.intp],
    words: NDArray[np.uint16],
    signatures: NDArray[np.uint64],
    owners: NDArray[np.intp],
) -> Floats:
    """From points of different pictures that share a word. Each asking point counts once, however common its word."""
    order = np.argsort(words)
    starts = np.searchsorted(words[order], np.arange(WORDS + 1))
    probes = draft.probes(draft.project(asking))
    counts = np.zeros(FARTHEST + 1)
    for word, signature, sure, asker in zip(*(part[:, 0] for part in probes[:3]), askers, strict=True):
        others = order[starts[word] : starts[int(word) + 1]]
        differing = signatures[others[owners[others] != asker]] ^ signature
        distances = np.bitwise_count(differing) + 2 * np.bitwise_count(differing & sure)
        counts += np.bincount(distances.clip(0, FARTHEST), minlength=FARTHEST + 1) / max(len(distances), 1)
    # A normal curve through two quantiles: the far tail is of true matches, since the set repeats some pictures.
    low, middle = np.interp(norm.cdf([-1, 0]), np.cumsum(counts) / counts.sum(), np.arange(FARTHEST + 1))
    return -norm.logcdf(np.arange(FARTHEST + 1), middle, middle - low).astype(np.float32)


@click.command(help=__doc__)
@click.argument("caltech", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
def main(caltech: Path, names: tuple[str, ...]) -> None:
    files = sorted(caltech.rglob("*.jpg"))
    for method in METHODS:
        if method.name in names or not names:
            rng = np.random.default_rng(0)
            pictures = (np.array(Image.open(files[i]).convert("RGB")) for i in rng.permutation(len(files))[:PICTURES])
            learnt = learn([method.kind.points(pixels)[0].vectors for pixels in pictures], rng)
            np.savez_compressed(path_of(method.name), **learnt._asdict())


if __name__ == "__main__":
    main()
