"""Opens pages in Chromium, and reads their values back from where the marks are drawn."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any

import pytest
from playwright.sync_api import Page

from command import MARKUP, read

# Those of the first three series.
COLOURS = ["#0072B2", "#E69F00", "#009E73"]
SCALES = {"k": 1e3, "M": 1e6, "G": 1e9}
PER_SECOND = {"s": 1, "ms": 1e3, "µs": 1e6, "ns": 1e9}

ELEMENTS = """figure => [...figure.querySelectorAll(':scope > svg > *')].map(element => ({
    tag: element.tagName,
    text: element.textContent.trim(),
    ...Object.fromEntries([...element.attributes].map(({name, value}) => [name, value])),
}))"""


class Plot:
    """A figure, whose axes are known only by their ticks' labels and places."""

    def __init__(self, page: Page, name: str) -> None:
        self.elements = page.eval_on_selector(f"figure#{name}", ELEMENTS)
        texts = [e for e in self.elements if e["tag"] == "text"]
        self.titles = [text["text"] for text in texts[:2]]
        self.names = [text["text"] for text in texts if text["text-anchor"] == "end"]
        # Each tick's label is followed by its mark.
        self.ticks: dict[str, list[tuple[str, int]]] = {"x": [], "y": []}
        for label, mark in zip(self.elements, self.elements[1:], strict=False):
            if label["tag"] == "text" and mark["tag"] == "polyline":
                (x0, y0), (x1, y1) = points(mark)[0], points(mark)[-1]
                if abs(x1 - x0) + abs(y1 - y0) < 15:
                    self.ticks["x" if x0 == x1 else "y"].append(
                        (label["text"], x0 if x0 == x1 else y0)
                    )

    def reader(self, axis: str, logarithmic: bool = False) -> Callable[[float], Any]:
        """From a pixel to a value, give or take two pixels."""
        (first, start), *_, (last, end) = self.ticks[axis]
        there, back = (math.log, math.exp) if logarithmic else (float, float)
        low, high = there(number(first)), there(number(last))

        def value(pixel: float) -> Any:
            at, near = (
                back(low + (high - low) * (p - start) / (end - start)) for p in (pixel, pixel + 2)
            )
            return pytest.approx(at, abs=abs(near - at))

        return value

    def line(self, series: int) -> list[tuple[int, int]]:
        return self.strokes(series)[0]

    def strokes(self, series: int) -> list[list[tuple[int, int]]]:
        return [points(e) for e in self.elements if e.get("stroke") == COLOURS[series]]

    def bar_ends(self, series: int, axis: str) -> list[Any]:
        bars = [e for e in self.elements if e["tag"] == "rect" and e.get("fill") == COLOURS[series]]
        ends = [int(b["y"]) if axis == "y" else int(b["x"]) + int(b["width"]) for b in bars]
        return [self.reader(axis)(end) for end in ends]

    def per_second(self) -> float:
        (unit,) = (title.split(",")[0] for title in self.titles if title.endswith(", simulated"))
        return PER_SECOND[unit]


def points(polyline: dict[str, str]) -> list[tuple[int, int]]:
    return [(int(x), int(y)) for x, y in (p.split(",") for p in polyline["points"].split())]


def number(label: str) -> float:
    return float(label.replace(",", "").rstrip("kMG")) * SCALES.get(label[-1], 1)


def test_a_runs_bars_are_the_reports_figures(show: Callable[..., Page], folder: Path) -> None:
    page, report = show(folder / "run.json"), read(folder / "run.json")
    profile, ranks = report["profile"], report["ranks"]
    kinds = [sum(rank["messages"][kind] for rank in ranks) for kind in ranks[0]["messages"]]
    assert all(kinds) and all(profile["receives"].values())
    assert kinds == Plot(page, "kinds").bar_ends(0, "x")
    assert list(profile["receives"].values()) == Plot(page, "wildcards").bar_ends(0, "x")
    assert profile["message_sizes"][1:] == Plot(page, "sizes").bar_ends(0, "y")
    for queue in ["posted", "unexpected"]:
        plot = Plot(page, f"{queue}-searches")
        assert profile[queue]["search_lengths"] == plot.bar_ends(0, "y")

    plot, times = Plot(page, "time-by-rank"), [rank["time"] for rank in ranks]
    outside = [plot.per_second() * (t["end_seconds"] - t["mpi_seconds"]) for t in times]
    assert outside == plot.bar_ends(0, "y")
    assert [plot.per_second() * time["end_seconds"] for time in times] == plot.bar_ends(2, "y")
    plot = Plot(page, "time-by-call")
    calls = [plot.per_second() * call["seconds"] / len(ranks) for call in profile["calls"]]
    assert [mean(outside), *calls] == plot.bar_ends(2, "x")
    assert plot.names[1:] == [call["name"] for call in profile["calls"]]


def test_a_runs_lines_and_map_are_its_figures(show: Callable[..., Page], folder: Path) -> None:
    page, report = show(folder / "run.json"), read(folder / "run.json")
    profile = report["profile"]
    for queue in ["posted", "unexpected"]:
        plot = Plot(page, f"{queue}-lengths")
        for series, name in enumerate(["max_lengths", "mean_lengths"]):
            assert profile[queue][name] == [plot.reader("y")(y) for _, y in plot.line(series)[::2]]
        end = plot.per_second() * profile["step_seconds"] * len(profile[queue]["max_lengths"])
        assert end == plot.reader("x")(plot.line(0)[-1][0])
        assert max(profile[queue]["max_lengths"]) == max(
            r[queue]["max_length"] for r in report["ranks"]
        )

    plot = Plot(page, "links")
    busy = [
        100 * link["utilisation"] for link in report["links"] if link["from"].startswith("card")
    ]
    assert sorted(busy, reverse=True) == [plot.reader("y")(y) for _, y in plot.line(0)[::2]]

    plot, sent = Plot(page, "traffic"), profile["traffic"]["bytes"]
    cells = [e for e in plot.elements if e["tag"] == "rect" and "fill" in e][: len(sent) ** 2]
    tips = page.locator("#traffic .places span").all_text_contents()
    columns, rows = ({int(name): at for name, at in plot.ticks[axis][: len(sent)]} for axis in "xy")
    greens = {}
    for index, (cell, tip) in enumerate(zip(cells, tips, strict=True)):
        source, target = divmod(index, len(sent))
        assert 0 < columns[target] - int(cell["x"]) < int(cell["width"])
        assert 0 < rows[source] - int(cell["y"]) < int(cell["height"])
        assert tip.startswith(f"rank {source} to rank {target}\n{sent[source][target]:,} bytes")
        greens[sent[source][target]] = cell["fill"][3:5]
    # Viridis grows ever greener.
    assert [greens[size] for size in sorted(greens)] == sorted(greens.values())
    assert len(set(greens.values())) > 1


def test_a_sweeps_points_are_the_means_of_its_seeds(
    show: Callable[..., Page], folder: Path
) -> None:
    def means(matching: str, ranks: int, figure: Callable[[Any], float]) -> float:
        files = (folder / "sweep").glob(f"n{ranks},nic.matching={matching},*.json")
        return mean(figure(read(file)) for file in files)

    page = show(folder / "sweep")
    scale = Plot(page, "simulated_seconds").per_second()
    figures: dict[str, Callable[[Any], float]] = {
        "simulated_seconds": lambda report: scale * report["simulated_seconds"],
        "messages": lambda report: sum(rank["posted"]["searches"] for rank in report["ranks"]),
        "posted_max_length": lambda report: max(r["posted"]["max_length"] for r in report["ranks"]),
    }
    for name, figure in figures.items():
        plot = Plot(page, name)
        for series, matching in enumerate(["hash", "host-list"]):
            drawn = [(plot.reader("x", True)(x), plot.reader("y")(y)) for x, y in plot.line(series)]
            assert [(n, means(matching, n, figure)) for n in [2, 4, 8]] == drawn
    assert page.locator(".legend li").all_inner_texts() == ["Matchwire", "host-list (cost model)"]

    plot = Plot(show(folder / "sweep", "--against", "nic.matching"), "simulated_seconds")
    for series, ranks in enumerate([2, 4, 8]):
        expected = [means(m, ranks, figures["simulated_seconds"]) for m in ["hash", "host-list"]]
        assert expected == plot.bar_ends(series, "x")


def test_repeated_runs_show_their_spread(
    show: Callable[..., Page], folder: Path, tmp_path: Path
) -> None:
    report = read(folder / "run.json")
    for index, (limit, seconds) in enumerate([(64, 2.0), (64, 7.0), (64, 3.0), (128, 5.0)]):
        report["config"] |= {"mpi.eager_limit": limit, "seed": index}
        (tmp_path / f"{index}.json").write_text(json.dumps(report | {"simulated_seconds": seconds}))
    plot = Plot(show(tmp_path), "simulated_seconds")
    line, whisker, *_ = ([plot.reader("y")(y) for _, y in path] for path in plot.strokes(0))
    assert (line, whisker) == ([4, 5], [2, 7])


@pytest.mark.parametrize("source", ["run.json", "sweep"])
def test_words_stay_text_in_light_and_dark(
    show: Callable[..., Page], folder: Path, source: str
) -> None:
    page = show(folder / source)
    assert MARKUP in page.title() and MARKUP in page.locator("h1").inner_text()
    assert page.locator("script, img").count() == 0
    assert "No projection" in page.locator("h3").inner_text()
    light, dark = "rgb(255, 255, 255)", "rgb(20, 23, 27)"
    colours = """[getComputedStyle(document.body).backgroundColor,
        ...new Set([...document.querySelectorAll('text')].map(t => getComputedStyle(t).fill))]"""
    page.emulate_media(color_scheme="light")
    assert page.evaluate(colours) == [light, "rgb(27, 31, 36)"]
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colours) == [dark, "rgb(230, 233, 237)"]


def test_a_page_of_1024_ranks_is_small(
    show: Callable[..., Page], folder: Path, tmp_path: Path
) -> None:
    report = read(folder / "run.json")
    report["ranks"] *= 256
    report["links"] *= 768
    cells = [[1 + 1000 * source * target for target in range(128)] for source in range(128)]
    report["profile"]["traffic"] = {"ranks_per_cell": 8, "messages": cells, "bytes": cells}
    (tmp_path / "large.json").write_text(json.dumps(report))
    page = show(tmp_path / "large.json")
    assert len(Plot(page, "time-by-rank").bar_ends(0, "y")) == 64
    assert [name for name, _ in Plot(page, "traffic").ticks["x"]][:3] == ["0", "128", "256"]
    assert page.locator("#traffic input").count() == 128, "a readout for each row"
