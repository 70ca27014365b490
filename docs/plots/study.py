"""Draws the nine figures of the queue study from its table. Usage: study.py TABLE.csv FOLDER"""

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# By benchmark and rank count, the rows of its runs.
Runs = dict[str, dict[int, list[dict[str, str]]]]

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ["#0072b2", "#56b4e9", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#000000"]
MARKERS = "os^Dv*x"
KINDS = ["expected_short", "expected_long", "unexpected_short", "unexpected_long"]
BREAKDOWNS = [["BT", "SP"], ["CG", "FT"], ["IS", "LU", "MG"]]
CURVES = [
    ("posted_max_length", "Longest posted queue"),
    ("unexpected_max_length", "Longest unexpected queue"),
    ("posted_max_search", "Longest search of the posted queue"),
    ("unexpected_max_search", "Longest search of the unexpected queue"),
    ("posted_mean_search", "Mean search of the posted queue"),
    ("unexpected_mean_search", "Mean search of the unexpected queue"),
]


def read(table: Path) -> Runs:
    runs: Runs = defaultdict(lambda: defaultdict(list))
    with table.open(newline="") as file:
        for row in csv.DictReader(file):
            runs[row["program"][:2].upper()][int(row["ranks"])].append(row)
    return runs


def breakdown(axes: Axes, runs: dict[int, list[dict[str, str]]]) -> None:
    bottoms = [0.0] * len(runs)
    for kind, colour in zip(KINDS, COLOURS, strict=False):
        shares = [
            mean(100 * int(row[kind]) / int(row["messages"]) for row in rows)
            for rows in runs.values()
        ]
        label = kind.replace("_", ", ")
        axes.bar(list(map(str, runs)), shares, bottom=bottoms, color=colour, label=label)
        bottoms = [bottom + share for bottom, share in zip(bottoms, shares, strict=True)]
    axes.set(xlabel="ranks", ylim=(0, 100))


def curves(axes: Axes, runs: Runs, column: str) -> None:
    for name, colour, marker in zip(sorted(runs), COLOURS, MARKERS, strict=True):
        means = [mean(float(row[column]) for row in rows) for rows in runs[name].values()]
        axes.plot(list(runs[name]), means, color=colour, marker=marker, markersize=4, label=name)
    axes.set(xlabel="ranks", ylabel="entries (simulated)", ylim=0)
    axes.set_xticks([4, 16, 64, 128])
    axes.grid(alpha=0.3)
    axes.legend(ncols=2)


def main() -> None:
    runs, folder = read(Path(sys.argv[1])), Path(sys.argv[2])
    # The same table then gives the same files.
    matplotlib.rcParams.update({"svg.hashsalt": "", "svg.fonttype": "none", "font.size": 9})
    figures = []
    for names in BREAKDOWNS:
        figure = Figure(figsize=(8.8, 2.6), layout="constrained")
        all_axes = figure.subplots(1, len(names), sharey=True)
        for axes, name in zip(all_axes, names, strict=True):
            breakdown(axes, runs[name])
            axes.set_title(name)
        all_axes[0].set_ylabel("% of messages (simulated)")
        handles, labels = all_axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside right center", reverse=True)
        figures.append((figure, "Kinds of message"))
    for column, title in CURVES:
        figure = Figure(figsize=(4.4, 3), layout="constrained")
        curves(figure.subplots(), runs, column)
        figures.append((figure, title))
    for number, (figure, title) in enumerate(figures, start=1):
        figure.suptitle(f"Figure {number}. {title}")
        figure.savefig(folder / f"figure-{number}.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
