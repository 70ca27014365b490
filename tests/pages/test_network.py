"""The part of a page that shows congestion."""

import re
from collections.abc import Callable
from pathlib import Path

import pytest
from playwright.sync_api import Page

from command import compiled, matchwire, read


@pytest.mark.parametrize("topology", ["fat-tree", "dragonfly"])
def test_a_jam_shows_on_the_topology_and_in_the_latencies(
    show: Callable[..., Page], tmp_path: Path, topology: str
) -> None:
    file = tmp_path / "incast.json"
    settings = [f"network.topology={topology}", "network.congestion_control=false"]
    options = ["-q", "-n", "20", "--backend", "model", "--set=host.compute=none"]
    options += [f"--set={one}" for one in settings]
    matchwire("run", *options, "--report", file, compiled("incast", tmp_path), "262144")
    page, report = show(file), read(file)
    links = report["links"]

    def highest(figure: str) -> float:
        texts = " ".join(page.locator(f"#{figure} .places span").all_text_contents())
        return max(float(value.replace(",", "")) for value in re.findall(r": ([\d.,]+)", texts))

    for figure, values in [
        ("load-map", [100 * link["utilisation"] for link in links]),
        ("stall-map", [100 * link["stall_cycles"] / report["cycles"] for link in links]),
        ("buffer-map", [link["mean_buffered_bytes"] for link in links]),
    ]:
        assert highest(figure) == pytest.approx(max(values), rel=1e-2)
        assert max(values) > 0
        halves = page.eval_on_selector_all(
            f"#{figure} path[fill=none]", "paths => paths.map(path => path.getAttribute('d'))"
        )
        assert "".join(halves).count("M") == len(links)

    latencies = report["profile"]["rendezvous_latencies"]
    assert latencies["messages"] == sum(latencies["counts"]) == 19
    said = re.search(r"99th percentile ([\d.]+) µs", page.inner_text("#rendezvous-latencies"))
    assert said and float(said[1]) == pytest.approx(1e6 * latencies["p99_seconds"], rel=1e-2)
    assert max(report["profile"]["link_load"]["busiest"][0]["percent"]) > 95
