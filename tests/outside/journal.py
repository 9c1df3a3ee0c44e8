"""journal.py FILE: as journal.c."""
import json
import os
import sys
import time


def commit(fd):
    os.write(fd, bytes(200))
    start = time.monotonic_ns()
    os.fdatasync(fd)  # commit
    return time.monotonic_ns() - start


def digest():
    start = time.thread_time_ns()
    while time.thread_time_ns() - start < 0.6e9:
        for number in range(100000):
            number *= number
    return time.thread_time_ns() - start


def rest():
    start = time.monotonic_ns()
    time.sleep(1)  # rest
    return time.monotonic_ns() - start


def nap():
    start = time.monotonic_ns()
    time.sleep(1)  # nap
    return time.monotonic_ns() - start


def main():
    fd = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    print("ready", flush=True)
    sys.stdin.readline()
    truth = {"rest": rest(), "commit": 0}
    end = time.monotonic() + 2
    while time.monotonic() < end:
        truth["commit"] += commit(fd)
    print(json.dumps({**truth, "digest": digest(), "nap": nap()}), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
