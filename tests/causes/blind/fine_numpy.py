"""Healthy: vectorised work, with a progress thread and a logging queue that stay idle."""
import logging.handlers
import queue
import threading

import numpy as np

listener = logging.handlers.QueueListener(queue.Queue())
listener.start()
progress = threading.Timer(600, print)
progress.start()
values = np.random.default_rng(1).random(1_000_000)
for _ in range(12):
    np.sort(values)  # CAUSE
progress.cancel()
listener.stop()
