"""Fetches from two HTTP servers, with a timeout, so that each wait is a poll."""
import http.client
import os

from company import compute, start_idle_threads


def fetch_index():
    link = http.client.HTTPConnection(os.environ["FAST"], timeout=60)
    link.request("GET", "/")
    link.getresponse().read()


def fetch_blob():
    link = http.client.HTTPConnection(os.environ["SLOW"], timeout=60)
    link.request("GET", "/")
    link.getresponse().read()  # CAUSE


start_idle_threads()
for _ in range(8):
    fetch_index()
    fetch_blob()
    compute(0.005)
