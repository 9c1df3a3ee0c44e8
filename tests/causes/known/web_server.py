"""An HTTP server that mostly waits for clients. A request's cost is in rendering."""
import http.server
import os
import socketserver
from pathlib import Path

from company import compute, cpu_for, start_idle_threads


def render():
    for _ in cpu_for(0.04):
        sum(range(20_000))  # CAUSE


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/quit":
            os._exit(0)
        render()
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")


start_idle_threads()
compute(0.02)
with socketserver.ThreadingUnixStreamServer("web.sock", Handler) as server:
    Path("ready").touch()
    server.serve_forever()  # IDLE
