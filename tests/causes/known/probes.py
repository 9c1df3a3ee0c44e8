"""Runs many short commands from one line, and a few long ones from another."""
import subprocess

from company import start_idle_threads


def check_version():
    subprocess.run(["true"], check=True)


def probe():
    subprocess.run(["sleep", "0.25"], check=True)  # CAUSE


start_idle_threads()
for _ in range(3):
    for _ in range(4):
        check_version()
    probe()
