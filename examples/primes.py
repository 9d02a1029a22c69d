"""Counts primes with mpi4py. Each rank gets one stretch of the numbers, and large ones take longer.

    sounder search -- mpirun -np 2 python3 primes.py
"""

from mpi4py import MPI

BATCH, BATCHES = 1500, 40


def is_prime(number: int) -> bool:
    return number > 1 and all(number % divisor for divisor in range(2, int(number**0.5) + 1))


def count_primes(world: MPI.Comm, batch: int) -> int:
    first = world.rank * 10_000_000 + batch * BATCH
    found = sum(map(is_prime, range(first, first + BATCH)))
    return int(world.allreduce(found))


total = sum(count_primes(MPI.COMM_WORLD, batch) for batch in range(BATCHES))
if MPI.COMM_WORLD.rank == 0:
    print(total, "primes")
