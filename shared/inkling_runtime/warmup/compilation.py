"""Runs the rehearsal in child processes: Numba compiles on one core a process, and keeps the memory that it took."""

import logging
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from pathlib import Path
from threading import Event, Lock, Thread
from typing import IO

from filelock import FileLock, Timeout

from inkling_runtime import registry
from inkling_runtime.settings import Settings
from inkling_runtime.warmup.stamp import Stamp, installation
from inkling_vision.capacity import get_memory_bytes

log = logging.getLogger(__name__)

MOST_CHILDREN = 4
"""With more, the slowest mode alone would decide how long it takes."""
MEMORY_FOR_A_CHILD = 2 * 2**30
"""Bytes. One takes up to half of that, but the model is being prepared at the same time."""
POLL_SECONDS = 0.2


def tasks() -> tuple[list[str], list[str]]:
    """For `Rehearsal.do`: those that indexing and the defaults need, and the rest."""
    first = [f"{task} {mode}" for task in ("extract", "default") for mode in registry.modes()]
    return first, [*(f"methods {mode}" for mode in registry.modes()), "views"]


class Compilation:
    """Whichever process of an installation comes first does the work, and the others wait for it.

    Make it before any kernel runs in this process, since it deletes those that have gone stale.
    """

    def __init__(self, settings: Settings) -> None:
        self.defaults = Event()
        """Set once indexing and each mode's default are compiled."""
        self.everything = Event()
        """Both are also set if it fails, which leaves each kernel to be compiled by its first use."""
        self._settings = settings
        self._folder = settings.cache / "kernels"
        self._children: list[subprocess.Popen[str]] = []
        self._closing = False
        self._lock = Lock()
        self._thread: Thread | None = None
        if settings.compile_ahead:
            self._start()
        else:
            self._end()

    @property
    def needed(self) -> bool:
        """Whether the installation is new, or has changed."""
        return self._thread is not None

    def close(self) -> None:
        """What has been compiled so far is kept."""
        with self._lock:
            self._closing = True
            for child in self._children:
                child.kill()
        if self._thread:
            self._thread.join()

    def _start(self) -> None:
        try:
            file = self._folder / f"{installation()}.json"
            if Stamp.read(file).holds():
                return self._end()
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(file.with_suffix(".sweep")):
                if not (stamp := Stamp.read(file)).holds():
                    stamp.sweep()
                    stamp.write(file)
        except OSError as error:
            return self._end(error)
        self._thread = Thread(target=self._run, args=(file,), name="compilation", daemon=True)
        return self._thread.start()

    def _run(self, file: Path) -> None:
        failure = None
        try:
            while not self._closing:
                with suppress(Timeout), FileLock(file.with_suffix(".lock"), timeout=POLL_SECONDS):
                    if not Stamp.read(file).holds():
                        self._rehearse(file.with_suffix(""), file.with_suffix(".log")).write(file)
                    break
        except (OSError, ValueError) as error:
            failure = error
        finally:
            self._end(failure)

    def _rehearse(self, scratch: Path, log_file: Path) -> Stamp:
        first, rest = tasks()
        waiting, unfinished = deque(first + rest), set(first)
        failed: list[str] = []

        def feed(child: subprocess.Popen[str]) -> str:
            assert child.stdin and child.stdout
            with suppress(IndexError):
                while task := waiting.popleft():
                    print(task, file=child.stdin, flush=True)
                    if (answer := child.stdout.readline()) != "done\n":
                        failed.append(task)
                    if not answer:
                        return ""
                    unfinished.discard(task)
                    if not unfinished:
                        self.defaults.set()
            return child.communicate()[0]

        count = min(self._settings.threads, MOST_CHILDREN, max(get_memory_bytes() // MEMORY_FOR_A_CHILD, 1))
        with ExitStack() as stack:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            errors = stack.enter_context(log_file.open("w"))
            children = [stack.enter_context(self._child(scratch, errors)) for _ in range(count)]
            stamps = list(stack.enter_context(ThreadPoolExecutor(count)).map(feed, children))
        if failed:
            raise ChildProcessError(f"the task {failed[0]!r} failed; see {log_file}")
        return reduce(Stamp.joined, map(Stamp.model_validate_json, stamps))

    @contextmanager
    def _child(self, scratch: Path, errors: IO[str]) -> Iterator[subprocess.Popen[str]]:
        """In a session of its own, so that Ctrl-C is ours to handle. It ends with its input, should we be killed."""
        command = [sys.executable, "-P", "-m", __package__, tempfile.mkdtemp(dir=scratch)]
        with self._lock:
            if self._closing:
                raise InterruptedError
            pipe = subprocess.PIPE
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True, start_new_session=True)
            self._children.append(child)
        with child:
            yield child

    def _end(self, failure: Exception | None = None) -> None:
        if failure and not self._closing:
            log.warning("some searches will be compiled by their first use, since compiling ahead failed: %s", failure)
        self.defaults.set()
        self.everything.set()
