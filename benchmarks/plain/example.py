"""The `example` mode's methods, for one example, on float32 matrices."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.plain import Pictures, Plain
from inkling_example import fourier, haralick, histogram, luv, orientation
from inkling_example.deflated import inflated
from inkling_example.duplicates import copies
from inkling_example.duplicates.fingerprint import FINGERPRINT, LENGTH
from inkling_example.duplicates.lookup import NEAR, UNIT, Candidate
from inkling_example.duplicates.thumbnails import thumbnail
from inkling_example.duplicates.verdict import judge
from inkling_example.signature import Floats, Wanted
from inkling_runtime.modes import Descriptor, Parts
from inkling_runtime.modes.encoded import EMBEDDING
from inkling_vision.virtual import decoded

STRIP = 1_000
"""Pictures whose products with all the probes are held at once."""


def _city_block(descriptor: Descriptor) -> Plain:
    def floats(parts: Parts) -> Floats:
        return (inflated(parts) if descriptor.listed else parts["codes"]) / np.float32(255)

    def score(wanted: Wanted, matrix: Floats) -> Floats:
        return -np.abs(matrix - floats(wanted.examples.parts[0])).sum(axis=1)

    return Plain(
        how="float32 city-block distance",
        load=lambda pictures: np.stack([floats(parts) for parts in pictures.each(descriptor)]),
        score=score,
    )


def _luv_roots(parts: Parts, colours: NDArray[np.uint8]) -> Floats:
    counts = np.bincount(colours[inflated(parts, np.uint16)], minlength=luv.COLOURS)
    return np.sqrt(counts / counts.sum(), dtype=np.float32)


def _load_luv(pictures: Pictures) -> tuple[NDArray[np.uint8], Floats]:
    palette = pictures.view.fit(luv.PALETTE)
    assert palette
    colours = palette.parts["colours"]
    return colours, np.stack([_luv_roots(parts, colours) for parts in pictures.each(luv.SAMPLES)])


def _luv(wanted: luv.Wanted, loaded: tuple[NDArray[np.uint8], Floats]) -> Floats:
    colours, matrix = loaded
    return -np.abs(matrix - _luv_roots(wanted.examples.parts[0], colours)).sum(axis=1)


def _copies(sought: copies.Sought, loaded: tuple[Pictures, Floats]) -> Floats:
    pictures, anchors = loaded
    probes = sought.probes.codes.T / np.float32(UNIT)
    strips = (anchors[start : start + STRIP] for start in range(0, len(anchors), STRIP))
    cosines = np.concatenate(
        [(each.reshape(-1, LENGTH) @ probes).reshape(len(each), -1).max(axis=1) for each in strips]
    )
    cosines[cosines < NEAR] = 0
    with pictures.view.catalog.read() as db:
        for place in np.argsort(-cosines)[: min(copies.JUDGED, np.count_nonzero(cosines))].tolist():
            anchor, probe = divmod(int((anchors[place] @ probes).argmax()), probes.shape[1])
            other = thumbnail(db, int(pictures.rows[place]))
            if other is not None and judge(sought.pixels, sought.probes, Candidate(place, anchor, probe, 0), other):
                cosines[place] += copies.ODDS
    return cosines


PLAIN = {
    "embedding": Plain(
        how="float32 product",
        load=lambda pictures: decoded(pictures.block(EMBEDDING)),
        score=lambda wanted, matrix: matrix @ decoded(wanted.examples.parts[0]),
    ),
    "histogram": _city_block(histogram.USUAL),
    "luv": Plain(how="float32 city-block distance", load=_load_luv, score=_luv),
    "haralick": _city_block(haralick.COMPARISON.descriptor),
    "fourier": _city_block(fourier.COMPARISON.descriptor),
    "orientation": _city_block(orientation.COMPARISON.descriptor),
    "copies": Plain(
        how="float32 product with every probe, and the same verdicts",
        load=lambda pictures: (pictures, pictures.block(FINGERPRINT)["anchors"] / np.float32(UNIT)),
        score=_copies,
    ),
}
