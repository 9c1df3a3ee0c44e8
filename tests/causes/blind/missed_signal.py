"""Waits on an event that nobody sets, and so sits out every timeout, beside a busy reporter."""
import threading
import time

ready = threading.Event()


def report_metrics():
    while True:
        sum(range(100_000))
        time.sleep(0.01)


threading.Thread(target=report_metrics, daemon=True).start()
for attempt in range(4):
    ready.wait(timeout=0.2)  # CAUSE
