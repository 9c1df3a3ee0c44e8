"""nested.py MS: computes, then reads its input, in a sub-interpreter on a second thread."""
import sys
import threading

try:
    import _interpreters as interpreters
except ImportError:
    import _xxsubinterpreters as interpreters

INSIDE = f"""
import os, time
def inner():
    end = time.thread_time() + {sys.argv[1]} / 1000
    while time.thread_time() < end: sum(range(30000))
    os.write(1, b"\\n")
    os.read(0, 1)
inner()
"""


def outer(interpreter):
    interpreters.run_string(interpreter or interpreters.create(), INSIDE)


# Where a state has an anchor on the stack, it may be the work of another thread than its creator.
made_here = interpreters.create() if sys.version_info >= (3, 10) else None
thread = threading.Thread(target=outer, args=[made_here])
thread.start()
thread.join()
