"""The versions of CPython that these tests run: the distribution's, and conda-forge's."""
import sys
from pathlib import Path

import harness
from folded import succeed

# A "t" is a free-threaded build.
SUPPORTED = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]


def minor_of(version):
    return int(version.rstrip("t").split(".")[1])


def python(version):
    if version == f"3.{sys.version_info.minor}":
        return Path(harness.PYTHON)
    package = "python-freethreading" if version.endswith("t") else "python"
    return harness.conda(f"{package}={version.rstrip('t')}") / "bin/python3"


def config(interpreter, name):
    script = f"import sysconfig; print(sysconfig.get_config_var('{name}'))"
    return Path(succeed(interpreter, "-c", script).strip())


def link_embedder(*flags):
    """A program in the present folder that has the distribution's interpreter linked in."""
    Path("main.c").write_text("int Py_BytesMain(int, char **);\n"
                              "int main(int n, char **words) { return Py_BytesMain(n, words); }")
    archive = config(harness.PYTHON, "LIBPL") / config(harness.PYTHON, "LIBRARY")
    succeed(harness.need("gcc"), "-no-pie", *flags, "main.c", archive, "-lm", "-lz", "-lexpat",
            "-o", "embedder")
    return Path("embedder").resolve()
