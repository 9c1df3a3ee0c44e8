"""Imports a module of its own, which computes as it is loaded."""
import importlib

from company import compute, start_idle_threads

start_idle_threads()
importlib.import_module("lookup_table")
compute(0.06)
