"""Maps a function over a pool of threads, each of which asks a slow server."""
import socket
from concurrent.futures import ThreadPoolExecutor

from company import compute, start_idle_threads


def fetch(_):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect("slow.sock")
        link.send(b"?")
        return link.recv(1)  # CAUSE


def fetch_all(pool):
    return list(pool.map(fetch, range(21)))  # WAITS


start_idle_threads()
with ThreadPoolExecutor(3) as threads:
    fetch_all(threads)
compute(0.04)
