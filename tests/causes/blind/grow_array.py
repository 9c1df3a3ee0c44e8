"""Module-level code that grows an array by copying it."""
import numpy as np

rows = np.zeros((0, 256))
for step in range(1500):
    row = np.full((1, 256), step)
    rows = np.vstack([rows, row])  # CAUSE
print(rows.mean())
