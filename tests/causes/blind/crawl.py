"""A pool of threads fetches pages from a slow service."""
import os
import urllib.request
from concurrent.futures import ThreadPoolExecutor, as_completed


def fetch(page):
    with urllib.request.urlopen(f"http://{os.environ['SLOW']}/{page}") as answer:  # CAUSE
        return len(answer.read())


with ThreadPoolExecutor(3) as pool:
    pages = [pool.submit(fetch, page) for page in range(27)]
    print(sum(done.result() for done in as_completed(pages)))
