"""The main thread gives up the GIL at each read, and a thread in the background keeps it."""
import os
import time

from company import start, start_idle_threads


def hog():
    while True:
        sum(range(20_000))  # CAUSE


def read_blocks(fd):
    end = time.monotonic() + 0.8
    while time.monotonic() < end:
        os.read(fd, 4096), time.sleep(0.0001)  # CAUSE


start_idle_threads()
start(hog)
read_blocks(os.open("data", os.O_RDONLY))
