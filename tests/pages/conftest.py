"""A browser, and runs to show in it."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

from command import MARKUP, compiled, matchwire


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or "chromium is not on the PATH"
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Has the report of one run, and a sweep."""
    folder = tmp_path_factory.mktemp("runs")
    command = [compiled("mixed_traffic", folder), MARKUP]
    matchwire("run", "-q", "-n", "4", "--report", folder / "run.json", *command)
    lists = ["-n", "2,4,8", "--set", "nic.matching=hash,host-list", "--set", "seed=1,2"]
    matchwire("sweep", "-q", "--backend", "model", *lists, "-o", folder / "sweep", *command)
    return folder


@pytest.fixture
def show(browser: Browser, tmp_path: Path) -> Iterator[Callable[..., Page]]:
    """Makes a page and opens it. It may say nothing to the console, and ask for nothing."""
    page, file = browser.new_page(), tmp_path / "page.html"
    heard: list[object] = []
    page.on("console", heard.append)
    page.on("pageerror", heard.append)
    page.on("dialog", heard.append)
    page.on("request", lambda r: None if r.url == file.as_uri() else heard.append(r))

    def show(*arguments: str | Path) -> Page:
        matchwire("report", *arguments, "-o", file)
        page.goto(file.as_uri())
        assert file.stat().st_size < 5_000_000
        return page

    yield show
    page.close()
    assert heard == []
