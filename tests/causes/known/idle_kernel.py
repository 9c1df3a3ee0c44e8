"""Healthy: like a notebook's kernel between cells, every thread waits for work."""
import os
import socket
from pathlib import Path

from company import start, start_idle_threads

start_idle_threads()
output, control = os.pipe(), socket.socketpair()
start(os.read, output[0], 1)
start(control[0].recv, 1)
Path("ready").touch()
socket.create_server(("127.0.0.1", 0)).accept()
