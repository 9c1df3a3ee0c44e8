"""Healthy: writes a file in large blocks, reads it once and computes."""
import lzma
import os

with open("input.bin", "wb") as out:
    out.write(os.urandom(1_000_000).hex().encode())
with open("input.bin", "rb") as source:
    print(len(lzma.compress(source.read())))  # CAUSE
