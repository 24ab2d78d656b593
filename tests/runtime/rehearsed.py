"""Rehearses, then really uses a copy of a library, and prints what the rehearsal had left for Numba to do.

It needs a process of its own, in which no kernel has run yet.
"""

import json
import sys
import time
from contextlib import suppress
from pathlib import Path

from PIL import Image
from skimage import data

from inkling.duplicates import ListDuplicates
from inkling.errors import Invalid
from inkling.library import ListPictures
from inkling.overview import GetOverview
from inkling.search import GetOutlines, ListModes
from inkling_runtime.warmup import stamp
from inkling_runtime.warmup.compilation import tasks
from inkling_runtime.warmup.rehearsal import Rehearsal, other_options
from inkling_runtime.wiring import Settings, connect
from tests.support import doodle, index, inline, painting, search


def signatures():
    """A kernel gains one by being compiled or read from disk, so it does not matter what other tests left there."""
    return {f"{name(kernel)}{signature}" for kernel in stamp.kernels() for signature in kernel.signatures}


def name(kernel):
    return f"{kernel.py_func.__module__}.{kernel.py_func.__name__}"


def unreached():
    """A kernel that comes from disk holds those that it calls, which then show no signature of their own."""
    reached = [kernel for kernel in stamp.kernels() if kernel.signatures]
    for kernel in reached:
        names, scope = kernel.py_func.__code__.co_names, kernel.py_func.__globals__
        used = [scope[each] for each in names if each in scope]
        used += [vars(module).get(each) for module in used if isinstance(module, type(sys)) for each in names]
        reached += {each for each in used if hasattr(each, "py_func")} - set(reached)
    return sorted(name(kernel) for kernel in stamp.kernels() if kernel not in reached)


def use(runtime):
    index(runtime, methods=["all", "face"])
    ids = [{"id": each.id} for each in runtime.ask(ListPictures()).pictures]
    crop = inline(Image.fromarray(data.astronaut()[20:300, 100:350]))
    clues = {
        "text": [{"text": "blue cat"}],
        "image": [{"image": crop}, {"image": inline(doodle())}, {"image": ids[0], "box": (0.2, 0.2, 0.9, 0.9)}],
        "base": [{"image": inline(painting()), "base": ids[1]}],
        "examples": [{"examples": [{"image": each, "weight": place - 1} for place, each in enumerate(ids[:4])]}],
    }
    for mode in runtime.ask(ListModes()).modes[:-1]:  # the last is the filter
        for method in mode.methods:
            for options in [{}, *other_options(method.options)]:
                for clue in (clue for kind in mode.inputs for clue in clues[kind]):
                    with suppress(Invalid):
                        search(runtime, {"mode": mode.name, "method": method.name, "options": options} | clue)
                        if options:
                            break
        if mode.outlines:
            runtime.ask(GetOutlines(mode=mode.name, image=crop))
    for method in ("graph", "ca"):
        runtime.ask(GetOverview(method=method))
    while runtime.ask(ListDuplicates()).pending:
        time.sleep(0.02)


if __name__ == "__main__":
    scratch, library = map(Path, sys.argv[1:])
    with (rehearsal := Rehearsal(scratch)).runtime:
        for task in sum(tasks(), []):  # noqa: RUF017
            rehearsal.do(task)
    rehearsed, never_run = signatures(), unreached()
    with connect(Settings(data=library, shards=2)) as runtime:
        use(runtime)
    # An array that is not in C order is so for some shapes only, and the others would be compiled anew.
    strided = sorted(each for each in signatures() if "'A'" in each or "'F'" in each)
    faults = {"new": sorted(signatures() - rehearsed), "unreached": never_run, "strided": strided}
    print(json.dumps({"rehearsed": len(rehearsed), **faults}))
