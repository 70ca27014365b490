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
                linestyle="-" if basis == "our design" else "--",
                label=f"{name} ({basis})",
            )
        axes.set(xscale="log", yscale="log", xlabel="entries", title=title)
        axes.grid(alpha=0.3)
    all_axes[0].set_ylabel("8 bytes, one way (µs, simulated)")
    all_axes[0].legend()


def collectives(figure: Figure, rows: Rows) -> None:
    panels = [("barrier", 0, "MPI_Barrier"), ("allreduce", 8, "MPI_Allreduce of 8 bytes")]
    all_axes = figure.subplots(1, len(panels), sharey=True)
    for axes, (collective, size, title) in zip(all_axes, panels, strict=True):
        points = [row for row in rows if (row["collective"], row["bytes"]) == (collective, size)]
        places = dict.fromkeys(row["done_by"] for row in points)
        for place, colour, marker in zip(places, COLOURS, MARKERS, strict=False):
            own = [row for row in points if row["done_by"] == place]
            ranks = [row["ranks"] for row in own]
            times = [row["time_ns"] / 1000 for row in own]
            axes.plot(ranks, times, color=colour, marker=marker, markersize=4, label=place)
        axes.set_xscale("log", base=2)
        axes.set_xticks(ranks, map(str, ranks))
        axes.set(xlabel="ranks", title=title)
        axes.grid(alpha=0.3)
    all_axes[0].set_ylim(bottom=0)
    all_axes[0].set_ylabel("one call (µs, simulated)")
    all_axes[0].legend(title="done by")


def barrier(figure: Figure, rows: Rows) -> None:
    times, ratios = figure.subplots(1, 2)
    lines = [
        (times, "switches_ns", 1000, "in the switches"),
        (times, "hosts_ns", 1000, "on the hosts"),
        (ratios, "ratio_of_speed_to_hosts", 1, "matchwire"),
    ]
    ranks = [row["ranks"] for row in rows]
    simulated = sum(row["basis"] == "simulated" for row in rows)
    for (axes, field, unit, name), colour, marker in zip(lines, COLOURS, MARKERS, strict=False):
        values = [row[field] / unit for row in rows]
        style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4}
        axes.plot(ranks[:simulated], values[:simulated], label=f"{name} (simulated)", **style)
        style.update(linestyle="--", fillstyle="none", label=f"{name} (projected)")
        axes.plot(ranks[simulated - 1 :], values[simulated - 1 :], **style)
    published = "SHARP under MVAPICH2, at most (published)"
    ratios.plot([7861], [9], "*", color=COLOURS[3], markersize=9, label=published)
    times.set(title="MPI_Barrier", ylabel="one call (µs)")
    ratios.set(title="Gain from the switches", ylabel="hosts' time / switches' time")
    for axes in (times, ratios):
        axes.set_xscale("log", base=2)
        axes.set_xticks(ranks, [f"{count:,}" for count in ranks])
        axes.set(xlabel="ranks", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left")


def breakdown(figure: Figure, rows: Rows) -> None:
    parts = ["call", "store", "PCIe", "card", "wire", "switch", "match", "completion"]
    colours = [*COLOURS[1:], "#56b4e9", "#f0e442", "#cc79a7", "#999999"]
    axes = figure.subplots()
    sizes, starts = [f"{row['bytes']:,}" for row in rows], [0.0] * len(rows)
    for part, colour in zip(parts, colours, strict=True):
        times = [row[f"{part.lower()}_ns"] for row in rows]
        bars = axes.barh(sizes, times, left=starts, color=colour, edgecolor="white", label=part)
        axes.bar_label(
            bars, [f"{ns:,.0f}" if ns >= 80 else "" for ns in times], label_type="center"
        )
        starts = [start + ns for start, ns in zip(starts, times, strict=True)]
    axes.bar_label(bars, [f"{row['sum_ns']:,.0f}" for row in rows], padding=4, weight="bold")
    axes.set(xlabel="one way (ns, simulated)", ylabel="bytes")
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=len(parts), frameon=False)


def calibration(figure: Figure, rows: Rows) -> None:
    names = dict.fromkeys(row["benchmark"] for row in rows)
    figure.set_figheight(5)
    grid = figure.subplots(2, len(names), sharex="col", height_ratios=[2, 1])
    for name, values, errors in zip(names, *grid, strict=True):
        points = [row for row in rows if row["benchmark"] == name]
        unit = points[0]["unit"].replace("us", "µs")
        across = "ranks" if name == "osu_mbw_mr" else "bytes"
        # By ranks there is a line for each size.
        sizes = dict.fromkeys(row["bytes"] if across == "ranks" else None for row in points)
        for size in sizes:
            own = [row for row in points if size in [None, row["bytes"]] and row[across]]
            places = [row[across] for row in own]
            values.plot(places, [row["published"] for row in own], "o", color=COLOURS[0], ms=3)
            values.plot(places, [row["simulated"] for row in own], color=COLOURS[3])
            errors.plot(places, [row["error_percent"] for row in own], ".-", color=COLOURS[3])
            if size:
                end = (places[-1], own[-1]["simulated"])
                values.annotate(f"{size:,} B", end, (0, 4), textcoords="offset points", ha="right")
        values.set(xscale="log", yscale="log", title=name, ylabel=unit)
        errors.set(xlabel=across, ylim=(-65, 65), ylabel="error (%)")
        if across == "ranks":
            errors.set_xticks(places, map(str, places))
            errors.set_xticks([], minor=True)
            values.margins(y=0.1)
        errors.axhline(0, color=COLOURS[0], linewidth=0.5)
        values.grid(alpha=0.3)
        errors.grid(alpha=0.3)
    labels = ["CSD3 (published by StackHPC)", "--machine csd3 (simulated)"]
    figure.legend(values.lines[:2], labels, loc="outside upper center", ncols=2, frameon=False)


PLOTS: dict[str, Callable[[Figure, Rows], None]] = {
    "barrier": barrier,
    "breakdown": breakdown,
    "calibration": calibration,
    "collectives": collectives,
    "queue-depth": queue_depth,
}


def main() -> None:
    document = json.load(sys.stdin)
    # The same figures then give the same file.
    matplotlib.rcParams.update({"svg.hashsalt": "", "svg.fonttype": "none", "font.size": 9})
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    PLOTS[document["benchmark"]](figure, document["rows"])
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
