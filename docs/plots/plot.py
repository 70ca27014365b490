"""Draws the output of `matchwire bench NAME --json`. Usage: plot.py OUT.svg < JSON"""

import json
import sys
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

Rows = list[dict[str, Any]]

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ["#000000", "#e69f00", "#0072b2", "#d55e00", "#009e73"]
MARKERS = "os^Dv"


def queue_depth(figure: Figure, rows: Rows) -> None:
    panels = [
        ("posted", "one_way_ns", "Ping-pong behind posted entries"),
        ("unexpected", "one_way_ns", "Ping-pong behind unexpected entries"),
        ("posted", "middle_ns", "Match in the middle of the posted queue"),
    ]
    all_axes = figure.subplots(1, len(panels), sharey=True)
    for axes, (queue, field, title) in zip(all_axes, panels, strict=True):
        names = dict.fromkeys((row["matching"], row["basis"]) for row in rows)
        for (name, basis), colour, marker in zip(names, COLOURS, MARKERS, strict=False):
            own = [r for r in rows if (r["matching"], r["queue"]) == (name, queue) and r["entries"]]
            axes.plot(
                [row["entries"] for row in own],
                [row[field] / 1000 for row in own],
                color=colour,
                marker=marker,
                markersize=4,
                linestyle="-" if basis == "hardware" else "--",
                label=f"{name} ({basis})",
            )
        axes.set(xscale="log", yscale="log", xlabel="entries", title=title)
        axes.grid(alpha=0.3)
    all_axes[0].set_ylabel("8 bytes, one way (µs, simulated)")
    all_axes[0].legend()


PLOTS: dict[str, Callable[[Figure, Rows], None]] = {"queue-depth": queue_depth}


def main() -> None:
    document = json.load(sys.stdin)
    # The same figures then give the same file.
    matplotlib.rcParams.update({"svg.hashsalt": "", "svg.fonttype": "none", "font.size": 9})
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    PLOTS[document["benchmark"]](figure, document["rows"])
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
