"""Whether a page can be read: by pointer and by keyboard, on a phone, and in the dark."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Locator, Page, ViewportSize

from command import matchwire, read

Show = Callable[..., Page]
PHONE: ViewportSize = {"width": 375, "height": 667}

# Each label of a chart that leaves its picture, is cut short, or lies on another.
BAD_LABELS = """() => [...document.querySelectorAll('figure > svg')].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const labels = [...svg.querySelectorAll('text')]
        .map(text => ({words: text.textContent.trim(), box: text.getBoundingClientRect()}))
        .filter(label => label.words);
    // A line's box is a little larger than its letters.
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const leaves = ({left, right, top, bottom}) => left < frame.left - 2
        || right > frame.right + 2 || top < frame.top - 2 || bottom > frame.bottom + 2;
    return labels
        .filter(a => leaves(a.box) || a.words.includes('…')
            || labels.some(b => a !== b && meet(a.box, b.box)))
        .map(label => `${svg.parentNode.id}: ${label.words}`);
})"""


def variants(report: Any, folder: Path, changes: list[dict[str, Any]]) -> Path:
    """Stores a copy of the report for each change. A key with a dot is a setting."""
    for index, change in enumerate(changes):
        config = report["config"] | {key: value for key, value in change.items() if "." in key}
        (folder / f"{index}.json").write_text(json.dumps(report | change | {"config": config}))
    return folder


def readouts(page: Page) -> list[list[str]]:
    return [text.split("\n") for text in page.locator(".places span:visible").all_inner_texts()]


def point_at(page: Page, mark: Locator) -> None:
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    assert box
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def labels(page: Page, figure: str) -> list[str]:
    return [text.strip() for text in page.locator(f"#{figure} > svg text").all_text_contents()]


def is_in_view(page: Page, part: Locator) -> bool:
    box = part.bounding_box()
    assert box and page.viewport_size
    return box["x"] >= 0 and box["x"] + box["width"] <= page.viewport_size["width"]


def test_the_pointer_gives_every_series_where_marks_overlap(show: Show, folder: Path) -> None:
    page = show(folder / "sweep")
    report = read(folder / "sweep" / "n4,nic.matching=hash,seed=1.json")
    count = sum(rank["posted"]["searches"] for rank in report["ranks"])
    assert readouts(page) == []
    point_at(page, page.locator("#messages polygon").nth(1))
    value = f"{count:,} messages ({count:,} in 2 runs)"
    assert readouts(page) == [
        ["ranks: 4", f"Matchwire: {value}", f"host-list (cost model): {value}"]
    ]


def test_the_pointer_reads_the_queues_and_the_links(show: Show, folder: Path) -> None:
    page, report = show(folder / "run.json"), read(folder / "run.json")
    for figure, names in [
        ("posted-lengths", ["longest of any rank", "mean over the ranks"]),
        ("unexpected-lengths", ["longest of any rank", "mean over the ranks"]),
        ("links", ["card to switch", "switch to card"]),
    ]:
        point_at(page, page.locator(f"#{figure} > svg"))
        ((_, *lines),) = readouts(page)
        assert [line.split(": ")[0] for line in lines] == names

    def highest(figure: str, series: str) -> float:
        texts = page.locator(f"#{figure} .places span").all_text_contents()
        return max(map(float, re.findall(series + r": ([\d.]+)", " ".join(texts))))

    posted = max(report["profile"]["posted"]["max_lengths"])
    assert highest("posted-lengths", "longest of any rank") == posted
    busiest = max(100 * link["utilisation"] for link in report["links"])
    assert highest("links", "(?:card|switch)") == pytest.approx(busiest, rel=1e-3)


@pytest.mark.parametrize("source", ["run.json", "sweep"])
def test_the_keyboard_reaches_every_chart_and_steps_through_it(
    show: Show, folder: Path, source: str
) -> None:
    page = show(folder / source)
    while page.locator("input:focus").count() == 0:
        page.keyboard.press("Tab")
    for figure in page.locator("figure").all():
        for text in figure.locator(".places span").all_text_contents()[:2]:
            assert readouts(page) == [text.split("\n")]
            assert figure.locator("input:focus").count() == 1
            page.keyboard.press("ArrowRight")
        page.keyboard.press("Tab")
    assert page.locator("input:focus").count() == 0


def test_labels_of_crowded_values_are_all_there_and_apart(
    show: Show, folder: Path, tmp_path: Path
) -> None:
    rates = [0.0, 0.0001, 0.001, 0.01]
    changes = [{"network.drop_rate": rate} for rate in rates]
    page = show(variants(read(folder / "run.json"), tmp_path, changes))
    assert labels(page, "messages")[-4:] == [f"{rate:g}" for rate in rates]
    assert "equal steps" in page.locator("#messages").inner_text()
    assert page.evaluate(BAD_LABELS) == []


def test_labels_of_many_long_values_are_apart(show: Show, folder: Path, tmp_path: Path) -> None:
    changes = [{"mpi.unexpected_bytes": 1 << power} for power in range(18, 30)]
    page = show(variants(read(folder / "run.json"), tmp_path, changes))
    assert "262,144" in labels(page, "messages")
    assert page.evaluate(BAD_LABELS) == []


def test_long_names_are_whole(show: Show, folder: Path, tmp_path: Path) -> None:
    changes = [{"nic.matching": name} for name in ["hash", "host-hash", "nic-cpu-list"]]
    page = show(variants(read(folder / "run.json"), tmp_path, changes), "--against", "nic.matching")
    names = "Matchwire host-hash (cost model) nic-cpu-list (cost model)"
    assert names in " ".join(labels(page, "messages"))
    assert page.evaluate(BAD_LABELS) == []


def test_a_runs_labels_are_whole_and_apart(show: Show, folder: Path, tmp_path: Path) -> None:
    assert show(folder / "run.json").evaluate(BAD_LABELS) == []
    report = read(folder / "run.json")
    report["profile"]["message_sizes"] = [123_456] * 20
    report["profile"]["calls"][0]["name"] = "MPI_Ineighbor_alltoallw"
    page = show(variants(report, tmp_path, [{}]))
    assert labels(page, "sizes").count("123k") == 20
    assert page.evaluate(BAD_LABELS) == []


def test_the_answer_is_on_a_phones_first_screen(show: Show, folder: Path, tmp_path: Path) -> None:
    changes = [{"command": ["mg.S.x"], "nic.matching": name} for name in ["hash", "host-hash"]]
    page = show(variants(read(folder / "run.json"), tmp_path, changes))
    page.set_viewport_size(PHONE)
    answers = page.locator("#verdict b").all()
    assert len(answers) == 3 and re.fullmatch(r"\d+ entries", answers[1].inner_text())
    for answer in answers:
        assert is_in_view(page, answer)
        assert answer.evaluate("b => b.getBoundingClientRect().bottom") < PHONE["height"]
    assert page.locator("#needed th").nth(1).inner_text() == "entries to build"
    assert is_in_view(page, page.locator("#needed td").first)
    point_at(page, page.locator("#messages input").last)
    assert is_in_view(page, page.locator(".places span:visible"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_wide_table_says_so_and_its_rows_keep_their_names(show: Show, folder: Path) -> None:
    page = show(folder / "sweep")
    page.set_viewport_size(PHONE)
    assert page.locator(".cue:has(+ .table > #figures)").is_visible()
    name, last = (page.locator(f"#figures tbody tr:first-child {tag}").last for tag in ["th", "td"])
    assert not is_in_view(page, last)
    page.eval_on_selector("#figures", "table => table.parentNode.scrollLeft = 1e6")
    assert is_in_view(page, last) and is_in_view(page, name)
    assert name.inner_text() == "2 ranks, Matchwire, seed=1"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_failed_point_quotes_the_end_of_its_log(show: Show, tmp_path: Path) -> None:
    script = "seq 5000; echo '<b>3 is not a power of two'; exit 1"
    with pytest.raises(subprocess.CalledProcessError):
        options = ["-q", "--backend", "model", "-n", "1", "-o", str(tmp_path / "runs")]
        matchwire("sweep", *options, "sh", "-c", script)
    quoted = show(tmp_path / "runs").locator("#failures pre").inner_text()
    assert re.match(r"…\n\d{4}\n", quoted) and "5000\n<b>3 is not a power of two" in quoted

    (file,) = (tmp_path / "runs").glob("*.failed")
    for words, ending in [(50, "seventeen"), (500, "seventeen…")]:
        reason = "x " + " ".join(["seventeen"] * words)
        file.write_text(json.dumps(read(file) | {"reason": reason, "log_end": ""}))
        assert show(file).locator("#failures dd").inner_text().endswith(" " + ending)


def luminance(colour: str) -> float:
    """As WCAG has it."""
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def test_little_traffic_differs_from_none(show: Show, folder: Path, tmp_path: Path) -> None:
    report, cells = read(folder / "run.json"), [[1, 0], [0, 10**9]]
    report["profile"]["traffic"] = {"ranks_per_cell": 1, "messages": cells, "bytes": cells}
    page = show(variants(report, tmp_path, [{}]))
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        little = page.eval_on_selector("#traffic rect", "cell => getComputedStyle(cell).fill")
        blank = page.evaluate("getComputedStyle(document.body).backgroundColor")
        darker, lighter = sorted(luminance(colour) + 0.05 for colour in [little, blank])
        assert lighter / darker >= 3


@pytest.mark.parametrize("source", ["run.json", "sweep"])
def test_time_has_one_unit(show: Show, folder: Path, source: str) -> None:
    text = show(folder / source).locator("body").text_content() or ""
    units = re.findall(r"\b(s|ms|µs|ns), simulated", text)
    assert len(units) > 2 and len(set(units)) == 1


def test_one_is_singular(show: Show, folder: Path, tmp_path: Path) -> None:
    report = read(folder / "run.json")
    alone = {"ranks": report["ranks"][:1], "cards": report["cards"][:1]}
    assert show(variants(report, tmp_path, [alone])).title().endswith(": 1 rank · matchwire")
    text = show(variants(report, tmp_path, [alone, {}])).locator("body").text_content() or ""
    assert "1 rank" in text
    assert not re.search(r"(?<![\d.,])1 (ranks|runs|entries|messages|bytes)", text)


def test_programs_have_a_section_each_and_one_legend(
    show: Show, folder: Path, tmp_path: Path
) -> None:
    runs = [("cg", "hash"), ("cg", "host-hash"), ("mg", "host-hash")]
    changes = [
        {"command": [program], "nic.matching": matching, "mpi.eager_limit": limit}
        for program, matching in runs
        for limit in [64, 128]
    ]
    report = read(folder / "run.json")
    page = show(variants(report, tmp_path, changes), "--against", "mpi.eager_limit")
    assert page.locator(".program h3").all_inner_texts() == ["cg", "mg"]
    assert page.locator(".legend li").all_inner_texts() == ["Matchwire", "host-hash (cost model)"]
    colour = page.locator(".legend polygon").nth(1).get_attribute("fill")
    assert page.locator("#messages-2 polygon").first.get_attribute("fill") == colour
    page.locator("#messages-2").scroll_into_view_if_needed()
    assert page.eval_on_selector(".pinned", "legend => legend.getBoundingClientRect().top") == 0
    assert not re.search(r"(?<![-,])\bhash\b", page.locator("body").text_content() or "")
