"""ais-stats from Python: mark phases, count things, profile a block, and read a profile."""
from .block import load_ipython_extension, profile
from .instrument import Counter, Gauge, Histogram, is_measured, phase
from .profiles import Error, Profile, load

__all__ = ["Counter", "Error", "Gauge", "Histogram", "Profile", "is_measured", "load",
           "load_ipython_extension", "phase", "profile"]
