"""The planted cases of the One-sided family."""

from planting import Case, Cause, Planted, job


def window(style: str, name: str, call: str, function: str, marker: str, late: int) -> Case:
    return Case(style, [job("windows.c", style, Planted(
        name, call, function, marker, [1 - late], Cause("assemble", [late])))])


CASES = [
    window("fence", "WaitAtFence", "MPI_Win_fence", "close_epoch", "fence", late=0),
    window("post", "LatePost", "MPI_(Win_start|Put|Win_complete)", "push_edge", "access", late=1),
    window("wait", "EarlyWait", "MPI_Win_wait", "take_edge", "wait", late=0),
    window("lock", "WindowLockContention", "MPI_(Win_lock|Put|Win_unlock)", "update_counter",
           "lock", late=0),
]
