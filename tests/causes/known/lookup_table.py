"""The module that own_import.py loads."""
from company import cpu_for

for _ in cpu_for(0.55):
    sum(range(20_000))  # CAUSE
