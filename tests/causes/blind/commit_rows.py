"""Commits after every row."""
import sqlite3
import time

db = sqlite3.connect("results.db")
db.execute("create table if not exists results (value)")
end = time.monotonic() + 0.9
while time.monotonic() < end:
    db.execute("insert into results values (1)")
    db.commit()  # CAUSE
