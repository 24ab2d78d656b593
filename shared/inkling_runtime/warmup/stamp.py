"""What has been compiled, and from which sources."""

import ast
import hashlib
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from inkling_runtime import registry

_SHARED = {"inkling", "inkling_runtime", "inkling_vision"}
_WITHOUT_ARITHMETIC = {"inkling", "inkling_runtime"}
"""Every mode imports these, and none of its kernels reads them."""


class Stamp(BaseModel):
    setting: str = ""
    """A digest of the installed packages and Numba's variables; empty until everything has been compiled."""
    sources: dict[Path, str] = {}
    """A digest of each module of ours, and of other packages' modes."""
    kernels: dict[Path, list[Path]] = {}
    """Each file that Numba wrote, and the sources that may have gone into it."""

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            return cls.model_validate_json(file.read_bytes())
        except OSError, ValidationError:
            return cls()

    @classmethod
    def of_this_process(cls) -> Self:
        stamp = cls(setting=_setting(), sources={_file(each): _digest(_file(each)) for each in _modules().values()})
        for kernel in kernels():
            name = f"{Path(kernel.py_func.__code__.co_filename).stem}.{kernel.py_func.__qualname__}"
            sources = _sources(kernel.py_func.__module__)
            for file in Path(kernel.stats.cache_path).glob(f"{name}-{kernel.py_func.__code__.co_firstlineno}.*.nb?"):
                stamp.kernels[file] = sources
        return stamp

    def write(self, file: Path) -> None:
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_text(self.model_dump_json(), encoding="utf-8")
        draft.replace(file)

    def joined(self, other: Stamp) -> Stamp:
        return Stamp(setting=self.setting, sources=self.sources | other.sources, kernels=self.kernels | other.kernels)

    def holds(self) -> bool:
        return self.setting == _setting() and not self._changed() and all(file.exists() for file in self.kernels)

    def sweep(self) -> None:
        """Delete what is stale. Numba looks only at a kernel's own file, and not at what that imports."""
        changed = self._changed()
        for file, sources in self.kernels.items():
            if not changed.keys().isdisjoint(sources):
                file.unlink(missing_ok=True)
        self.setting, self.sources = "", self.sources | changed

    def _changed(self) -> dict[Path, str]:
        return {file: now for file, then in self.sources.items() if (now := _digest(file)) != then}


def installation() -> str:
    """Names this environment on this kind of processor. A cache folder may be shared by several of either."""
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

    processor = [platform.machine(), get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot tell on every system
        processor.append(get_host_cpu_features().flatten())
    return _hash(ascii([sys.prefix, __file__, processor]).encode())


def kernels() -> Iterator[Any]:
    """Those in the modules that have been imported, that Numba keeps on disk."""
    from numba.extending import is_jitted

    for name, module in _modules().items():
        for value in list(vars(module).values()):
            if is_jitted(value) and value.py_func.__module__ == name and value.stats.cache_path:
                yield value


def _modules() -> dict[str, ModuleType]:
    points = (*registry.modes().values(), *registry.services().values())
    packages = _SHARED | {_package(point.module) for point in points}
    loaded = dict(sys.modules).items()
    return {name: each for name, each in loaded if _package(name) in packages and getattr(each, "__file__", None)}


@cache
def _sources(name: str) -> list[Path]:
    """The module, and all that it imports at its top, directly or not."""
    modules, found = _modules(), [name]
    skipped = _WITHOUT_ARITHMETIC - {_package(name)}
    for each in found:
        found += {new for new in _imports(modules[each]) if new in modules and _package(new) not in skipped} - {*found}
    return [_file(modules[each]) for each in found]


@cache
def _imports(module: ModuleType) -> set[str]:
    names: set[str] = set()
    for node in ast.parse(_file(module).read_bytes()).body if _file(module).suffix == ".py" else ():
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            names |= {base, *(f"{base}.{alias.name}" for alias in node.names)}
    return names


def _setting() -> str:
    folders = [Path(folder) for folder in sys.path if folder.endswith("-packages")]
    installed = sorted(found.name for folder in folders for found in folder.glob("*.dist-info"))
    variables = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    return _hash(ascii([sys.version, installed, sorted(registry.modes()), variables]).encode())


def _package(module: str) -> str:
    return module.partition(".")[0]


def _file(module: ModuleType) -> Path:
    return Path(module.__file__ or "")


def _digest(file: Path) -> str:
    try:
        return _hash(file.read_bytes())
    except OSError:
        return ""


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
