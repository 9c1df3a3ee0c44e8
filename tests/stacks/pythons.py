"""The versions of CPython that these tests run: the distribution's, and conda-forge's."""
import sys
from pathlib import Path

import harness
from folded import succeed

SUPPORTED = [10, 11, 12, 13]


def python(minor):
    if minor == sys.version_info.minor:
        return Path(harness.PYTHON)
    return harness.conda(f"python=3.{minor}") / "bin/python3"


def config(interpreter, name):
    script = f"import sysconfig; print(sysconfig.get_config_var('{name}'))"
    return Path(succeed(interpreter, "-c", script).strip())
