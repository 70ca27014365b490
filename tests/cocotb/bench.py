"""A card between bus models that others wrote: a processor, its memory, and a link's far end."""

import logging
import random
from collections.abc import Iterator
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge, with_timeout
from cocotbext.axi import AxiBus, AxiMaster, AxiRam

from contract import C, encode, expect, field
from far_end import CHANNELS, FarEnd
from unknowns import forbid_unknowns

NODE = 3
MEMORY_BYTES = 0x10000
# The completion queue is small, so that it wraps. Buffers lie above the overflow buffer.
RING, RING_SLOTS = 0x0, 4
OVERFLOW_BUFFER, OVERFLOW_BYTES = 0x1000, 0x2000


def stalls() -> Iterator[bool]:
    """Runs of full speed, of stutter and of silence."""
    while True:
        share = random.choice([0, 0, 0.3, 0.7, 1])
        for _ in range(random.randint(1, 24)):
            yield random.random() < share


class Bench:
    def __init__(self, card: Any) -> None:
        logging.getLogger(f"cocotb.{card._name}").setLevel(logging.WARNING)
        self.card = card
        self.beat_bytes = len(card.m_axis_tdata) // 8
        timing = card.clock, card.reset
        self.processor = AxiMaster(AxiBus.from_prefix(card, "s_axi"), *timing)
        self.memory = AxiRam(AxiBus.from_prefix(card, "m_axi"), *timing, size=MEMORY_BYTES)
        self.far_end = FarEnd(card, stalls())
        self.ring_offset = 0
        self.completions_taken = 0

    async def start(self) -> None:
        """Resets the card, waits while it empties its tables, and sets it up."""
        self.card.reset.value = 1
        Clock(self.card.clock, 4, "ns").start(start_high=False)
        await ClockCycles(self.card.clock, 2)
        self.card.reset.value = 0
        forbid_unknowns(self.card)
        await RisingEdge(self.card.idle)

        for port in self.processor, self.memory:
            writes, reads = port.write_if, port.read_if
            for channel in writes.aw_channel, writes.w_channel, writes.b_channel:
                channel.set_pause_generator(stalls())
            for channel in reads.ar_channel, reads.r_channel:
                channel.set_pause_generator(stalls())
        self.far_end.start()
        cocotb.start_soon(self._forbid_silence())

        assert await self.load("REGISTER_IDENTITY") == C["IDENTITY"]
        assert await self.load("REGISTER_BEAT_BYTES") == self.beat_bytes
        self.memory.write(OVERFLOW_BUFFER, random.randbytes(MEMORY_BYTES - OVERFLOW_BUFFER))
        await self.store("REGISTER_NODE", NODE)
        await self.store("REGISTER_REGION_LAST", MEMORY_BYTES - 1)
        await self.store("REGISTER_SLAB_BYTES", OVERFLOW_BYTES)
        await self.store("REGISTER_EVENT_RING", RING)
        await self.store("REGISTER_EVENT_SLOTS", RING_SLOTS)
        await self.store("DOORBELL_FREE_SLAB", OVERFLOW_BUFFER)

    async def finish(self) -> None:
        """The card must come to rest with no fault, no stray packet and no lot of credits kept."""
        assert await self.load("REGISTER_FIRST_FAULT") == C["FAULT_NONE"]
        await RisingEdge(self.card.idle)
        assert all(queue.empty() for queue in self.far_end.packets)
        assert min(map(self.far_end.credits, CHANNELS)) > C["LINK_CREDITS"] - C["CREDIT_LOT"]

    async def load(self, register: str) -> int:
        return int(await self.processor.read_qword(C[register]))

    async def store(self, register: str, value: int) -> None:
        await self.processor.write_qword(C[register], value)

    async def command(
        self, record: str, opcode: str, payload: bytes = b"", /, **fields: int
    ) -> None:
        payload += bytes(-len(payload) % 8)
        words = (C["RECORD_BYTES"] + len(payload)) // 8
        data = encode(record, opcode=C[f"OPCODE_{opcode}"], words=words, **fields) + payload
        assert self.ring_offset + len(data) <= C["WINDOW_BYTES"], "this bench does not wrap"
        await self.processor.write(C["WINDOW_PAGE"] + self.ring_offset, data)
        self.ring_offset += len(data) + -len(data) % C["LINE_BYTES"]

    async def completion(self) -> bytes:
        """The next entry, but for those that only report on the command ring."""
        while True:
            lap, slot = divmod(self.completions_taken, RING_SLOTS)
            entry = bytes(self.memory.read(RING + slot * C["RECORD_BYTES"], C["RECORD_BYTES"]))
            if field("EVENT", "phase", entry) == lap % 2:
                await ClockCycles(self.card.clock, 4)
                continue
            self.completions_taken += 1
            await self.store("DOORBELL_EVENTS_TAKEN", self.completions_taken)
            if field("EVENT", "kind", entry) != C["EVENT_KIND_WINDOW_FREED"]:
                return entry

    async def expect_completion(self, kind: str, **fields: int) -> None:
        expect("EVENT", await self.completion(), kind=C[f"EVENT_KIND_{kind}"], **fields)

    async def send(
        self, channel: str, record: str, data: bytes = b"", position: int = 0, **fields: int
    ) -> None:
        """Sends the card one transfer, in as many packets as it takes."""
        most = C["MAX_PAYLOAD_BYTES"]
        for start in range(0, max(len(data), 1), most):
            payload, last = data[start : start + most], start + most >= len(data)
            head = {"last": last, "bytes": len(payload), "position": position + start}
            header = encode(record, destination=NODE, **head, **fields)
            beats = header.ljust(self._payload_start(header), b"\0") + payload
            beats += random.randbytes(-len(beats) % self.beat_bytes)
            await self.far_end.send(C[f"CHANNEL_{channel}"], beats)

    async def receive(self, channel: str, record: str, position: int = 0, **fields: int) -> bytes:
        """The payload of the card's next transfer, whose headers must have these fields."""
        data = b""
        while True:
            packet = await self.far_end.packets[C[f"CHANNEL_{channel}"]].get()
            expect(record, packet, origin=NODE, position=position + len(data), **fields)
            start, size = self._payload_start(packet), field(record, "bytes", packet)
            payload = packet[start:]
            assert payload[size:] == bytes(-(start + size) % self.beat_bytes)
            data += payload[:size]
            if field(record, "last", packet):
                return data

    def _payload_start(self, packet: bytes) -> int:
        """An eager payload shares its header's beat if it fits there."""
        header = C["RECORD_BYTES"]
        is_eager = field("MESSAGE_HEADER", "kind", packet) == C["PACKET_KIND_EAGER"]
        fits = header + field("MESSAGE_HEADER", "bytes", packet) <= self.beat_bytes
        return header if is_eager and fits else max(header, self.beat_bytes)

    async def _forbid_silence(self) -> None:
        """A card that stays idle has lost whatever the test is waiting for."""
        while True:
            await RisingEdge(self.card.idle)
            await with_timeout(FallingEdge(self.card.idle), 1, "us")
