"""Computes as it starts, and from then on is paced by a sleep."""
import time
from pathlib import Path

from company import compute, start_idle_threads


def poll_folder():
    time.sleep(0.04)  # CAUSE


start_idle_threads()
compute(0.3)
Path("ready").touch()
while True:
    poll_folder()
    compute(0.003)
