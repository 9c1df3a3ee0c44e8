"""What the tests of the sampled heap share."""
import ctypes.util

import pytest

from harness import AGENT, built

MIB = 1 << 20
ALLOCATORS = ["jemalloc", "tcmalloc_minimal", "mimalloc"]


def library(name):
    if name == "forwarder":
        return built("memory/libheap_forwarder.so")
    return ctypes.util.find_library(name) or pytest.skip(f"{name} is not installed")


def under(allocator, position):
    """The start of a command that has an allocator "ahead" of the agent or "behind" it."""
    if allocator == "glibc":
        return []
    ahead = position == "ahead"
    return ["env", f"LD_PRELOAD={library(allocator)}" if ahead else
            f"LD_PRELOAD={AGENT}:{library(allocator)}"]


def held(profile, function, when="live"):
    """The bytes under a function: "live", at the "peak", or "allocated" in all."""
    return sum(row[f"total_{when}_bytes"] for row in profile["functions"]
               if row["name"] == function)
