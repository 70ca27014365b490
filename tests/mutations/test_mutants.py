"""The co-simulation must notice each bug of mutants.toml."""

import os
import subprocess
import tomllib
from pathlib import Path

import pytest

MUTANTS = tomllib.loads(Path(__file__).with_name("mutants.toml").read_text())["mutant"]

# For each folder of hw/, the test program and the tests in it.
TESTS = {
    "aggregation": ("switch", []),
    "offload": ("card", ["collectives::", "random_traffic_ends", "fences::a_schedule"]),
    "matching": ("card", ["contexts::parking::", "contexts::room::"]),
    "messages": ("card", ["in_flight::"]),
    "nic": ("card", ["contexts::fences::", "contexts_take_turns"]),
    "endpoints": ("card", ["endpoints::"]),
    "accumulators": ("card", ["accumulators::"]),
    "handlers": ("card", ["endpoints::handlers::"]),
    "nic/read_ahead": ("card", ["read_ahead::"]),
    "messages/pacing": ("card", ["pacing::", "overtake_each_other"]),
    "switch": ("switch", ["lanes::"]),
    "reduce": ("alu", []),
}


def cosimulation_passes(folder: str, mutant: int) -> bool:
    program, tests = TESTS[folder]
    cargo = ["cargo", "test", "--release", "-p", "matchwire-cosim", "--features", "mutants"]
    preset = next(own.get("preset", "ecp5") for own in MUTANTS if own["folder"] == folder)
    run = subprocess.run(
        [*cargo, "--test", program, "--", *tests],
        env=os.environ | {"MATCHWIRE_MUTANT": str(mutant), "MATCHWIRE_MUTANT_PRESET": preset},
        stdout=subprocess.PIPE,
        text=True,
    )
    print(run.stdout)
    assert "test result:" in run.stdout, "the tests did not run to their end"
    return run.returncode == 0


@pytest.mark.parametrize("folder", TESTS)
def test_all_is_well_without_a_bug(folder: str) -> None:
    assert cosimulation_passes(folder, 0)


@pytest.mark.parametrize("place", range(len(MUTANTS)), ids=[mutant["name"] for mutant in MUTANTS])
def test_cosimulation_fails(place: int) -> None:
    assert not cosimulation_passes(MUTANTS[place]["folder"], place + 1), "the bug survived"
