#!/usr/bin/env bash
# Usage: area.sh MATCHWIRE DIR [PRESET]
# Prints the size of each block of a card on an ECP5, and of a whole card on an UltraScale+. They
# are those of the preset, or else of ecp5 and datacenter.
# YOSYS names the tool. It works in DIR, where the logs stay.
set -euo pipefail
matchwire=$1
folder=$2
for_ecp5=${3:-ecp5}
for_ultrascale=${3:-datacenter}
yosys=$(command -v "${YOSYS:-yosys}") ||
    { echo "area.sh needs Yosys: put it on the PATH, or name it in YOSYS" >&2; exit 1; }

# Usage: synthesise PRESET FOLDER COMMANDS
synthesise() {
    "$matchwire" verilog --preset "$1" -o "$folder/$2"
    cd "$folder/$2"
    "$yosys" -q -l yosys.log -p "read_verilog $(grep '\.v$' matchwire.f | tr '\n' ' ')
        hierarchy -top matchwire_nic; $3" >/dev/null 2>&1
}

(
    # Nothing is optimised across the borders that are kept, so the blocks add up to a little more
    # than the card.
    blocks="$(printf "matchwire_nic/%s " host counters memory transmit receive alu)"
    synthesise "$for_ecp5" ecp5 "setattr -set keep_hierarchy 1 $blocks matchwire_nic_engines/slots_* */matcher
        synth_ecp5 -top matchwire_nic; tee -o cells.txt stat"
    # A carry cell is two LUTs, and a small RAM takes the place of six.
    awk 'function row() { if (name) printf "%-32s %6d %6d %4d\n", name, luts, flops, rams }
        BEGIN { printf "%-32s %6s %6s %4s\n", "on an ECP5", "LUTs", "FFs", "RAMs" }
        /^=== / { row(); name = $2; luts = flops = rams = 0; if (name == "design") exit }
        $2 == "LUT4" { luts += $1 }
        $2 == "CCU2C" { luts += 2 * $1 }
        $2 == "TRELLIS_DPR16X4" { luts += 6 * $1 }
        $2 == "TRELLIS_FF" { flops += $1 }
        $2 == "DP16KD" { rams += $1 }' cells.txt
)
(
    synthesise "$for_ultrascale" ultrascale "synth_xilinx -family xcup -flatten -noiopad -noclkbuf -top matchwire_nic
        tee -o cells.txt stat; tee -o path.txt ltp w:* t:LUT* t:INV t:MUXF* t:CARRY*"
    printf '\non an UltraScale+\n'
    grep -E ' (LUT|INV|MUXF|CARRY|FD|RAM|URAM|SRL)[A-Z0-9]*$' cells.txt
    grep 'Longest' path.txt
)
