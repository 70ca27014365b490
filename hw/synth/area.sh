#!/usr/bin/env bash
# Usage: area.sh MATCHWIRE DIR
# Prints the size of each block of the ecp5 card, and of the datacenter card on an UltraScale+.
# YOSYS names the tool. It works in DIR, where the logs stay.
set -euo pipefail
matchwire=$1
folder=$2
yosys=$(command -v "${YOSYS:-yosys}") ||
    { echo "area.sh needs Yosys: put it on the PATH, or name it in YOSYS" >&2; exit 1; }

# Usage: synthesise PRESET COMMANDS
synthesise() {
    "$matchwire" verilog --preset "$1" -o "$folder/$1"
    cd "$folder/$1"
    "$yosys" -q -l yosys.log -p "read_verilog $(grep '\.v$' matchwire.f | tr '\n' ' ')
        hierarchy -top matchwire_nic; $2" >/dev/null 2>&1
}

(
    # Nothing is optimised across the borders that are kept, so the blocks add up to a little more
    # than the card.
    blocks="$(printf "matchwire_nic/%s " host matcher counters memory transmit receive endpoints)"
    synthesise ecp5 "setattr -set keep_hierarchy 1 $blocks
        synth_ecp5 -top matchwire_nic; tee -o cells.txt stat"
    # A carry cell is two LUTs, and a small RAM takes the place of six.
    awk 'function row() { if (name) printf "%-32s %6d %6d %4d\n", name, luts, flops, rams }
        BEGIN { printf "%-32s %6s %6s %4s\n", "ecp5", "LUTs", "FFs", "RAMs" }
        /^=== / { row(); name = $2; luts = flops = rams = 0; if (name == "design") exit }
        $2 == "LUT4" { luts += $1 }
        $2 == "CCU2C" { luts += 2 * $1 }
        $2 == "TRELLIS_DPR16X4" { luts += 6 * $1 }
        $2 == "TRELLIS_FF" { flops += $1 }
        $2 == "DP16KD" { rams += $1 }' cells.txt
)
(
    synthesise datacenter "synth_xilinx -family xcup -flatten -noiopad -noclkbuf -top matchwire_nic
        tee -o cells.txt stat; tee -o path.txt ltp w:* t:LUT* t:INV t:MUXF* t:CARRY*"
    printf '\ndatacenter\n'
    grep -E ' (LUT|INV|MUXF|CARRY|FD|RAM|URAM|SRL)[A-Z0-9]*$' cells.txt
    grep 'Longest' path.txt
)
