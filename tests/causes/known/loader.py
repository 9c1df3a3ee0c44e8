"""A training loop, fed by two worker processes: loader.py download|decode|step."""
import multiprocessing
import sys
import time

from company import compute, cpu_for, start_idle_threads

SLOW = sys.argv[1]
BATCHES = 16


def download():
    time.sleep(0.12)  # CAUSE


def decode():
    for _ in cpu_for(0.07):
        sum(range(20_000))  # CAUSE


def step():
    for _ in cpu_for(0.035):
        sum(range(20_000))  # CAUSE


def work(requests, batches):
    for index in iter(requests.get, None):
        {"download": download, "decode": decode}.get(SLOW, lambda: time.sleep(0.01))()
        batches.put(index)


def train():
    requests, batches = multiprocessing.Queue(), multiprocessing.Queue()
    for _ in range(2):
        multiprocessing.Process(target=work, args=(requests, batches), daemon=True).start()
    start_idle_threads()
    for index in range(4):
        requests.put(index)
    for index in range(4, BATCHES + 4):
        batches.get()  # WAITS
        if index < BATCHES:
            requests.put(index)
        step() if SLOW == "step" else compute(0.003)


train()
