"""Sleeps in a loop until a thread has done the work."""
import time

from company import cpu_for, start, start_idle_threads


def convert():
    for _ in cpu_for(0.55):
        sum(range(20_000))  # CAUSE


start_idle_threads()
worker = start(convert)
while worker.is_alive():
    time.sleep(0.02)  # WAITS
