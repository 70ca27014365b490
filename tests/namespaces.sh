#!/usr/bin/env bash
# Usage: namespaces.sh MATCHWIRE
# Runs two partitions in two network namespaces, joined by one virtual cable. Checks that their traffic
# took that cable, and that the report is that of one process.
set -euo pipefail

matchwire=$(realpath "$1")
folder=$(mktemp -d)
spaces=("matchwire-$$-0" "matchwire-$$-1")
trap 'rm -rf "$folder"; for space in "${spaces[@]}"; do ip netns delete "$space"; done' EXIT

for space in "${spaces[@]}"; do ip netns add "$space"; done
ip link add cable netns "${spaces[0]}" type veth peer name cable netns "${spaces[1]}"
for partition in 0 1; do
    ip -n "${spaces[partition]}" address add "192.0.2.$((partition + 1))/24" dev cable
    ip -n "${spaces[partition]}" link set cable up
    ip -n "${spaces[partition]}" link set lo up
done
for space in "${spaces[@]}"; do
    until ip -n "$space" link show cable | grep -q 'state UP'; do sleep 0.1; done
done
carried() { ip netns exec "${spaces[0]}" cat /sys/class/net/cable/statistics/tx_packets; }
figures() { grep -v -e '"wall_seconds"' -e '"simulator_bytes"' "$1"; }

"$matchwire" cc -o "$folder/demo" "$(dirname "$0")/../examples/demo.c"
# MPICH would otherwise see one machine, and use its memory.
export MPIR_CVAR_NOLOCAL=1 UCX_TLS=tcp UCX_NET_DEVICES=cable
for backend in model rtl; do
    run=("$matchwire" run --quiet --backend "$backend" --set host.compute=none -n 20)
    "${run[@]}" --report "$folder/whole.json" "$folder/demo" >/dev/null
    run+=(--partitioned --report "$folder/partitions.json" "$folder/demo")
    before=$(carried)
    timeout --kill-after 5 60 mpiexec.mpich -n 1 ip netns exec "${spaces[0]}" "${run[@]}" : \
        -n 1 ip netns exec "${spaces[1]}" "${run[@]}" >/dev/null
    packets=$(($(carried) - before))
    diff <(figures "$folder/whole.json") <(figures "$folder/partitions.json")
    [ "$packets" -gt 100 ]
    echo "$backend: the same report, after $packets packets on the cable"
done
