"""Watches for X on the card's outputs. Icarus starts every row of RAM as X.

Only padding may be unknown: the data of an empty transfer, and bytes written with no strobe.
"""

from collections.abc import AsyncIterator
from typing import Any

import cocotb
from cocotb.triggers import ReadOnly, RisingEdge

from contract import C

# Each `valid`, and the outputs that mean something only while it is high.
QUALIFIED = {
    "s_axi_bvalid": "s_axi_bid s_axi_bresp",
    "s_axi_rvalid": "s_axi_rid s_axi_rdata s_axi_rresp s_axi_rlast",
    "m_axi_awvalid": "m_axi_awid m_axi_awaddr m_axi_awlen m_axi_awsize m_axi_awburst m_axi_awuser",
    "m_axi_wvalid": "m_axi_wstrb m_axi_wlast",
    "m_axi_arvalid": "m_axi_arid m_axi_araddr m_axi_arlen m_axi_arsize m_axi_arburst m_axi_aruser",
    "m_axis_tvalid": "m_axis_tid m_axis_tlast m_axis_tuser",
    "trace_valid": "trace_data",
    "job_valid": "job_data",
}
PLAIN = (
    "s_axi_awready s_axi_wready s_axi_arready m_axi_bready m_axi_rready "
    "m_axis_starved m_axis_replay m_axis_down idle"
)


def forbid_unknowns(card: Any) -> None:
    for name in [*PLAIN.split(), *QUALIFIED]:
        cocotb.start_soon(always_known(card[name]))
    for valid, names in QUALIFIED.items():
        cocotb.start_soon(known_while(card.clock, card[valid], [card[n] for n in names.split()]))
    cocotb.start_soon(writes_are_known(card))
    cocotb.start_soon(beats_are_known(card))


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


async def beats_are_known(card: Any) -> None:
    async for _ in cycles_with(card.clock, card.m_axis_tvalid):
        if bits(card.m_axis_tuser)[C["SIDEBAND_EMPTY_LSB"]] == "0":
            check("a beat", bits(card.m_axis_tdata))
