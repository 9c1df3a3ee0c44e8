"""Looks up records in a gzip file from last to first, so that each seek starts over."""
import gzip
import os

with gzip.open("variants.gz", "wb", compresslevel=1) as out:
    out.write(os.urandom(1_500_000).hex().encode())
with gzip.open("variants.gz") as records:
    for offset in range(2_900_000, 0, -30_000):
        records.seek(offset)  # CAUSE
        records.read(100)
