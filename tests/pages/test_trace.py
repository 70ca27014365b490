"""Reads traces by Perfetto's own schema, and finds every message of the report in them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from command import REPOSITORY, compiled, matchwire, read


@dataclass
class Event:
    nanoseconds: int
    rank: int
    track: str
    name: str
    arguments: dict[str, int]
    raw: TrackEvent
    # The slice that is open on its track.
    within: str | None = None


def events(path: Path) -> list[Event]:
    """In order of time, once they have been checked against the rules of track events."""
    trace = Trace.FromString(path.read_bytes())
    known = Trace.FromString(path.read_bytes())
    known.DiscardUnknownFields()
    assert trace.ByteSize() == known.ByteSize()

    tracks, found = {}, []
    for packet in trace.packet:
        assert packet.trusted_packet_sequence_id == 1
        if packet.HasField("track_descriptor"):
            assert packet.track_descriptor.uuid not in tracks
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            continue
        event, track = packet.track_event, tracks[packet.track_event.track_uuid]
        assert packet.HasField("timestamp")
        assert (event.type == TrackEvent.TYPE_COUNTER) == track.HasField("counter")
        rank = int(tracks[track.parent_uuid].process.process_name.removeprefix("rank "))
        arguments = {argument.name: argument.uint_value for argument in event.debug_annotations}
        found.append(Event(packet.timestamp, rank, track.name, event.name, arguments, event))

    found.sort(key=lambda event: event.nanoseconds)
    open_slices: dict[int, str] = {}
    for each in found:
        each.within = open_slices.get(each.raw.track_uuid)
        if each.raw.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert each.within is None
            open_slices[each.raw.track_uuid] = each.name
        elif each.raw.type == TrackEvent.TYPE_SLICE_END:
            del open_slices[each.raw.track_uuid]
    assert not open_slices
    assert (found[0].name, found[0].arguments) == ("matchwire trace", {"format": 1})
    return found


def messages(events: list[Event]) -> list[list[Event]]:
    """The events along each arrow."""
    flows = defaultdict(list)
    for event in events:
        for flow in [*event.raw.flow_ids, *event.raw.terminating_flow_ids]:
            flows[flow].append(event)
    for send, *steps in flows.values():
        assert send.name == "send" and str(send.within).startswith("MPI_")
        names = [step.name for step in steps]
        assert names in (["expected message"], ["unexpected message", "late receive"])
        assert steps[-1].raw.terminating_flow_ids
        for step in steps:
            assert step.rank == send.arguments["to"] and step.nanoseconds > send.nanoseconds
            assert all(step.arguments[key] == send.arguments[key] for key in ["tag", "bytes"])
    return list(flows.values())


def journeys(events: list[Event]) -> list[list[str]]:
    """The names of each message's parts. The first has the arguments, and the rest abut."""
    found: list[list[str]] = []
    latest: dict[int, list[str]] = {}
    ended: dict[int, int] = {}
    for event in (event for event in events if event.track == "messages"):
        track = event.raw.track_uuid
        if event.raw.type == TrackEvent.TYPE_SLICE_END:
            ended[track] = event.nanoseconds
        elif event.arguments:
            latest[track] = [event.name]
            found.append(latest[track])
        else:
            assert ended[track] == event.nanoseconds
            latest[track].append(event.name)
    return found


@pytest.mark.parametrize(
    ("backend", "setting"),
    [("rtl", "seed=1"), ("rtl", "nic.match_entries=2"), ("model", "nic.matching=host-list")],
)
def test_a_trace_has_all_that_the_report_counts(backend: str, setting: str, tmp_path: Path) -> None:
    files = ["--report", tmp_path / "run.json", "--trace", tmp_path / "run.pftrace"]
    program = compiled("mixed_traffic", tmp_path)
    matchwire("run", "-q", "-n", "4", "--backend", backend, "--set", setting, *files, program)
    report, found = read(tmp_path / "run.json"), events(tmp_path / "run.pftrace")
    arrows = messages(found)
    # Each rank sends twelve, and four more in the all-to-all.
    assert len(arrows) >= 4 * 16

    for rank, counted in enumerate(report["ranks"]):
        own = [event for event in found if event.rank == rank]
        came = [arrow[1] for arrow in arrows if arrow[1].rank == rank]
        kinds = Counter(
            f"{e.name.split()[0]}_{'long' if e.arguments['bytes'] > 16384 else 'short'}"
            for e in came
        )
        assert kinds == Counter(counted["messages"])
        for queue in ["posted", "unexpected"]:
            lengths = [0] + [e.raw.counter_value for e in own if e.track == f"{queue} queue"]
            assert (max(lengths), lengths[-1]) == (counted[queue]["max_length"], 0)
        spills = sum(event.track == "spill" for event in own)
        assert spills == counted["spill"]["posted"] + counted["spill"]["unexpected"]
        assert (spills > 0) == (setting == "nic.match_entries=2")
        for name, end in [("DMA read", 0), ("DMA write", 1)]:
            moved = sum(event.arguments["bytes"] for event in own if event.name == name)
            sizes = [arrow[0].arguments["bytes"] for arrow in arrows if arrow[end].rank == rank]
            assert moved >= sum(size for size in sizes if size > 16384) > 0

    calls = Counter(event.name for event in found if event.name.startswith("MPI_"))
    assert calls == {call["name"]: call["count"] for call in report["profile"]["calls"]}
    sent = [[0] * 4 for _ in range(4)]
    for send, arrival, *_ in arrows:
        sent[send.rank][arrival.rank] += arrival.arguments["bytes"]
    assert sent == report["profile"]["traffic"]["bytes"]

    ways = journeys(found)
    assert len(ways) == sum(arrow[0].rank != arrow[1].rank for arrow in arrows)
    for way in ways:
        assert "card wire switch wire" in " ".join(way)
        # Only a search that the matcher makes alone is sure to have time of its own.
        assert "match" in way or setting != "seed=1"


def test_a_trace_has_each_part_of_a_short_message_in_turn(tmp_path: Path) -> None:
    program, trace = tmp_path / "pingpong", tmp_path / "run.pftrace"
    matchwire("cc", "-o", program, REPOSITORY / "sim" / "embedded" / "programs" / "pingpong.c")
    matchwire("run", "-q", "-n", "2", "--set", "host.compute=none", "--trace", trace, program, "8")
    way = "call store PCIe card wire switch wire card match completion PCIe completion"
    assert journeys(events(trace))[10] == way.split()


def test_the_stored_sample_still_reads() -> None:
    arrows = messages(events(REPOSITORY / "tests" / "samples" / "trace-1.pftrace"))
    assert [arrow[0].arguments["tag"] for arrow in arrows] == [4, 1, 7, 8, 9, 3, 2]


@pytest.mark.parametrize("backend", ["rtl", "model"])
def test_each_job_of_a_handler_is_a_slice_on_its_core(backend: str, tmp_path: Path) -> None:
    files = ["--report", tmp_path / "run.json", "--trace", tmp_path / "run.pftrace"]
    program = compiled("strides", tmp_path)
    matchwire("run", "-q", "-n", "2", "--backend", backend, "--preset", "dpu", *files, program)
    found = events(tmp_path / "run.pftrace")
    for rank, counted in enumerate(read(tmp_path / "run.json")["ranks"]):
        own = [event for event in found if event.rank == rank and event.arguments]
        jobs = [event.arguments for event in own if event.track.startswith("handler core")]
        assert counted["handlers"] == {
            "jobs": len(jobs),
            "failed": 0,
            "instructions": sum(job["instructions"] for job in jobs),
            "cycles": sum(job["cycles"] for job in jobs),
        }
