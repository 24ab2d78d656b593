"""A run's figures as the tables of docs/benchmarks.md, each between `<!-- NAME -->` and `<!-- end -->`."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.plot import draw

Figures = dict[str, Any]
PROMPT_MS = 200


def write(figures: Figures, docs: Path) -> str:
    """Gives the tables that it has written: those whose figures are there."""
    page, written = docs / "benchmarks.md", []
    text = page.read_text()
    for name, table in TABLES.items():
        with suppress(KeyError):
            written.append(table(figures))
            text = re.sub(
                f"(<!-- {name} -->\n).*?(<!-- end -->)", lambda m: m[1] + written[-1] + m[2], text, flags=re.S
            )
    page.write_text(text)
    if figures.keys() >= {"usual", "scale"}:
        draw(figures, docs / "benchmarks.png")
    return "\n".join(written)


def _table(head: str, rows: Iterable[Sequence[object]]) -> str:
    """A heading that ends in a colon is over numbers."""
    names = head.split("|")
    lines = [[name.rstrip(":") for name in names], ["---:" if name.endswith(":") else "---" for name in names], *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def _machine(_: Figures) -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name = next(iter(re.findall(r"model name\s*: (.*)", cpuinfo)), platform.processor())
    traits = [trait for trait in ("avx2", "avx512f", "avx512_vnni") if trait in cpuinfo.split()]
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"The machine: {os.cpu_count()} cores of {name} ({', '.join(traits)}); {software}.\n"


def _indexing(figures: Figures) -> str:
    race = figures["indexing"]
    rows = [
        ("The usual recipe, which gives one mode", race["recipe"]),
        ("Inkling, until words and examples are searchable", race["words"]),
        ("Inkling, until every default mode is", race["modes"]),
    ]
    table = _table(
        f"{race['files']} JPEGs, of which {race['copies']} are 12 MP copies|Seconds:|Times as fast:",
        [(what, f"{seconds:.1f}", f"{race['recipe'] / seconds:.2f}") for what, seconds in rows],
    )
    disk = "Such a photo takes {catalog:.1f} KB in the catalog, with its thumbnail, and {indexes:.1f} in the indexes."
    return f"{table}\n{disk.format(**race['disk'])}\n"


def _against_plain(row: Figures) -> list[str]:
    if not (plain := row.get("plain")):
        return ["", ""]
    return [_number(plain["whole"]) + "†" * plain["extrapolated"], _number(plain["whole"] / median(row["times"]))]


def _defaults(figures: Figures) -> str:
    usual = figures["usual"]
    rows = [
        [
            f"`{row['mode']}`",
            *map(_number, (row["first"], *np.percentile(row["times"], [50, 95]))),
            *_against_plain(row),
        ]
        for row in usual["defaults"]
    ]
    times = np.concatenate([row["times"] for row in usual["defaults"]])
    return _table("Default|First ms:|Median ms:|95th percentile:|Plain ms:|Times as fast:", rows) + (
        f"\n{np.mean(times <= PROMPT_MS):.0%} of these {len(times)} stages took at most {PROMPT_MS} ms. "
        f"The library has {usual['pictures']:,} pictures, of which {usual['real']:,} are real.\n"
    )


def _methods(figures: Figures) -> str:
    def cells(row: Figures) -> list[str]:
        name = [row["mode"], f"`{row['method']}`" if row["method"] else "its default"]
        if "times" not in row:
            return [*name, "", "", "", "", "", f"Not run: {row['refused']}"]
        ours = _number(median(row["times"])) + "*" * (row["real"] < 0.9 * row["pictures"])
        plain = row.get("plain", {})
        agreement, alone = (
            plain.get("agreement"),
            _number(plain["scoring"] / plain["scan"]) if plain.get("scan") else "",
        )
        how = "; ".join(dict.fromkeys(row.get("how", [])))
        return [*name, ours, *_against_plain(row), alone, "" if agreement is None else f"{agreement:.2f}", how]

    return _table(
        "Mode|Method|ms:|Plain ms:|Times as fast:|Its scan alone:|Agreement:|The plain version",
        map(cells, figures["methods"]),
    )


def _everyday(figures: Figures) -> str:
    usual = figures["usual"]
    cached, commands, disk = usual["cached"], usual["commands"], usual["disk"]
    rows = [
        ("A sketch after words, when first run", f"{_number(cached['first'])} ms"),
        (
            "Going back; reweighting; the next page",
            "; ".join(_number(cached[k]) for k in ("back", "reweight", "page")) + " ms",
        ),
        ("`inkling search --text`, a whole process", f"{commands['search']:.2f} s"),
        ("`inkling --help`", f"{commands['help']:.2f} s"),
        ("`inkling serve`, until it is ready", f"{usual['ready']:.1f} s"),
        ("The server's resident memory, after all the searches above", f"{usual['mb'] / 1000:.2f} GB"),
        ("Disk a picture: catalog with thumbnail, and indexes", f"{disk['catalog']:.1f} + {disk['indexes']:.1f} KB"),
    ]
    return _table("What|Result:", rows)


def _busy(figures: Figures) -> str:
    idle, busy = figures["busy"]["idle"], figures["busy"]["busy"]
    rows = [(f"`{mode}`", _number(idle[mode]), _number(busy[mode]), f"{busy[mode] / idle[mode]:.1f}") for mode in idle]
    return _table("Default|Idle ms:|While indexing:|Times as long:", rows)


def _quality(figures: Figures) -> str:
    if not figures["quality"]:
        raise KeyError("no task was given")
    rows = [
        (row["task"], f"{row['pictures']:,}", row["queries"], f"{row['top1']:.3f}", f"{row['top10']:.3f}")
        for row in figures["quality"]
    ]
    return _table("Task|Pictures:|Queries:|Top-1:|Top-10:", rows)


def _scale(figures: Figures) -> str:
    stages = figures["scale"]["stages"]
    sizes, modes = (list(dict.fromkeys(row[key] for row in stages)) for key in ("pictures", "mode"))
    found = {(row["mode"], row["pictures"]): row for row in stages}
    rows = [[f"`{mode}`", *(_number(median(found[mode, size]["times"])) for size in sizes)] for mode in modes]
    memory = [max(row["mb"] for row in stages if row["pictures"] == size) for size in sizes]
    rows.append(["The server's resident GB, after all of them", *(f"{mb / 1000:.2f}" for mb in memory)])
    return _table("Default, in ms|" + "|".join(f"{size:,}:" for size in sizes), rows)


def _faiss(figures: Figures) -> str:
    race = figures["scale"]["faiss"]
    recall = f"{race['recall']:.1%}"
    rows = [
        (what, _number(race[key]), _number(race["faiss"] / race[key]), share)
        for what, key, share in (
            ("Faiss `IndexFlatIP`, in process", "faiss", ""),
            ("`embedding`, through HTTP", "ours", recall),
            ("The same for a server's first 50, while its stage cache takes new memory", "early", ""),
            ("The default blend, through HTTP", "default", ""),
        )
    ]
    return _table(f"An indexed example among {race['pictures']:,}|ms:|Times as fast:|Of Faiss's top 10:", rows)


def _scans(figures: Figures) -> str:
    most, rows = figures["scale"]["bandwidth"], []
    for row in figures["scale"]["scans"]:
        rate = row["bytes"] / row["ms"] / 1e6
        numbers = (_number(each) for each in (row["bytes"] / 1e6, row["ms"], rate))
        rows.append((f"`{row['mode']}.{row['method']}`", *numbers, f"{rate / most:.0%}"))
    return _table(f"Scan|MB read:|ms:|GB/s:|Of {most:.0f} GB/s:", rows)


TABLES: dict[str, Callable[[Figures], str]] = {
    table.__name__.lstrip("_"): table
    for table in (_machine, _indexing, _defaults, _everyday, _busy, _methods, _scale, _faiss, _scans, _quality)
}
