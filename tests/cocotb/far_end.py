"""The other end of the card's link, from the contract alone, on a wire that loses and corrupts."""

import random
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cocotb
from cocotb.queue import Queue
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi.stream import define_stream

from contract import C, encode, field

Bus, Transfer, Source, Sink, _ = define_stream(
    "Link", signals=["tvalid", "tdata", "tlast", "tid", "tuser"], optional_signals=["tready"]
)
CHANNELS = range(C["CHANNEL_COLLECTIVE"] + 1)
STATE = ["acknowledged", "credits", "epoch", "retry", "ask", "echo"]
TRAILER = ["empty", "closing", "sequence", *STATE, "poll", "check"]
CHECKED_BITS = C["SIDEBAND_CHECK_LSB"]
SHARE_HARMED = 0.05
# So that the card makes a replay, whatever the seed.
FRAME_ALWAYS_LOST = 3


@dataclass
class Beat:
    data: int = 0
    last: int = 0
    channel: int = 0


def crc(remainder: int, beat: Beat, sideband: int, data_bits: int) -> int:
    head = beat.last | beat.channel << 1 | sideband % (1 << CHECKED_BITS) << 3
    bits = head | beat.data << 3 + CHECKED_BITS
    for n in range(3 + CHECKED_BITS + data_bits):
        remainder = remainder >> 1 ^ (C["LINK_POLYNOMIAL"] if (remainder ^ bits >> n) & 1 else 0)
    return remainder


class FarEnd:
    """It sends a beat to a frame, and polls all the time while it lacks an acknowledgement."""

    def __init__(self, card: Any, stalls: Iterator[bool]) -> None:
        self.clock, self.data_bits, self.stalls = card.clock, len(card.m_axis_tdata), stalls
        self.source = Source(Bus.from_prefix(card, "s_axis"), card.clock, card.reset)
        self.sink = Sink(Bus.from_prefix(card, "m_axis"), card.clock, card.reset)
        self.packets: list[Queue[bytes]] = [Queue() for _ in CHANNELS]
        self.near, self.far = dict.fromkeys(STATE, 0), dict.fromkeys(STATE, 0)
        self.unacknowledged: deque[Beat] = deque()
        self.sent = 0
        self.owes_trailer = False
        self.spent, self.received = [0 for _ in CHANNELS], [0 for _ in CHANNELS]
        self.unfinished = [b"" for _ in CHANNELS]

    def start(self) -> None:
        self.sink.set_pause_generator(self.stalls)
        cocotb.start_soon(self._transmit())
        cocotb.start_soon(self._receive())

    def credits(self, channel: int) -> int:
        freed = (self.far["credits"] >> 5 * channel) * C["CREDIT_LOT"]
        credits = C["LINK_CREDITS"] - (self.spent[channel] - freed) % 256
        assert credits >= 0, "a credit was invented"
        return credits

    async def send(self, channel: int, packet: bytes) -> None:
        size = self.data_bits // 8
        for start in range(0, len(packet), size):
            while not self.credits(channel) or len(self.unacknowledged) == C["LINK_CREDITS"]:
                await RisingEdge(self.clock)
            self.spent[channel] += 1
            data = int.from_bytes(packet[start : start + size], "little")
            self.unacknowledged.append(Beat(data, start + size == len(packet), channel))

    async def _transmit(self) -> None:
        while True:
            await ClockCycles(self.clock, random.choice([1, 1, 2, 5]))
            if self.near["epoch"] != self.far["retry"]:
                self.near["epoch"], self.sent = self.far["retry"], 0
            if not self.unacknowledged and not self.owes_trailer:
                continue
            empty = self.sent == len(self.unacknowledged)
            beat = Beat() if empty else self.unacknowledged[self.sent]
            sequence = (self.far["acknowledged"] + self.sent) % 256
            self.sent += not empty
            self.owes_trailer = False
            poll = bool(self.unacknowledged)
            fields = encode(
                "SIDEBAND", empty=empty, closing=1, sequence=sequence, poll=poll, **self.near
            )
            sideband = int.from_bytes(fields, "little")
            sideband |= crc(0xFFFFFFFF, beat, sideband, self.data_bits) << CHECKED_BITS
            data = beat.data
            if not empty and random.random() < SHARE_HARMED:
                data ^= 1 << random.randrange(self.data_bits)
            await self.source.send(
                Transfer(tdata=data, tlast=beat.last, tid=beat.channel, tuser=sideband)
            )

    async def _receive(self) -> None:
        frame: list[Beat] = []
        remainder, frames_with_beats = 0xFFFFFFFF, 0
        while True:
            transfer = await self.sink.recv()
            sideband = int(transfer.tuser)
            record = sideband.to_bytes(C["RECORD_BYTES"], "little")
            trailer = {name: field("SIDEBAND", name, record) for name in TRAILER}
            data = 0 if trailer["empty"] else int(transfer.tdata)
            frame.append(Beat(data, int(transfer.tlast), int(transfer.tid)))
            remainder = crc(remainder, frame[-1], sideband, self.data_bits)
            if trailer["closing"]:
                assert trailer["check"] == remainder and len(frame) <= C["FRAME_BEATS"]
                frames_with_beats += not trailer["empty"]
                doomed = not trailer["empty"] and frames_with_beats == FRAME_ALWAYS_LOST
                if not doomed and random.random() >= SHARE_HARMED:
                    self._accept(frame, trailer)
                frame, remainder = [], 0xFFFFFFFF

    def _accept(self, frame: list[Beat], trailer: dict[str, int]) -> None:
        for _beat in range((trailer["acknowledged"] - self.far["acknowledged"]) % 256):
            self.unacknowledged.popleft()
            self.sent -= 1
        if not trailer["empty"] or trailer["poll"] or trailer["ask"] != self.far["ask"]:
            self.owes_trailer = True
        self.far, self.near["echo"] = trailer, trailer["ask"]
        if trailer["epoch"] != self.near["retry"]:
            return
        if trailer["sequence"] != (self.near["acknowledged"] + len(frame) - 1) % 256:
            self.near["retry"] ^= 1
        elif not trailer["empty"]:
            for beat in frame:
                self._take(beat)

    def _take(self, beat: Beat) -> None:
        """Its credit goes back with its acknowledgement, so this end need never flip `ask`."""
        self.received[beat.channel] += 1
        self.near["acknowledged"] = sum(self.received) % 256
        lots = (count % 256 // C["CREDIT_LOT"] for count in self.received)
        self.near["credits"] = sum(count << 5 * channel for channel, count in enumerate(lots))
        self.unfinished[beat.channel] += beat.data.to_bytes(self.data_bits // 8, "little")
        if beat.last:
            self.packets[beat.channel].put_nowait(self.unfinished[beat.channel])
            self.unfinished[beat.channel] = b""
