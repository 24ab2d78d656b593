"""The part of a root that a run looks at."""

from dataclasses import dataclass, field


@dataclass
class Scope:
    """Folders are relative to the root, and end with a slash; the root itself is the empty string."""

    folders: set[str] = field(default_factory=set)
    """The files directly in these."""
    trees: set[str] = field(default_factory=set)
    """Everything under these."""

    @classmethod
    def everything(cls) -> Scope:
        return cls(trees={""})

    def tops(self) -> set[str]:
        """Its folders that lie within no other of them."""
        named = self.folders | self.trees
        return {folder for folder in named if named.isdisjoint(lineage(folder)[:-1])}

    def covers(self, folder: str) -> bool:
        return folder in self.folders or self.covers_tree(folder)

    def covers_tree(self, directory: str) -> bool:
        return not self.trees.isdisjoint(lineage(directory))

    def with_trees(self, directories: set[str]) -> Scope:
        return Scope(self.folders, self.trees | directories)

    def approaches(self) -> set[str]:
        """The folders that a walk goes through to reach it."""
        return {above for folder in self.folders | self.trees for above in lineage(folder)}

    def add(self, other: Scope) -> None:
        self.folders |= other.folders
        self.trees |= other.trees


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def lineage(folder: str) -> list[str]:
    """The root, and each folder from there down to this one."""
    return ["", *(folder[: place + 1] for place, letter in enumerate(folder) if letter == "/")]
