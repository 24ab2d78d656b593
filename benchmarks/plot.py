"""The plot in docs/benchmarks.md."""

from pathlib import Path
from statistics import median
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

OURS, THEIRS = "#3056d3", "#b4b9c4"
PLAIN_NUMBERS = StrMethodFormatter("{x:,.0f}")


def draw(figures: dict[str, Any], file: Path) -> None:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    _against_plain(left, figures["usual"])
    _growth(right, figures["scale"]["stages"])
    for axes in (left, right):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=110)


def _against_plain(axes: Any, usual: dict[str, Any]) -> None:
    rows = [row for row in usual["defaults"] if "plain" in row][::-1]
    sides = ("Inkling, through HTTP", OURS, 0.2, [median(row["times"]) for row in rows])
    for label, colour, shift, times in sides, ("Plain, in process", THEIRS, -0.2, [r["plain"]["whole"] for r in rows]):
        bars = axes.barh([place + shift for place in range(len(rows))], times, 0.4, color=colour, label=label)
        axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=8)
    axes.set_yticks(range(len(rows)), [row["mode"] for row in rows])
    axes.set(xscale="log", xlabel="ms", title=f"A default stage at {usual['pictures']:,} pictures")
    axes.set_xlim(1, 8 * axes.get_xlim()[1])
    axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
    axes.legend(frameon=False, loc="lower right", fontsize=8)


def _growth(axes: Any, stages: list[dict[str, Any]]) -> None:
    for mode in dict.fromkeys(row["mode"] for row in stages):
        rows = [row for row in stages if row["mode"] == mode]
        axes.plot([row["pictures"] for row in rows], [median(row["times"]) for row in rows], "o-", label=mode)
    axes.set(xscale="log", yscale="log", xlabel="pictures", ylabel="ms", title="As the library grows")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.set_xticks(sorted({row["pictures"] for row in stages}))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PLAIN_NUMBERS)
        axis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
