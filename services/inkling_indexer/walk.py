"""Lists the files of a root without opening any."""

import errno
import os
import stat
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from inkling_indexer.entries import NO_STAMP, Entry, Skip, extension_of, stamp_of, unreadable
from inkling_indexer.exclusions import Exclusions, folded
from inkling_indexer.metadata import sidecars_of
from inkling_indexer.mounts import Mount, MountTable, get_identity
from inkling_indexer.scope import Scope
from inkling_vision.decode import EXTENSIONS, RAW_EXTENSIONS

LONGEST_FOLDER = 2_000
"""Bytes below the root. With a file's name, that fits the 2,704 of an entry in a PostgreSQL index."""

_LEADS_NOWHERE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


class Walk:
    def __init__(self, root: int, top: str, exclude: Sequence[str] = (), elsewhere: Collection[Path] = ()) -> None:
        """`elsewhere` holds real paths not to enter: the collection's roots, and Inkling's own folders."""
        self._root, self._top = root, top.rstrip("/") + "/"
        self._exclusions = Exclusions(top, exclude)
        self._elsewhere = {Path(top).resolve(), *elsewhere}
        self._linked: set[Path] = set()
        self.unseen: set[str] = set()
        """Folders that could not be listed, and dead links, which may be folders on a drive that is away."""
        self.mounts: dict[str, Mount] = {}
        """The visited directories at which another file system begins."""
        self._mount_table = MountTable()
        self._identities: dict[str, tuple[int, int] | None] = {}

    def entries(self, scope: Scope) -> Iterator[Entry]:
        approaches = scope.approaches()
        real_top = Path(self._top).resolve()
        self._identities[""] = get_identity(self._top)
        if self._mount_table.is_mount_point(real_top):
            self.mounts[""] = Mount(real_top)
        waiting = [("", real_top)]
        while waiting:
            folder, real = waiting.pop()
            try:
                files, subfolders = self._list(folder)
            except OSError as error:
                if error.errno not in _LEADS_NOWHERE:
                    self.unseen.add(folder)
                    if folder and scope.covers(folder):
                        yield self._faulty(folder, NO_STAMP, unreadable(error))
                continue
            if scope.covers(folder):
                yield from self._describe(folder, files)
            for item in reversed(subfolders):
                below = f"{folder}{item.name}/"
                if (below in approaches or scope.covers(below)) and (target := self._enter(item, real)):
                    waiting.append((below, target))
                    self._detect_mount(below, target, real, is_link=item.is_symlink())

    def has_file_system_changed(self) -> bool:
        """Whether the root or one of `mounts` has been unmounted or replaced since the listing reached it."""
        return any(get_identity(self._top + directory) != identity for directory, identity in self._identities.items())

    def finds_anything(self) -> bool:
        return any(not entry.fault for entry in self.entries(Scope.everything()))

    def _detect_mount(self, directory: str, real_path: Path, real_parent: Path, *, is_link: bool) -> None:
        if is_link or self._mount_table.is_mount_point(real_path):
            mount_point = self._mount_table.find_mount_point(real_path)
            if mount_point != self._mount_table.find_mount_point(real_parent):
                self.mounts[directory] = Mount(mount_point)
                self._identities[directory] = get_identity(real_path)

    def _list(self, folder: str) -> tuple[list[os.DirEntry[str]], list[os.DirEntry[str]]]:
        if len(os.fsencode(folder)) > LONGEST_FOLDER:
            raise OSError(errno.ENAMETOOLONG, f"its path is longer than {LONGEST_FOLDER:,} bytes")
        files: list[os.DirEntry[str]] = []
        subfolders: list[os.DirEntry[str]] = []
        with os.scandir(self._top + folder) as listing:
            for item in sorted(listing, key=lambda item: item.name):
                try:
                    is_folder = item.is_dir()
                except OSError:  # `_describe` meets the same error, and reports it
                    is_folder = False
                if not self._exclusions.excludes(folder, item.name, is_folder=is_folder):
                    (subfolders if is_folder else files).append(item)
        return files, subfolders

    def _enter(self, item: os.DirEntry[str], parent: Path) -> Path | None:
        """A subfolder's real path, unless it is listed some other way or leads back to where we came from."""
        real = Path(os.path.realpath(item.path)) if item.is_symlink() else parent / item.name
        if real in self._elsewhere or real in self._linked:
            return None
        if item.is_symlink():
            if any(real.is_relative_to(known) for known in (*self._elsewhere, *self._linked)):
                return None
            if parent.is_relative_to(real) or Path(self._top).resolve().is_relative_to(real):
                return None
            self._linked.add(real)
        return real

    def _describe(self, folder: str, files: list[os.DirEntry[str]]) -> Iterator[Entry]:
        regular = {}
        for item in files:
            path = folder + item.name
            try:
                status = item.stat()
            except OSError as error:
                self.unseen.add(f"{path}/")
                if error.errno not in _LEADS_NOWHERE:
                    yield self._faulty(path, NO_STAMP, unreadable(error))
                elif item.is_symlink():
                    yield self._faulty(path, "link", Skip("a link that leads nowhere"))
                continue
            if stat.S_ISREG(status.st_mode):
                regular[item.name] = status
            else:
                yield self._faulty(path, "special", Skip("not a regular file"))

        sidecars, companions = sidecars_of(regular), _companions_of(regular)
        use_counts = Counter(sidecar for own in sidecars.values() for sidecar in own)
        here = self._top + folder
        for name, status in regular.items():
            own, paired = sidecars.get(name, ()), companions.get(name, ())
            relative_path, location = os.fsencode(folder + name), here + name
            if not (own or paired):  # most files; this is the inner loop of a rescan
                yield Entry(
                    self._root, relative_path, location, status.st_size, stamp_of(status), changed=status.st_ctime
                )
                continue
            neighbours = [(other, regular[other]) for other in (*own, *paired)]
            shared = [sidecar for sidecar in own if use_counts[sidecar] > 1]
            yield Entry(
                root=self._root,
                path=relative_path,
                location=location,
                size=status.st_size,
                stamp=stamp_of(status, neighbours, context=ascii(shared) if shared else ""),
                sidecars=tuple(here + other for other in own),
                shared_sidecars=tuple(here + other for other in shared),
                companions=tuple(os.fsencode(folder + other) for other in paired),
                changed=max([status.st_ctime, *(other.st_ctime for _, other in neighbours)]),
            )

    def _faulty(self, path: str, stamp: str, fault: Skip) -> Entry:
        return Entry(self._root, os.fsencode(path), self._top + path, 0, stamp, fault=fault)


def _companions_of(names: Collection[str]) -> dict[str, list[str]]:
    """For each camera RAW, the pictures beside it that may be the same shot."""
    raws = [name for name in names if extension_of(name) in RAW_EXTENSIONS]
    developed = defaultdict(list)
    for name in names if raws else ():
        if (extension := extension_of(name)) in EXTENSIONS and extension not in RAW_EXTENSIONS:
            developed[_stem(name)].append(name)
    return {name: developed[_stem(name)] for name in raws}


def _stem(name: str) -> str:
    return folded(name.rpartition(".")[0])
