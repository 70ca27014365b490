"""Usage: open_vswitch.py MATCHWIRE

Runs the virtual switch on the RTL, and gives its rules and frames to an Open vSwitch with a dummy
datapath. Each port must put out the same bytes, and each rule must have counted the same.
"""

import contextlib
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from ipaddress import IPv4Address
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples/handlers"
PORTS = range(1, 6)
# Fewer than a dummy port's queue holds.
FRAMES_AT_ONCE = 32


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_ours(matchwire: str, folder: Path) -> list[list[str]]:
    for name in "virtual_switch", "traffic":
        run(matchwire, "handler-cc", "-o", folder / f"{name}.elf", EXAMPLES / f"{name}.handler.c")
    program = folder / "virtual_switch"
    run(matchwire, "cc", "-O2", "-o", program, EXAMPLES / "virtual_switch.c")
    options = "-n 3 --quiet --preset dpu --set host.compute=none".split()
    output = run(matchwire, "run", *options, program, "card", "1000", "show")
    return [line.split() for line in output.splitlines()]


@contextlib.contextmanager
def open_vswitch(folder: Path) -> Iterator[None]:
    """Its sockets and files are all in the folder, and it touches no device of the system's."""
    os.environ.update({f"OVS_{kind}DIR": str(folder) for kind in ("RUN", "LOG", "DB", "SYSCONF")})
    apart = "--disable-system", "--disable-system-route"
    run("ovsdb-tool", "create")
    with contextlib.ExitStack() as daemons:
        for daemon, *options in (
            ("ovsdb-server", f"--remote=punix:{folder}/db.sock"),
            ("ovs-vswitchd", "--enable-dummy=override", *apart),
        ):
            run(daemon, "--detach", "--pidfile", "-vconsole:off", "-vsyslog:off", *options)
            daemons.callback(run, "ovs-appctl", "-t", daemon, "exit")
        command = "add-br br0 -- set bridge br0 datapath_type=dummy fail_mode=secure".split()
        for port in PORTS:
            command += f"-- add-port br0 p{port} -- set interface p{port} type=dummy".split()
            command += [f"ofport_request={port}", f"options:tx_pcap={folder}/{port}.pcap"]
        run("ovs-vsctl", "--timeout=60", *command)
        run("ovs-appctl", "time/stop")
        yield


def add_rule(numbers: list[int]) -> None:
    priority, _, output, new_destination, interval_ns, burst = numbers[:6]
    tci, ipv4, protocol, source, destination, ports = zip(numbers[6:12], numbers[12:], strict=True)
    match = [f"cookie={priority}", f"priority={priority}", f"vlan_tci={tci[0]}/{tci[1]}"]
    match += ["ip"] * ipv4[1] + [f"nw_proto={protocol[0]}"] * bool(protocol[1])
    for name, (value, mask) in ("nw_src", source), ("nw_dst", destination):
        match += [f"{name}={IPv4Address(value)}/{IPv4Address(mask)}"] * bool(mask)
    for name, shift in ("tp_src", 16), ("tp_dst", 0):
        value, mask = (word >> shift & 0xFFFF for word in ports)
        match += [f"{name}={value:#x}/{mask:#x}"] * bool(mask)
    actions = [f"meter:{priority}"] * bool(interval_ns)
    actions += [f"mod_nw_dst:{IPv4Address(new_destination)}"] * bool(new_destination)
    actions += [f"output:{output}" if output else "drop"]
    if interval_ns:
        band = f"type=drop,rate={10**9 // interval_ns},burst_size={burst}"
        ofctl("add-meter", f"meter={priority},pktps,burst,band={band}")
    ofctl("add-flow", f"{','.join(match)},actions={','.join(actions)}")


def ofctl(command: str, *arguments: str) -> str:
    return run("ovs-ofctl", "-O", "OpenFlow13", command, "br0", *arguments)


def inject(frames: list[str]) -> None:
    for at in range(0, len(frames), FRAMES_AT_ONCE):
        run("ovs-appctl", "netdev-dummy/receive", "p1", *frames[at : at + FRAMES_AT_ONCE])
    run("ovs-appctl", "time/warp", "1000", "100")


def captured(file: Path) -> Iterator[str]:
    data, at = file.read_bytes(), 24
    while at < len(data):
        (length,) = struct.unpack_from("=I", data, at + 8)
        yield data[at + 16 : at + 16 + length].hex()
        at += 16 + length


def compare(matchwire: str, folder: Path) -> None:
    lines = run_ours(matchwire, folder)
    rules = [[int(word) for word in line[1:]] for line in lines if line[0] == "rule"]
    pause = lines.index(["pause"])
    with open_vswitch(folder):
        for rule in rules:
            add_rule(rule)
        for part in lines[:pause], lines[pause:]:
            inject([line[2] for line in part if line[0] == "in"])
        run("ovs-appctl", "revalidator/purge")
        for priority, count, *_ in rules:
            theirs = ofctl("dump-flows", f"cookie={priority}/-1")
            assert count > 0 and f"n_packets={count}," in theirs, f"we count {count}: {theirs}"
        for port in PORTS:
            ours = sorted(line[2] for line in lines if line[:2] == ["out", str(port)])
            assert ours == sorted(captured(folder / f"{port}.pcap")), f"port {port} differs"
    came, left = (sum(line[0] == way for line in lines) for way in ("in", "out"))
    print(f"Both switches put out the same {left} of {came} frames, by {len(rules)} rules.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(sys.argv[1], Path(scratch))
