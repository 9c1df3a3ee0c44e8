"""One line's time is divided between a function and its generator expression."""
import time

from company import cpu_for, start_idle_threads


def score():
    for _ in cpu_for(0.55):
        sum(number * number for number in range(10_000)), sum(range(30_000))  # CAUSE


start_idle_threads()
time.sleep(0.06)
score()
