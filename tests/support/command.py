"""Runs the `matchwire` that `make build` has built."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).parents[2]
TARGET = REPOSITORY / "target"
# An argument that a page must show as text.
MARKUP = "</title><script>alert(1)</script><img src='https://x.invalid/'>&amp;\""


def matchwire(*arguments: str | Path) -> None:
    environment = os.environ | {"XDG_CACHE_HOME": str(TARGET / "tmp")}
    command = [TARGET / "release" / "matchwire", *arguments]
    subprocess.run(command, check=True, env=environment, stdout=subprocess.DEVNULL)


def compiled(name: str, folder: Path) -> Path:
    """Builds one of the tests' C programs."""
    source = REPOSITORY / "tests" / "programs" / f"{name}.c"
    matchwire("cc", "-O1", "-o", folder / name, source)
    return folder / name


def read(report: Path) -> Any:
    return json.loads(report.read_text())
