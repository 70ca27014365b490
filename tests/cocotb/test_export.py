"""The exported files, in tools that others wrote."""

import subprocess
import sys
from pathlib import Path

import pytest

from design import DESIGN, PRESETS, Export
from runner import SEED, card_passes


@pytest.mark.parametrize("preset", PRESETS)
def test_card_works_with_the_bus_models(preset: str, tmp_path: Path) -> None:
    replay = f"MATCHWIRE_SEED={SEED} make cocotb"
    assert card_passes(Export(DESIGN / preset), tmp_path), f"to replay: {replay}"


@pytest.mark.parametrize("target", ["lint_nic", "lint_switch"])
def test_fusesoc_runs_the_core_file(target: str, tmp_path: Path) -> None:
    fusesoc, cores = Path(sys.executable).with_name("fusesoc"), DESIGN / "ecp5"
    subprocess.run(
        [fusesoc, "--cores-root", cores, "run", "--target", target, "matchwire:ip:ecp5"],
        cwd=tmp_path,
        check=True,
    )
