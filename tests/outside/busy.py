"""Threads of a Python job that a reader watches from outside. `busy.py MODE` picks what they do."""
import json
import os
import queue
import sys
import threading
import time


def compute():
    """It reads no CPU clock: a crowded kernel preempts a thread there, so looks would find it."""
    for i in range(3_000_000): i * i % 7  # noqa: E701 # compute


def rest():
    time.sleep(0.1)  # rest


def rounds():
    """After a line of input: works and sleeps in turn, and prints how long each took."""
    spent = {"compute": 0, "rest": 0}
    print("ready", flush=True)
    sys.stdin.readline()
    for _ in range(3):
        for function, clock in (compute, time.thread_time_ns), (rest, time.monotonic_ns):
            start = clock()
            sorted([0], key=lambda _: function())
            spent[function.__name__] += clock() - start
    print(json.dumps(spent), flush=True)
    sys.stdin.readline()


def take(lock):
    with lock:  # take
        pass


def fetch(items):
    items.get()  # fetch


def hog():
    while True: pass  # noqa: E701 # hog


def read():
    os.read(0, 1)  # read


def blocked():
    plain, owned = threading.Lock(), threading.RLock()
    plain.acquire()
    owned.acquire()
    for name, target, argument in [("plain", take, plain), ("owned", take, owned),
                                   ("queue", fetch, queue.Queue()),
                                   ("simple", fetch, queue.SimpleQueue())]:
        threading.Thread(target=target, args=[argument], name=name, daemon=True).start()
    print("ready", flush=True)
    sorted([0], key=lambda _: read())


def starved():
    """After a byte of input the main thread wants the GIL, which the hog never gives up."""
    sys.setswitchinterval(1000)
    start = threading.Event()
    threading.Thread(target=lambda: (start.wait(), os.write(1, b"ready\n"), hog()),
                     name="hog").start()
    start.set()
    read()


globals()[sys.argv[1]]()
