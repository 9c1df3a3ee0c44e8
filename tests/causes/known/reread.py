"""Reads the first 2 MiB of a file again and again."""
import os

from company import compute, cpu_for, start_idle_threads


def load_header(fd, header):
    os.preadv(fd, [header], 0)  # CAUSE


start_idle_threads()
data, buffer = os.open("data", os.O_RDONLY), bytearray(2 << 20)
for _ in cpu_for(0.55):
    load_header(data, buffer)
compute(0.04)
