"""Three processes take turns at a lock, whose holder sleeps."""
import multiprocessing
import time


def upload(lock):
    for _ in range(4):
        with lock:
            time.sleep(0.06)  # CAUSE


shared = multiprocessing.Lock()
for _ in range(3):
    multiprocessing.Process(target=upload, args=[shared]).start()
