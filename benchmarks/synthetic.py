"""Grow a scratch library to COUNT pictures, for timing: `python -m benchmarks.synthetic DATA COUNT [MODE...]`.

The new pictures are synthetic. Each has rows of its own in the catalog, and a perturbed copy of a real picture's
descriptors in the indexes (of the modes that are named, or of all). What refinements read from the catalog is the real
picture's, through a view, or a million pictures would need as much disk as real ones. So its folders are taken
offline, and nothing more can be indexed into it: never run this on one that you want to keep.
"""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

import click
import numpy as np

from inkling_example.duplicates import groups
from inkling_example.duplicates.fingerprint import FINGERPRINT
from inkling_runtime import registry
from inkling_runtime.modes import Descriptor, Parts, blocks
from inkling_runtime.modes.segment import Segment
from inkling_runtime.modes.segments import SEGMENT_BYTES
from inkling_runtime.modes.shard import Shard
from inkling_runtime.packing import pack, unpack
from inkling_runtime.wiring import Runtime, Settings

BATCH = 250
"""Pictures in one revision."""
BORROWED = 1 / 3
SHORTEST = 32
"""Shorter parts, such as scales and boxes, are copied as they are."""

_COPIES = """
UPDATE OR IGNORE roots SET collection = (SELECT id FROM collections WHERE name = 'default');
UPDATE roots SET path = CAST('/synthetic' || CAST(path AS TEXT) AS BLOB), online = 0;
INSERT INTO roots (collection, kind, path, exclude, online)
    SELECT id, 'folder', CAST('/synthetic' AS BLOB), '[]', 0 FROM collections WHERE name = 'default';
CREATE TABLE copies (picture INTEGER PRIMARY KEY, original INTEGER, revision INTEGER);
CREATE INDEX copies_by_revision ON copies (revision);
ALTER TABLE descriptors RENAME TO real_descriptors;
ALTER TABLE thumbnails RENAME TO real_thumbnails;
CREATE VIEW descriptors AS SELECT picture, key, revision, parts FROM real_descriptors UNION ALL
    SELECT c.picture, key, c.revision, parts FROM copies c CROSS JOIN real_descriptors r ON r.picture = original;
CREATE VIEW thumbnails AS SELECT picture, jpeg FROM real_thumbnails UNION ALL
    SELECT c.picture, jpeg FROM copies c CROSS JOIN real_thumbnails r ON r.picture = original;
"""
_PLACES = """
INSERT INTO files (id, root, path, size, stamp)
    SELECT :file + picture, (SELECT max(id) FROM roots),
        CAST(printf('%d/%d.jpg', picture / 1000, picture) AS BLOB), 0, ''
    FROM copies WHERE picture >= :first;
INSERT INTO appearances (file, page, picture, format, since)
    SELECT :file + picture, 0, picture, 'JPEG', revision FROM copies WHERE picture >= :first;
INSERT INTO picture_metadata (picture, source, collection, earliest, latest, sort_date)
    SELECT c.picture, source, collection, earliest, latest, sort_date
    FROM copies c JOIN picture_metadata m ON m.picture = original WHERE c.picture >= :first AND source = 'file';
INSERT INTO changes (revision, picture) SELECT revision, picture FROM copies WHERE picture >= :first;
UPDATE library SET revision = max(revision, (SELECT max(revision) FROM copies))
"""


def crossed(block: Parts, descriptor: Descriptor, rng: np.random.Generator) -> Parts:
    """A third of each long part comes from another picture. That keeps any packing valid, which noise would not."""
    result, place = dict(block), rng.uniform(0, 1 - BORROWED)
    donors = None
    for name, part in block.items():
        if name not in (*descriptor.listed, blocks.STARTS) and part[0].size >= SHORTEST:
            flat = part.reshape(len(part), -1).copy()
            donors = rng.permutation(len(part)) if donors is None else donors
            run = slice(int(place * flat.shape[1]), int((place + BORROWED) * flat.shape[1]))
            flat[:, run] = flat[donors, run]
            flat.flags.writeable = False
            result[name] = flat.reshape(part.shape)
    return result


def scrambled(block: Parts, descriptor: Descriptor, rng: np.random.Generator) -> Parts:
    """Keypoints keep their words, as a similar scene's would, but lose their arrangement and one bit in eight."""
    count = len(block["words"])
    flipped = np.bitwise_and.reduce(rng.integers(0, 2**64, (3, count), np.uint64))
    places = block["places"].view(np.uint32)[rng.integers(0, max(count, 1), count)].view(np.uint8)
    signatures = block["signatures"] ^ flipped
    places.flags.writeable = signatures.flags.writeable = False
    return {**block, "signatures": signatures, "places": places}


PERTURB: dict[str, Callable[[Parts, Descriptor, np.random.Generator], Parts]] = {
    "sift": scrambled,
    "harris": scrambled,
    "akaze": scrambled,
}
"""By a descriptor's name, for those that `crossed` does not suit."""


def scanned(modes: Iterable[str] = (), *, defaults: bool = False) -> list[Descriptor]:
    """What these modes' methods scan, or all modes'; or only their defaults."""
    loaded = [registry.modes()[name].load() for name in modes or registry.modes()]
    methods = (each for mode in loaded for each in mode.methods if not defaults or each.name in mode.default.weights)
    return list({each.key: each for method in methods if method.scans for each in method.descriptors}.values())


def grow(data: Path, count: int, descriptors: Iterable[Descriptor]) -> None:
    """It may be called again, with a larger count or with other descriptors."""
    with Runtime(Settings(data=data, database=None, broker=None)) as runtime:
        catalog, shard = runtime.resources.catalog, Shard(runtime.resources, 0, 1)
        with closing(sqlite3.connect(data / "catalog.sqlite3")) as db:
            db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'copies'").fetchone():
                for descriptor in scanned():
                    shard.segments(descriptor, catalog.revision())
                db.execute("INSERT OR IGNORE INTO collections (name, methods) VALUES ('default', '[]')")
                db.executescript(_COPIES)
            _add_pictures(db, count)
            for descriptor in descriptors:
                for folder in (runtime.resources.indexes / descriptor.key).glob("0of1*/"):
                    _extend_index(db, descriptor, folder)


def settle(data: Path) -> None:
    """Note that there are no duplicates. A server would otherwise compare every picture, once, in the background."""
    with closing(sqlite3.connect(data / "catalog.sqlite3")) as db:
        [(uuid, last)] = db.execute("SELECT uuid, (SELECT max(row) FROM pictures) FROM library")
        latest = "SELECT revision FROM descriptors WHERE key = ? ORDER BY revision DESC LIMIT 1"
        (revision,) = db.execute(latest, [FINGERPRINT.key]).fetchone() or (0,)
    state = {"revision": revision, "waiting": 0, "compared": np.ones(last + 1, bool), "marked": []}
    (folder := data / "indexes" / uuid / FINGERPRINT.key).mkdir(parents=True, exist_ok=True)
    none = np.empty(0, np.int32)
    (folder / f"groups-v{groups.VERSION}").write_bytes(pack(state | {"rows": none, "groups": none}))


def _add_pictures(db: sqlite3.Connection, count: int) -> None:
    query = "SELECT DISTINCT picture FROM appearances WHERE picture NOT IN (SELECT picture FROM copies) ORDER BY 1"
    real = np.array([row for (row,) in db.execute(query)])
    [(made, last, file, revision)] = db.execute(
        "SELECT (SELECT count(*) FROM copies), (SELECT max(row) FROM pictures), (SELECT max(id) FROM files), revision "
        "FROM library"
    )
    rng, new = np.random.default_rng(last), np.arange(count - len(real) - made)
    if not len(new):
        return
    copies = np.column_stack([last + 1 + new, np.resize(rng.permutation(real), len(new)), revision + 1 + new // BATCH])
    ids = rng.bytes(16 * len(new)).hex()
    with db:
        db.executemany("INSERT INTO copies VALUES (?, ?, ?)", copies.tolist())
        db.executemany(
            "INSERT INTO pictures (row, id, width, height) SELECT ?, ?, width, height FROM pictures WHERE row = ?",
            ((row, ids[32 * n : 32 * n + 32], original) for n, (row, original, _) in enumerate(copies.tolist())),
        )
        for statement in _PLACES.split(";"):
            db.execute(statement, {"file": file, "first": last + 1})


def _extend_index(db: sqlite3.Connection, descriptor: Descriptor, folder: Path) -> None:
    after = max((int(file.name.split("-")[1]) for file in folder.glob("[0-9]*")), default=0)
    query = "SELECT picture, parts FROM real_descriptors WHERE key = ? ORDER BY picture"
    real = {row: unpack(parts) for row, parts in db.execute(query, [descriptor.key])}
    copies = np.array(db.execute("SELECT * FROM copies WHERE revision > ?", [after]).fetchall(), int).reshape(-1, 3)
    copies = copies[np.isin(copies[:, 1], list(real))]
    if not len(copies):
        return
    originals = np.searchsorted(list(real), copies[:, 1])
    stored = blocks.stacked(list(real.values()), descriptor.listed)
    real.clear()
    # As large as the product's own segments become.
    each = sum(part.nbytes for part in stored.values()) / (originals.max() + 1)
    batches = max(int(SEGMENT_BYTES / each / BATCH), 1)
    rng, index, pieces = np.random.default_rng(after), descriptor.scanned, []
    cuts = np.flatnonzero(np.diff(copies[:, 2]))[batches - 1 :: batches] + 1
    for some in np.split(np.arange(len(copies)), cuts):
        block = blocks.taken(stored, originals[some], descriptor.listed)
        built = index.build(PERTURB.get(descriptor.name, crossed)(block, descriptor, rng))
        rows, revisions = copies[some, 0].astype(np.int32), copies[some, 2]
        pieces.append(Segment(after, after := int(revisions[-1]), rows, revisions, built))
        if index.whole or some[-1] == len(copies) - 1 or 2 * sum(piece.size for piece in pieces) > SEGMENT_BYTES:
            segment = Segment.joining(pieces, index.listed) if pieces[1:] else pieces[0]
            segment.save(folder / segment.name)
            pieces = []


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("count", type=int)
@click.argument("modes", nargs=-1)
def main(data: Path, count: int, modes: tuple[str, ...]) -> None:
    grow(data, count, scanned(modes))


if __name__ == "__main__":
    main()
