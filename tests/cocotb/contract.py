"""The card's numbers and records, read from the exported C header."""

import os
from pathlib import Path

from design import Export

C = Export(Path(os.environ["MATCHWIRE_EXPORT"])).constants()


def encode(record: str, **fields: int) -> bytes:
    bits = 0
    for name, value in fields.items():
        assert value >> C[f"{record}_{name.upper()}_WIDTH"] == 0, f"{name} does not fit"
        bits |= value << C[f"{record}_{name.upper()}_LSB"]
    return bits.to_bytes(C["RECORD_BYTES"], "little")


def field(record: str, name: str, data: bytes) -> int:
    bits = int.from_bytes(data[: C["RECORD_BYTES"]], "little")
    prefix = f"{record}_{name.upper()}"
    return bits >> C[f"{prefix}_LSB"] & (1 << C[f"{prefix}_WIDTH"]) - 1


def expect(record: str, data: bytes, **fields: int) -> None:
    found = {name: field(record, name, data) for name in fields}
    assert found == fields, f"{record} has {found}, not {fields}"
