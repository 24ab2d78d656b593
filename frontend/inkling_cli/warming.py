"""Getting the model and the compiled kernels ready, at the same time, before anybody searches."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from inkling_cli.common import connected, get_model, warn

if TYPE_CHECKING:
    from threading import Event

    from inkling_runtime.wiring import Runtime, Settings

NOTICE_SECONDS = 3


@contextmanager
def prepared(settings: Settings, *, wanted: bool = True) -> Iterator[Runtime]:
    """`connected`, once indexing and the defaults can run. The other methods may still be compiling."""
    with connected(settings) as runtime:
        if wanted and not settings.broker:
            compilation = runtime.compilation()
            get_model(runtime)
            _wait(compilation.defaults, "Compiling the searches for this machine. That is done only once.")
        yield runtime


def finish_compiling(runtime: Runtime) -> None:
    if compilation := runtime.compilation.made:
        _wait(compilation.everything, "Compiling the remaining methods for this machine. That is done only once.")


def leave_ready(runtime: Runtime, *, changed: bool) -> None:
    """After indexing, so that the next `inkling search` has nothing to compile and no index to build."""
    finish_compiling(runtime)
    compilation = runtime.compilation.made
    if compilation and runtime.resources.settings.compile_ahead and (changed or compilation.needed):
        warm_up(runtime)


def warm_up(runtime: Runtime) -> None:
    from inkling.errors import TimedOut
    from inkling.operations import WarmUp

    while True:
        with suppress(TimedOut):  # building a large library's indexes outlasts a request, and goes on meanwhile
            runtime.ask(WarmUp(collection=runtime.resources.settings.collection))
            return


def _wait(event: Event, notice: str) -> None:
    if not event.wait(NOTICE_SECONDS):
        warn(notice)
        event.wait()
