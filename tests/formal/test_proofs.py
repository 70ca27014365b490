"""Each proof holds, and reaches its goal."""

from pathlib import Path

import pytest

from design import DESIGN
from prover import PROOFS, Proof, holds, reaches_goal

each_proof = pytest.mark.parametrize(
    "proof",
    [pytest.param(p, id=str(p), marks=[pytest.mark.slow] if p.slow else []) for p in PROOFS],
)


@each_proof
def test_holds(proof: Proof, tmp_path: Path) -> None:
    assert holds(proof, DESIGN, tmp_path)


@each_proof
def test_reaches_its_goal(proof: Proof, tmp_path: Path) -> None:
    assert reaches_goal(proof, DESIGN, tmp_path)
