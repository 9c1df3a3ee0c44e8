"""Waits for a command with a timeout, which Python does by sleeping in a loop."""
import subprocess

from company import start_idle_threads

start_idle_threads()
subprocess.Popen(["step", "link", "550"]).wait(timeout=60)  # WAITS
