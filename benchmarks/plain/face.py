"""The `face` mode's baselines."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.plain import Pictures, Plain
from inkling_face import dsw, extra, identity, lfda, poses, roster
from inkling_face.faces import CHIPS
from inkling_face.mentions import mentions
from inkling_runtime.catalog.visibility import UNRESTRICTED
from inkling_runtime.modes import Descriptor, Parts, Unusable

Floats = NDArray[np.float32]


class Faces(NamedTuple):
    features: NDArray[Any]
    owners: NDArray[np.intp]
    pictures: int

    @classmethod
    def of(cls, block: Parts, features: NDArray[Any]) -> Faces:
        counts = np.diff(block["starts"])
        return cls(features, np.repeat(np.arange(len(counts)), counts), len(counts))

    def best(self, scores: NDArray[Any], faceless: float = 0) -> Floats:
        found = np.full(self.pictures, faceless, np.float32)
        np.maximum.at(found, self.owners, scores.astype(np.float32))
        return found


def warped(probe: dsw.Maps, grids: dsw.Maps, suppression: int, dilation: int, row_dilation: int) -> NDArray[Any]:
    """The cheapest warp of a probe onto each grid."""

    def cheapest(steps: NDArray[Any], price: int) -> NDArray[Any]:
        """From steps x shifts x ..."""
        ways = steps[0]
        for step in steps[1:]:
            moved = np.concatenate([ways[:1], ways, ways[-1:]]) + price
            ways = step + np.minimum(ways, np.minimum(moved[:-2], moved[2:]))
        return ways.min(axis=0)

    _, rows, columns, _ = grids.shape
    cells, samples = np.ascontiguousarray(grids.transpose(3, 2, 1, 0), np.int16), probe.T[..., None]
    costs = [
        [
            np.abs(cells - samples[:, right : right + 2 * columns : 2, down : down + 2 * rows : 2]).sum(0, np.int16)
            for down in range(probe.shape[0] - 2 * (rows - 1))
        ]
        for right in range(probe.shape[1] - 2 * (columns - 1))
    ]
    return cheapest(cheapest(np.minimum(costs, suppression).transpose(2, 0, 3, 1, 4), dilation), row_dilation)


def _grids(pictures: Pictures) -> Faces:
    return Faces.of(block := pictures.block(dsw.GRIDS), block["grid"])


def _dsw(probes: dsw.Maps, faces: Faces) -> Floats:
    least = np.min([warped(probe, faces.features, *dsw.COSTS) for probe in probes], axis=0)
    return faces.best(1 - least / (dsw.ROWS * dsw.COLUMNS * dsw.COSTS[0]))


def _embeddings(pictures: Pictures) -> Faces:
    """Each has its squared length after it."""
    block = pictures.block(identity.IDENTITIES)
    return Faces.of(block, np.column_stack([block["codes"] * block["scale"][:, None], block["square"]]))


def _identity(wanted: Floats, faces: Faces) -> Floats:
    wanted = np.atleast_2d(wanted)
    squares = faces.features @ np.column_stack([-2 * wanted, np.ones(len(wanted), np.float32)]).T
    return faces.best(1 - np.sqrt(np.maximum((squares + np.square(wanted).sum(axis=1)).min(axis=1), 0)))


def _projected(pictures: Pictures) -> tuple[Parts, Faces]:
    block, fitted = pictures.block(lfda.SLICES), pictures.view.fit(lfda.DISCRIMINANT)
    assert fitted
    fit = {**fitted.parts, "axes": fitted.parts["axes"].astype(np.float32)}
    photos = lfda.projected(fit, block["slices"], "photo") * lfda.WEIGHTS[:, None]
    return fit, Faces.of(block, photos.reshape(len(photos), -1))


def _lfda(features: NDArray[np.int8], loaded: tuple[Parts, Faces]) -> Floats:
    fit, faces = loaded
    return faces.best(faces.features @ lfda.of_drawing(fit, features).ravel(), lfda.FACELESS)


def _named(text: str, pictures: Pictures, descriptor: Descriptor) -> list[Parts]:
    """The faces that have a name in the text. The baseline is spared denials and other people's faces."""
    with pictures.view.catalog.read() as db:
        labels = [
            label for label in roster.read_labels(db, roster.build_label_filter(UNRESTRICTED)) if not label.denied
        ]
    wanted = set().union(*mentions(text, {label.person for label in labels}).wanted)
    labels = [label for label in labels if label.person in wanted][-roster.MOST_EXAMPLES :]
    stored = pictures.view.stored(descriptor, [label.row for label in labels])
    found = ((stored[label.row], poses.face_at(stored[label.row]["box"], label.box)) for label in labels)
    if not (faces := [{name: parts[name][face] for name in parts} for parts, face in found if face is not None]):
        raise Unusable("no face has that name")
    return faces


def _names(text: str, loaded: tuple[Pictures, Faces]) -> Floats:
    pictures, faces = loaded
    if extra.INSTALLED:
        named = _named(text, pictures, identity.IDENTITIES)
        return _identity(np.array([face["codes"] * face["scale"] for face in named]), faces)
    return _dsw(dsw.probes_of(face["chip"] for face in _named(text, pictures, CHIPS)), faces)


_WARPED = 1_000
PLAIN = {
    "identity": Plain(how="float32 product", load=_embeddings, score=_identity),
    "dsw": Plain(how="dynamic programming in NumPy", load=_grids, score=_dsw, most=_WARPED),
    "lfda": Plain(how="float32 product with photos projected beforehand", load=_projected, score=_lfda, most=25_000),
    "names": Plain(
        how="the default's plain version, from each named face",
        load=lambda pictures: (pictures, (_embeddings if extra.INSTALLED else _grids)(pictures)),
        score=_names,
        most=None if extra.INSTALLED else _WARPED,
    ),
}
