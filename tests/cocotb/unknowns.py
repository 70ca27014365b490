"""Watches for X on the card's outputs. Icarus starts every row of RAM as X.

Only padding may be unknown: bytes after a packet's payload, and bytes written with no strobe.
"""

from collections import defaultdict
from collections.abc import AsyncIterator
from typing import Any

import cocotb
from cocotb.triggers import ReadOnly, RisingEdge

from contract import C, field

# Each `valid`, and the outputs that mean something only while it is high.
QUALIFIED = {
    "s_axi_bvalid": "s_axi_bid s_axi_bresp",
    "s_axi_rvalid": "s_axi_rid s_axi_rdata s_axi_rresp s_axi_rlast",
    "m_axi_awvalid": "m_axi_awid m_axi_awaddr m_axi_awlen m_axi_awsize m_axi_awburst",
    "m_axi_wvalid": "m_axi_wstrb m_axi_wlast",
    "m_axi_arvalid": "m_axi_arid m_axi_araddr m_axi_arlen m_axi_arsize m_axi_arburst",
    "m_axis_tvalid": "m_axis_tid m_axis_tlast",
    "trace_valid": "trace_data",
}
PLAIN = "s_axi_awready s_axi_wready s_axi_arready m_axi_bready m_axi_rready m_axis_credit idle"


def forbid_unknowns(card: Any) -> None:
    for name in [*PLAIN.split(), *QUALIFIED]:
        cocotb.start_soon(always_known(card[name]))
    for valid, names in QUALIFIED.items():
        cocotb.start_soon(known_while(card.clock, card[valid], [card[n] for n in names.split()]))
    cocotb.start_soon(writes_are_known(card))
    cocotb.start_soon(packets_are_known(card))


def bits(signal: Any) -> str:
    """Lowest first."""
    return str(signal.value)[::-1]


def check(name: str, value: str) -> None:
    assert set(value) <= {"0", "1"}, f"{name} has unknown bits: {value[::-1]}"


async def cycles_with(clock: Any, valid: Any) -> AsyncIterator[None]:
    while True:
        await RisingEdge(clock)
        if valid.value:
            yield
        else:
            await RisingEdge(valid)


async def always_known(signal: Any) -> None:
    while True:
        await ReadOnly()
        check(signal._name, bits(signal))
        await signal.value_change


async def known_while(clock: Any, valid: Any, signals: list[Any]) -> None:
    async for _ in cycles_with(clock, valid):
        for signal in signals:
            check(signal._name, bits(signal))


async def writes_are_known(card: Any) -> None:
    async for _ in cycles_with(card.clock, card.m_axi_wvalid):
        data = bits(card.m_axi_wdata)
        for lane, strobe in enumerate(bits(card.m_axi_wstrb)):
            if strobe == "1":
                check("a written byte", data[8 * lane : 8 * lane + 8])


async def packets_are_known(card: Any) -> None:
    header_bits = max(8 * C["RECORD_BYTES"], len(card.m_axis_tdata))
    unfinished: dict[int, str] = defaultdict(str)
    async for _ in cycles_with(card.clock, card.m_axis_tvalid):
        if not card.m_axis_tready.value:
            continue
        channel = int(card.m_axis_tid.value)
        unfinished[channel] += bits(card.m_axis_tdata)
        if card.m_axis_tlast.value:
            packet = unfinished.pop(channel)
            check("a header", packet[:header_bits])
            header = int(packet[:header_bits][::-1], 2).to_bytes(header_bits // 8, "little")
            check("a payload", packet[header_bits:][: 8 * field("PACKET_HEAD", "bytes", header)])
