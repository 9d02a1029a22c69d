"""Writes the fuzzers' first inputs into the given folder, from real files and real searches."""

import re
import sqlite3
import struct
import sys
import zlib
from pathlib import Path
from typing import Iterator

import harness
import spools

LONGEST = 24_000


def asl() -> Iterator[bytes]:
    folder = harness.ROOT / "testsuite/unit/asl"
    for path in folder.glob("*.asl"):
        yield path.read_bytes()
        yield from path.read_bytes().split(b"\n\n")
    yield from re.sub(rb"(?m)^[>#].*", b"", (folder / "errors.txt").read_bytes()).split(b"\n\n")
    for value in re.findall(rb"(?m)^([^#].*) =>", (folder / "values.txt").read_bytes()):
        yield (b'PROPERTY P(Box b) { CONDITION: true; CONFIDENCE: 1; SEVERITY: 1;\n'
               b'ADVICE: "{%s}"; } TEST "t" { Box b { time = 1 s } EXPECT: ADVICE(P(b)) == ""; }'
               % value)


def commands() -> list[list[str]]:
    heat = harness.compile_program(harness.ROOT / "examples/heat.c")
    waves = harness.compile_program(harness.ROOT / "examples/waves.f90", ("-O2", "-g", "-fopenmp"))
    ring = harness.compile_program(harness.ROOT / "testsuite/system/programs/ring.c")
    return [harness.mpirun(2, heat), harness.mpirun(1, "--bind-to", "none", waves),
            harness.mpirun(2, ring),
            ["dd", "if=/dev/zero", "of=zeros", "bs=8", "count=200000"]]


def thinned(stream: bytes) -> bytes:
    """Keeps the first records of each type."""
    records: list[bytes] = []
    while stream:
        size = 5 + struct.unpack_from("<I", stream)[0]
        records.append(stream[:size])
        stream = stream[size:]
    for most in (400, 200, 100, 50, 25, 12):
        kept = [record for i, record in enumerate(records) if len(record) < 1500
                and sum(other[4] == record[4] for other in records[:i]) < most]
        if sum(map(len, kept)) < LONGEST:
            break
    return b"".join(kept)


def wire() -> Iterator[bytes]:
    folder = harness.fresh_folder()
    (folder / "pools.asl").write_text("OVERRIDE most_single_ranks = 1; OVERRIDE sampled_ranks = 0;")
    for command in commands():
        harness.search(command, cwd=folder)
    harness.search(commands()[2], "--properties", "pools.asl", cwd=folder)
    for (packed,) in sqlite3.connect(folder / "sounder.db").execute("SELECT packed FROM archives"):
        yield thinned(zlib.decompress(packed))


def spool() -> Iterator[bytes]:
    folder = harness.fresh_folder()
    job = {"SLURM_JOB_ID": "1", "SLURM_JOB_CPUS_PER_NODE": "4", "SLURM_MEM_PER_NODE": "9000"}
    for command in commands():
        harness.sounder("watch", "--spool", folder, "--", *command, env=job)
    for path in folder.glob("*.spool"):
        records = b"".join(spools.chunks_of(path))
        yield thinned(records[5 + struct.unpack_from("<I", records)[0]:])
    yield spools.packed([b"a", b"bc"])


def loops() -> Iterator[bytes]:
    for compiler in ("gcc", "clang"):
        for flags in (["-O0"], ["-O2"], ["-O3", "-mavx2"], ["-Ofast", "-march=skylake-avx512"]):
            program = harness.compile_program(harness.ROOT / "testsuite/programs/loops.c",
                                              [*flags, "-fopenmp"], mpi=False, compiler=compiler)
            listing = harness.must_run(["objdump", "-d", "--insn-width=16", program])
            for function in listing.split("\n\n"):
                code = re.findall(r"(?m)^ +\w+:\t([0-9a-f ]+)\t", function)
                yield bytes.fromhex("".join(code)) + struct.pack(">H", len(code) // 2)


def main() -> None:
    for source in (asl, wire, spool, loops):
        folder = Path(sys.argv[1]) / source.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(source()):
            (folder / f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
