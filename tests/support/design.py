"""The files that `make design` exports."""

import re
from dataclasses import dataclass
from pathlib import Path

# Holds a folder for each preset, and `small`.
DESIGN = Path(__file__).parents[2] / "target" / "design"
PRESETS = ["ecp5", "datacenter"]


@dataclass(frozen=True)
class Export:
    """A folder written by `matchwire verilog`."""

    folder: Path

    def sources(self) -> list[Path]:
        return [self.folder / name for name in (self.folder / "matchwire.f").read_text().split()]

    def constants(self) -> dict[str, int]:
        """The C header's macros, without their prefix."""
        header = (self.folder / "matchwire_registers.h").read_text()
        macros = re.findall(r"#define MATCHWIRE_(\w+) (\w+)", header)
        return {name: int(value, 0) for name, value in macros}

    def beat_bits(self) -> int:
        top = (self.folder / "matchwire_nic.v").read_text()
        return int(re.findall(r"\[(\d+):0\] m_axis_tdata", top)[0]) + 1
