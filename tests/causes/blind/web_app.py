"""A threaded web server, idle in most threads, whose handler renders slowly."""
import http.server
import pathlib
import socketserver
import threading
import time


def render():
    return ",".join(str(i * i) for i in range(150_000)).encode()  # CAUSE


class App(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page = render()
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + page[:100])


for _ in range(4):
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
server = socketserver.ThreadingUnixStreamServer("app.sock", App)
pathlib.Path("ready").touch()
server.serve_forever()
