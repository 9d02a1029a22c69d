"""The planted cases of the I/O family."""

from dataclasses import replace

from planting import Case, Cause, Judge, Planted, alone, job


def small(name: str, source: str, call: str, function: str, style: str) -> Case:
    return Case(name, [alone(source, style, Planted("SmallIo", call, function, style, [0],
                                                    judge=Judge.SAVING))], long=style != "write")


CASES = [
    small("small-writes", "files.c", "pwrite", "write_records", "write"),
    small("small-reads", "files.c", "read", "read_records", "read"),
    small("flushes", "files.c", "fflush", "log_lines", "flush"),
    small("fortran-flushes", "files.f90", "write", "log_records", "flush"),
    Case("metadata", [alone("files.c", "stat", Planted(
        "MetadataStorm", "stat", "look_for_input", "stat", [0]))]),
    Case("slow", [alone("files.c", "text", Planted(
        "SlowIo", "fprintf", "print_table", "text", [0]))]),
    Case("sync", [alone("files.c", "sync", Planted(
        "FrequentSync", "fsync", "write_journal", "sync", [0]))]),
    Case("serial", [job("shared_files.c", "serial", Planted(
        "SerialIo", "pwrite", "write_snapshot", "write", [0]))]),
    # For two ranks, Open MPI would let each write by itself.
    Case("collective", [replace(job("shared_files.c", "collective", Planted(
        "WaitAtCollectiveIo", "MPI_File_write_at_all", "write_together", "together", [1],
        Cause("compress", [0]))), prefix=("env", "OMPI_MCA_fcoll=vulcan"))]),
]
