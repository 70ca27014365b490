"""Runs the scenarios on an exported card, in Icarus."""

import os
from pathlib import Path

from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from design import Export

SEED = os.environ.get("MATCHWIRE_SEED", "1")


def card_passes(export: Export, work: Path) -> bool:
    icarus = get_runner("icarus")
    top = "matchwire_nic"
    icarus.build(
        sources=export.sources(), hdl_toplevel=top, build_dir=work, timescale=("1ns", "1ps")
    )
    results = work / "results.xml"
    try:
        # The bus models read padding too. `unknowns.py` sees any X that matters.
        environment = {"MATCHWIRE_EXPORT": str(export.folder), "COCOTB_RESOLVE_X": "zeros"}
        icarus.test("scenarios", top, seed=SEED, extra_env=environment, results_xml=str(results))
    except SystemExit:
        pass  # The runner's way to say that a test failed. The results say so too.
    tests, failures = get_results(results)
    assert tests > 0
    return failures == 0
