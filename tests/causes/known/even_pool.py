"""Healthy: a pool of processes with many equal items."""
import multiprocessing

from company import compute

with multiprocessing.Pool(2) as pool:
    pool.map(compute, [0.01] * 50, chunksize=1)
