"""For workloads: ../sampling/stretch.h in Python."""
import time


def stretch(ms):
    """Yields until the thread has used that much CPU time."""
    end = time.thread_time() + ms / 1000
    while (left := end - time.thread_time()) > 0:
        due = time.monotonic() + left
        while time.monotonic() < due:
            yield
