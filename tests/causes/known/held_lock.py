"""Three threads take turns at a lock, whose holder sleeps."""
import threading
import time

from company import compute, start, start_idle_threads

lock = threading.Lock()


def renew_token():
    time.sleep(0.06)  # CAUSE


def request():
    for _ in range(4):
        with lock:
            renew_token()
        compute(0.002)


start_idle_threads()
for thread in [start(request) for _ in range(3)]:
    thread.join()
