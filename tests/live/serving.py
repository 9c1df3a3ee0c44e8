"""Asking a server on loopback."""
import http.client
import subprocess

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


def get(port, path="/metrics", method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def scrape(port):
    lines = [line.rpartition(" ") for line in get(port)[1].splitlines() if line[0] != "#"]
    return {series: float(value) for series, _, value in lines}
