"""What the card is put through. Each test starts from reset, and every channel stalls at random."""

import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import cocotb

from bench import MEMORY_BYTES, OVERFLOW_BUFFER, OVERFLOW_BYTES, Bench
from contract import C, expect, field

PEER = 9
ENVELOPE = {"context": 0x1234, "source": 7, "tag": 0xABCDEF1}
EAGER, OFFER, FETCH, DATA = (C[f"PACKET_KIND_{k}"] for k in ("EAGER", "OFFER", "FETCH", "DATA"))
BUFFERS = OVERFLOW_BUFFER + OVERFLOW_BYTES

scenario = cocotb.test(timeout_time=60, timeout_unit="us")


@asynccontextmanager
async def running(card: Any) -> AsyncIterator[Bench]:
    bench = Bench(card)
    await bench.start()
    yield bench
    await bench.finish()


def astride_a_page(page: int) -> tuple[int, int]:
    """The address and length of a buffer of two packets, at any alignment."""
    address = BUFFERS + 0x1000 * page - random.randint(1, 200)
    return address, C["MAX_PAYLOAD_BYTES"] + random.randint(1, 200)


class Shadow:
    """What the buffers' part of memory should hold, so that any stray write shows."""

    def __init__(self, bench: Bench) -> None:
        self.memory = bench.memory
        self.expected = bytearray(self.memory.read(0, MEMORY_BYTES))

    def gains(self, address: int, data: bytes) -> None:
        self.expected[address : address + len(data)] = data
        assert self.memory.read(0, MEMORY_BYTES)[BUFFERS:] == self.expected[BUFFERS:]


async def arrive(bench: Bench, data: bytes, **envelope: int) -> None:
    fields = {"kind": EAGER, "origin": PEER, "length": len(data)} | ENVELOPE | envelope
    await bench.send("MATCH", "MESSAGE_HEADER", data, **fields)


async def post(bench: Bench, **fields: int) -> None:
    """Returns once the receive has searched the unexpected queue."""
    before = await bench.load("REGISTER_RECEIVES")
    await bench.command("POST_COMMAND", "POST", **ENVELOPE | fields)
    while await bench.load("REGISTER_RECEIVES") == before:
        pass


@scenario
async def sends(card: Any) -> None:
    """Inline, by DMA, and by rendezvous."""
    async with running(card) as bench:
        for length in 0, 1, 32, 33, random.randint(2, 300):
            data, message = random.randbytes(length), ENVELOPE | {"length": length}
            await bench.command("SEND_COMMAND", "SEND_INLINE", data, node=PEER, **message)
            header = {"kind": EAGER, "destination": PEER} | message
            assert await bench.receive("MATCH", "MESSAGE_HEADER", **header) == data

        address, length = astride_a_page(1)
        data, message = bench.memory.read(address, length), ENVELOPE | {"length": length}
        await bench.command("SEND_COMMAND", "SEND", node=PEER, address=address, cookie=1, **message)
        header = {"kind": EAGER, "destination": PEER} | message
        assert await bench.receive("MATCH", "MESSAGE_HEADER", **header) == data
        await bench.expect_completion("SENT", cookie=1)

        await bench.command(
            "SEND_COMMAND", "OFFER", node=PEER, address=address, cookie=2, **message
        )
        await bench.receive("MATCH", "MESSAGE_HEADER", address, kind=OFFER, cookie=2, **message)
        fetch = {"origin": PEER, "cookie": 2, "length": 333, "reply_address": 77, "reply_cookie": 5}
        await bench.send("FETCH", "FETCH_HEADER", b"", address, kind=FETCH, **fetch)
        assert await bench.receive("DATA", "DATA_HEADER", 77, kind=DATA, cookie=5) == data[:333]
        await bench.expect_completion("SENT", cookie=2)


@scenario
async def receives(card: Any) -> None:
    """Expected, unexpected, and by rendezvous."""
    async with running(card) as bench:
        shadow = Shadow(bench)
        found = {"source": ENVELOPE["source"], "tag": ENVELOPE["tag"]}

        # The oldest receive that matches wins, however specific a later one is.
        buffers = {1: astride_a_page(1), 2: (BUFFERS + 0x2003, 61), 3: (BUFFERS + 0x2040, 0)}
        await post(bench, cookie=9, tag=5)
        for cookie, (address, length) in buffers.items():
            wildcards = {"any_tag": int(cookie == 1), "any_source": int(cookie == 3)}
            await post(bench, cookie=cookie, address=address, length=length, **wildcards)
        for cookie, (address, length) in buffers.items():
            data = random.randbytes(length)
            await arrive(bench, data)
            await bench.expect_completion("RECEIVED", cookie=cookie, length=length, **found)
            shadow.gains(address, data)
        assert await bench.load("REGISTER_POSTED_LENGTH") == 1

        data = random.randbytes(random.randint(1, 200))
        await arrive(bench, data)
        await bench.expect_completion("QUEUED", length=len(data), **found)
        await bench.expect_completion("BUFFERED", address=OVERFLOW_BUFFER, length=len(data))
        assert bench.memory.read(OVERFLOW_BUFFER, len(data)) == data
        await post(bench, cookie=4, any_source=1, any_tag=1, address=BUFFERS, length=200)
        await bench.expect_completion(
            "CLAIMED", cookie=4, address=OVERFLOW_BUFFER, length=len(data), **found
        )

        address, data = astride_a_page(4)[0], random.randbytes(400)
        await post(bench, cookie=5, address=address, length=len(data))
        await arrive(bench, b"", kind=OFFER, position=77, length=len(data), cookie=6)
        reply = {"reply_address": address, "reply_cookie": 5, "length": len(data)}
        await bench.receive("FETCH", "FETCH_HEADER", 77, destination=PEER, cookie=6, **reply)
        await bench.send("DATA", "DATA_HEADER", data, address, kind=DATA, origin=PEER, cookie=5)
        entries = [await bench.completion(), await bench.completion()]
        matched, fetched = sorted(entries, key=lambda entry: field("EVENT", "kind", entry))
        expect("EVENT", matched, kind=C["EVENT_KIND_MATCHED"], cookie=5, length=len(data), **found)
        expect("EVENT", fetched, kind=C["EVENT_KIND_FETCHED"], cookie=5)
        shadow.gains(address, data)


@scenario
async def drops_strays(card: Any) -> None:
    """Packets that no engine takes leave no trace, and hold up nothing."""
    async with running(card) as bench:
        shadow = Shadow(bench)
        left_out = [("FETCH", C["PACKET_KIND_PING"]), ("DATA", C["PACKET_KIND_PONG"])]
        misplaced = [("MATCH", DATA), ("DATA", EAGER), ("FETCH", DATA), ("COLLECTIVE", DATA)]
        unnamed = [(channel, 15) for channel in ("MATCH", "FETCH", "DATA", "COLLECTIVE")]
        for channel, kind in left_out + misplaced + unnamed:
            data = random.randbytes(random.choice([0, 9]))
            await bench.send(channel, "DATA_HEADER", data, BUFFERS, kind=kind, origin=PEER)

        await bench.send("DATA", "DATA_HEADER", b"kept", BUFFERS + 99, kind=DATA, cookie=3)
        await bench.expect_completion("FETCHED", cookie=3)
        await arrive(bench, b"")
        await bench.expect_completion("QUEUED", length=0)
        await bench.expect_completion("BUFFERED", length=0)
        shadow.gains(BUFFERS + 99, b"kept")
