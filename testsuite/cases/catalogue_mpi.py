"""The planted cases of the MPI family."""

from dataclasses import replace

from planting import Case, Cause, Job, Planted, built, job


def late_sender(style: str, call: str, function: str, marker: str) -> Job:
    return job("late_sender.c", style,
               Planted("LateSender", call, function, marker, [1], Cause("refine_mesh", [0])))


def late_receiver(style: str, call: str, function: str, marker: str) -> Job:
    return job("late_receiver.c", style,
               Planted("LateReceiver", call, function, marker, [0], Cause("update_tables", [1])))


def collective(name: str, style: str, call: str, function: str, late: int) -> Job:
    return job("collectives.c", style,
               Planted(name, call, function, style, [1 - late], Cause("assemble", [late])))


def delayed(style: str, function: str, marker: str, late: list[int]) -> Job:
    waiting = sorted(1 - rank for rank in late)
    return job("causes.c", style, Planted("WaitAtCollective", "MPI_Allreduce", "converge", "wait",
                                          waiting, Cause(function, late, marker)))


def reordered(name: str, style: str, call: str, function: str, waiting: list[int]) -> Job:
    return job("reordered.c", style,
               Planted(name, call, function, style, waiting, Cause("poll_instrument", [2])),
               ranks=3)


RECEIVE = late_sender("plain", "MPI_Recv", "receive_halo", "recv")
BARRIER = collective("WaitAtBarrier", "barrier", "MPI_Barrier", "synchronise", late=0)
ALLREDUCE = collective("WaitAtCollective", "allreduce", "MPI_Allreduce", "sum_residuals", late=1)
WAITALL = job("waitall.c", "", Planted(
    "LateSender", "MPI_Waitall", "gather_faces", "wait", [0], Cause("pack_face", [1])))
FORTRAN = job(
    "bindings.F90", "",
    Planted("LateSender", "MPI_Wait", "pass_halo", "halo", [1], Cause("melt_ice", [0])),
    Planted("WaitAtCollective", "MPI_Allreduce", "sum_depth", "sum", [1], Cause("melt_ice", [0])))

PROPERTIES = [
    Case("late-sender", [RECEIVE]),
    Case("wrong-order", [job("wrong_order.c", "", Planted(
        "WrongOrder", "MPI_Recv", "take_checksum", "wait", [1], Cause("make_checksum", [0])))]),
    Case("late-receiver", [late_receiver("large", "MPI_Send", "send_field", "send")]),
    Case("barrier", [BARRIER]),
    Case("allreduce", [ALLREDUCE]),
    Case("late-root", [collective("LateRoot", "bcast", "MPI_Bcast", "announce", late=1)]),
    Case("early-reduce", [collective("EarlyReduce", "reduce", "MPI_Reduce", "sum_energy", late=1)]),
    Case("early-scan", [collective("EarlyScan", "scan", "MPI_Scan", "number_cells", late=0)]),
    Case("finalize", [job("finalize.c", "", Planted(
        "WaitAtFinalize", "MPI_Finalize", "main", "wait", [1], Cause("summarise", [0])))]),
    Case("small-messages", [job("small_messages.c", "", Planted(
        "SmallMessages", "MPI_Sendrecv", "swap", "swap", [0, 1]))]),
    Case("large-transfers", [job("transfers.c", "large", Planted(
        "LargeTransfers", "MPI_Sendrecv", "swap", "swap", [0, 1]))]),
    Case("slow-transfers", [job("transfers.c", "scattered", Planted(
        "SlowTransfers", "MPI_Sendrecv", "swap_edge", "edge", [0, 1]))]),
    Case("uneven-traffic", [job("transfers.c", "uneven", Planted(
        "UnevenTraffic", "MPI_Sendrecv", "swap", "swap", [0]))]),
    Case("busy-polling", [job("polling.c", "", Planted(
        "BusyPolling", "MPI_Test", "await_answer", "wait", [1], Cause("find_answer", [0])))]),
    Case("overloaded-master", [job("master.c", "", Planted(
        "OverloadedMaster", "MPI_Recv", "fetch_task", "wait", [1, 2, 3],
        Cause("prepare_task", [0])), ranks=4)]),
    Case("load-imbalance",
         [collective("LoadImbalance", "barrier", "MPI_Barrier", "synchronise", late=0)],
         census_only=True),
    Case("hot-spot", [job("hot_spot.c", "", Planted("HotSpot", None, "factorise", "hot", [0, 1]))]),
]

CALLS = [
    Case("wildcards", [late_sender("wildcards", "MPI_Recv", "receive_halo", "recv")]),
    Case("persistent", [late_sender("persistent", "MPI_Wait", "restart_halo", "persistent")]),
    Case("probe", [late_sender("probe", "MPI_Probe", "probe_halo", "probe")]),
    Case("waitall", [WAITALL]),
    Case("issend", [late_receiver("synchronous", "MPI_Wait", "send_flag", "wait")]),
    Case("alltoall",
         [collective("WaitAtCollective", "alltoall", "MPI_Alltoall", "transpose", late=0)],
         has_twin=False),
    Case("iallreduce",
         [collective("WaitAtCollective", "iallreduce", "MPI_Wait", "overlap_sum", late=1)]),
    Case("reordered-message", [reordered("LateSender", "recv", "MPI_Recv", "pass_setting", [0])]),
    Case("reordered-root", [reordered("LateRoot", "bcast", "MPI_Bcast", "share_setting", [0, 1])]),
]

CAUSES = [
    Case("hotter-elsewhere", [delayed("hotter-elsewhere", "refine", "refine", late=[0])]),
    Case("late-rank-changes", [delayed("turns", "refine", "refine", late=[0, 1])], has_twin=False),
    Case("last-third", [delayed("last-third", "refine", "refine", late=[1])]),
    Case("fine-grained", [delayed("fine-grained", "refine", "refine", late=[0])]),
    Case("shared-helper", [delayed("helper", "update_chemistry", "helper", late=[1])],
         has_twin=False),
    Case("spins-on-wtime", [delayed("wtime", "spin_on_wtime", "wtime", late=[0])]),
    Case("spins-on-clock", [delayed("clock", "spin_on_clock", "clock", late=[0])], has_twin=False),
    Case("sleeps", [delayed("sleep", "back_off", "sleep", late=[0])]),
    Case("blocks", [delayed("pipe", "read_feed", "pipe", late=[0])]),
    Case("chain", [job(
        "chain.c", "",
        Planted("LateSender", "MPI_Recv", "relay", "relay", [1, 2], Cause("capture_frame", [0])),
        Planted("LateSender", "MPI_Recv", "display", "display", [3], Cause("capture_frame", [0])),
        ranks=4)]),
    Case("once-at-start-up", [job("start_up.c", "", Planted(
        "LateRoot", "MPI_Bcast", "share_input", "wait", [1], Cause("parse_input", [0])))]),
]

BUILDS = [
    Case("O0", [built(RECEIVE, "-O0", "-g")], has_twin=False, also=("UnoptimisedBuild",)),
    Case("O0-collective", [built(ALLREDUCE, "-O0", "-g")], has_twin=False,
         also=("UnoptimisedBuild",)),
    Case("O3-inlined", [built(WAITALL, "-O3", "-g")], has_twin=False),
    Case("O3-no-pie", [built(BARRIER, "-O3", "-g", "-fno-pie", "-no-pie")], has_twin=False),
    Case("no-debug-information", [built(RECEIVE, "-O2")], has_twin=False),
    Case("stripped", [built(RECEIVE, "-O2", "-s")], has_twin=False),
    Case("tail-call", [job("tail_call.c", "", Planted(
        "WaitAtBarrier", "MPI_Barrier", "synchronise", "wait", [0], Cause("sort_cells", [1]),
        caller=("main", "caller")))], has_twin=False),
    Case("c++", [job("particles.cpp", "", Planted(
        "WaitAtCollective", "MPI_Allreduce", "nbody::Cloud::shareEnergy", "wait", [0],
        Cause("nbody::Cloud::attract", [1])))], also=("DivideBound",)),
    Case("fortran-mpif.h", [FORTRAN]),
    Case("fortran-mpi", [built(FORTRAN, "-O2", "-g", "-DUSE_MPI")]),
    Case("fortran-mpi_f08", [built(FORTRAN, "-O2", "-g", "-DUSE_MPI_F08")]),
]

LAUNCHES = [
    Case("two-steps", [RECEIVE, ALLREDUCE]),
    Case("two-nodes-message", [RECEIVE], two_nodes=True),
    Case("two-nodes-collective", [ALLREDUCE], two_nodes=True),
]

#: These only vary others, and are left to `make test-long`.
FURTHER = """persistent probe issend alltoall wildcards reordered-root reordered-message
    late-rank-changes spins-on-clock spins-on-wtime blocks shared-helper fine-grained O0
    O0-collective O3-inlined O3-no-pie no-debug-information tail-call c++ fortran-mpi
    fortran-mpif.h two-steps once-at-start-up two-nodes-message two-nodes-collective""".split()
CASES = [replace(case, long=case.name in FURTHER)
         for case in PROPERTIES + CALLS + CAUSES + BUILDS + LAUNCHES]
