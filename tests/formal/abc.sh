#!/usr/bin/env bash
# Debian's ABC, made to look like the newer one that SymbiYosys expects: it lacks an option of
# `pdr`, and ends a trace without a line break.
set -euo pipefail
shopt -s nullglob

yosys-abc "${@/ -v -l/ -v}"
for trace in engine_*/trace.aiw; do
    sed -i 's/\(.\)# DONE/\1\n# DONE/' "$trace"
done
