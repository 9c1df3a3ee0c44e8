"""Sends each block through xz, and takes a checksum."""
import hashlib
import os
import subprocess

for _ in range(2):
    block = os.urandom(500_000).hex().encode()
    packed = subprocess.check_output(["xz", "-6"], input=block)  # CAUSE
    print(hashlib.sha256(packed).hexdigest())
