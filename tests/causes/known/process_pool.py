"""Maps a function over a pool of processes. One item is far larger than the rest."""
import multiprocessing

from company import compute, cpu_for


def align():
    for _ in cpu_for(0.6):
        sum(range(20_000))  # CAUSE


def handle(item):
    align() if item == 5 else compute(0.01)


def handle_all(pool):
    pool.map(handle, range(8), chunksize=1)  # WAITS


with multiprocessing.Pool(3) as processes:
    handle_all(processes)
