"""Waits at a Redis list that stays empty, among quick commands."""
import socket

from company import compute, start_idle_threads


def count(link):
    link.sendall(b"INCR polls\r\n")
    link.recv(64)


def take_task(link):
    link.sendall(b"BLPOP tasks 0.2\r\n")
    link.recv(64)  # CAUSE


start_idle_threads()
with socket.socket(socket.AF_UNIX) as redis:
    redis.connect("redis.sock")
    for _ in range(3):
        count(redis)
        take_task(redis)
        compute(0.015)
