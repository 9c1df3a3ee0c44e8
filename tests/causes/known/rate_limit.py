"""Sleeps between items, on each of which it computes a little."""
import time

from company import compute, start_idle_threads


def throttle():
    time.sleep(0.06)  # CAUSE


start_idle_threads()
for _ in range(10):
    compute(0.006)
    throttle()
