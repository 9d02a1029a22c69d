"""Works out, from the records of programs/stopwatch.c alone, what each property has cost a job.

It follows the definitions in the manual and shares no code with Sounder. Times are nanoseconds
until they leave this module.
"""

import functools
import itertools
import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

RECORD = struct.Struct("28siqqq")

MANY = 1000
SMALL_MESSAGE = 1024
LARGE_MESSAGE = 256 * 1024
JITTER = 5_000
SLOW_LATENCY = 250_000
LOOK_AHEAD = 4

COLLECTIVES = {"barrier": "WaitAtBarrier", "all": "WaitAtCollective", "scan": "EarlyScan",
               "from-root": "LateRoot", "to-root": "EarlyReduce", "finalize": "WaitAtFinalize",
               "fence": "WaitAtFence", "file": "WaitAtCollectiveIo"}


class Label(NamedTuple):
    """The words of a record."""

    words: frozenset[str]
    #: The marker, or else all the words.
    site: str
    tag: str
    collective: Optional[str]


@functools.cache
def parse_label(raw: bytes) -> Label:
    text = raw.rstrip(b"\0").decode()
    words = text.split()
    return Label(frozenset(words), next((word[1:] for word in words if word[0] == "@"), text),
                 next((word for word in words if word[0] == "#"), ""),
                 next((word for word in words if word in COLLECTIVES), None))


class Record(NamedTuple):
    label: Label
    peer: int
    bytes: int
    enter: int
    leave: int

    def until(self, moment: int) -> int:
        return max(min(moment, self.leave) - self.enter, 0)


@dataclass
class Site:
    """Sums over the calls at one site on one rank."""

    time: int = 0
    waiting: int = 0
    latency: int = 0
    transfers: int = 0
    bytes: int = 0
    sources: set[int] = field(default_factory=set)


def read_records(path: Path) -> list[Record]:
    return [Record(parse_label(raw), *rest) for raw, *rest in RECORD.iter_unpack(path.read_bytes())]


class Stopwatch:
    """What the ranks of one job have recorded in a folder."""

    def __init__(self, folder: Path, ranks: int) -> None:
        self._logs = [read_records(folder / f"stopwatch.{rank}") for rank in range(ranks)]
        self._lost: dict[str, Counter[tuple[str, int]]] = defaultdict(Counter)
        self._sites: dict[str, dict[int, Site]] = defaultdict(lambda: defaultdict(Site))
        self._starts: dict[tuple[object, ...], list[int]] = defaultdict(list)
        self._taken: Counter[tuple[object, ...]] = Counter()
        self._lifetimes = [log[-1].leave - log[0].enter for log in self._logs]
        for rank in range(ranks):
            self._note_starts(rank)
        for rank in range(ranks):
            self._time_calls(rank)
        self._weigh_imbalance()
        for name, site in self._sites.items():
            self._weigh_traffic(name, site)
            self._weigh_master(name, site)
        for rank in range(ranks):
            for line in (folder / f"claims.{rank}").read_text().splitlines():
                name, marker, nanoseconds = line.split()
                self._lost[name][marker, rank] += int(nanoseconds)

    def core_seconds(self) -> float:
        """From the end of MPI_Init to the end of MPI_Finalize, summed over the ranks."""
        return sum(self._lifetimes) / 1e9

    def by_rank(self, name: str, site: Optional[str] = None) -> dict[int, float]:
        """The seconds that a property cost each rank, at one marker or everywhere."""
        seconds: dict[int, float] = defaultdict(float)
        for (place, rank), lost in self._lost[name].items():
            if site in (None, place):
                seconds[rank] += lost / 1e9
        return seconds

    def seconds(self, name: str, site: Optional[str] = None) -> float:
        return sum(self.by_rank(name, site).values())

    def _note_starts(self, rank: int) -> None:
        for label, peer, _, enter, _ in self._logs[rank]:
            if "done" in label.words:
                continue
            for operation in label.words & {"send", "recv"}:
                self._starts[operation, rank, peer, label.tag].append(enter)
            if label.collective:
                self._starts[label.collective, rank].append(enter)

    def _next_start(self, rank: int, key: tuple[object, ...], take: bool = True) -> int:
        """When the other half began of the operation that `rank` completes now."""
        number = self._taken[rank, key]
        self._taken[rank, key] += take
        return self._starts[key][number]

    def _awaited(self, rank: int, record: Record) -> Iterator[int]:
        """The ranks without which a member of a collective cannot finish."""
        if record.label.collective == "from-root":
            yield record.peer
        elif record.label.collective == "scan":
            yield from range(rank)
        elif record.label.collective != "to-root" or rank == record.peer:
            yield from range(len(self._logs))

    def _time_calls(self, rank: int) -> None:
        receipts = []
        for _, records in itertools.groupby(self._logs[rank], lambda record: record.enter):
            call = list(records)
            first = call[0]
            site = first.label.site
            if "cpu" in first.label.words:
                self._lost["HotSpot"][site, rank] += first.leave - first.enter
                continue
            sent, waits = self._waits(rank, call)
            self._add_to_site(rank, call, sum(waits.values()))
            if "poll" in first.label.words:
                waits = {"BusyPolling": first.leave - first.enter}
            elif "flood" in first.label.words:
                # The loop's time is all that is known, and bounds both.
                waits = dict.fromkeys(("SmallMessages", "WaitAtCollective"),
                                      first.leave - first.enter)
            for name, wait in waits.items():
                self._lost[name][site, rank] += wait
            if sent:
                receipts.append((site, sent, waits.get("LateSender", 0)))
        for number, (site, sent, wait) in enumerate(receipts, 1):
            if wait and any(later[1] < sent for later in receipts[number:number + LOOK_AHEAD]):
                self._lost["WrongOrder"][site, rank] += wait

    def _waits(self, rank: int, call: list[Record]) -> tuple[int, dict[str, int]]:
        """When the last of a call's incoming messages was sent, or 0, and the call's waits."""
        sent = posted = 0
        waits = {}
        for record in call:
            (words, _, tag, collective), peer = record.label, record.peer
            if "start" in words:
                continue
            if "recv" in words or "probe" in words:
                sent = max(sent, self._next_start(rank, ("send", peer, rank, tag), "recv" in words))
            if "send" in words:
                moment = self._next_start(rank, ("recv", peer, rank, tag))
                posted = max(posted, moment if moment < record.leave else 0)
            if collective:
                entries = [self._next_start(rank, (collective, other))
                           for other in self._awaited(rank, record)]
                waits[COLLECTIVES[collective]] = record.until(max(entries, default=0))
        waits["LateSender"] = call[0].until(sent)
        waits["LateReceiver"] = max(call[0].until(posted) - waits["LateSender"], 0)
        return sent, waits

    def _add_to_site(self, rank: int, call: list[Record], wait: int) -> None:
        label, peer, size, enter, leave = call[0]
        transfers = len(call) * (len(label.words & {"send", "recv"}) + bool(label.collective))
        site = self._sites[label.site][rank]
        site.time += leave - enter
        site.waiting += wait
        site.transfers += transfers
        site.bytes += size
        if "recv" in label.words:
            site.sources.add(peer)
        if leave - enter < SLOW_LATENCY * transfers:
            site.latency += leave - enter - (wait if wait > JITTER else 0)

    def _computing(self, rank: int) -> int:
        return self._lifetimes[rank] - sum(site[rank].time for site in self._sites.values()
                                           if rank in site)

    def _weigh_imbalance(self) -> None:
        """A rank's lead over the busiest one is lost where it waits."""
        computing = [self._computing(rank) for rank in range(len(self._logs))]
        for rank, own in enumerate(computing):
            waits = {name: site[rank].waiting for name, site in self._sites.items() if rank in site}
            for name, wait in waits.items():
                self._lost["LoadImbalance"][name, rank] = (
                    (max(computing) - own) * wait // max(sum(waits.values()), 1))

    def _weigh_traffic(self, name: str, ranks: dict[int, Site]) -> None:
        transfers = sum(site.transfers for site in ranks.values())
        volume = sum(site.bytes for site in ranks.values())
        moving = {rank: site.time - site.waiting for rank, site in ranks.items()}
        for rank, site in ranks.items():
            if transfers >= MANY and volume < SMALL_MESSAGE * transfers:
                self._lost["SmallMessages"][name, rank] += site.latency
            if volume >= LARGE_MESSAGE * transfers > 0:
                self._lost["LargeTransfers"][name, rank] += moving[rank]
            if LARGE_MESSAGE * transfers > volume >= SMALL_MESSAGE * transfers:
                self._lost["SlowTransfers"][name, rank] += moving[rank]
            if site.bytes * (len(ranks) - 1) > 3 * (volume - site.bytes) > 0:
                self._lost["UnevenTraffic"][name, rank] += round(
                    sum(moving.values()) * (1 - volume / len(ranks) / site.bytes))

    def _weigh_master(self, name: str, ranks: dict[int, Site]) -> None:
        sources = set().union(*(site.sources for site in ranks.values()))
        if len(ranks) < 2 or len(sources) != 1:
            return
        master = sources.pop()
        if master not in ranks and self._computing(master) > self._lifetimes[master] / 2:
            for rank in ranks:
                self._lost["OverloadedMaster"][name, rank] = self._lost["LateSender"][name, rank]
