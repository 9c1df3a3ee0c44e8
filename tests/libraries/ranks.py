"""Rank 1 computes while the others wait."""
import time

from mpi4py import MPI

end = time.thread_time() + 0.5
while MPI.COMM_WORLD.rank == 1 and time.thread_time() < end:
    sum(range(10000))
MPI.COMM_WORLD.Barrier()  # barrier
