"""Other releases of glibc, from conda-forge, and an agent for each."""
import fcntl
import platform
import subprocess

import pytest

from harness import AGENT, BUILD, SOURCE, conda, need, run

OLDEST, NEWER = "2.28", "2.39"


def sysroot(version):
    if platform.machine() != "x86_64":
        pytest.skip("the sysroots are for x86-64")
    return conda(f"sysroot_linux-64={version}") / "x86_64-conda-linux-gnu/sysroot"


def flags_for(root):
    return [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64"]


def must_run(*command):
    result = run(*command, timeout=1500, text=True, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout


def compile_for(root, program, *inputs):
    """A program that runs on that sysroot's loader and libc."""
    must_run(need("cc"), *flags_for(root), "-D_GNU_SOURCE", *inputs, "-o", program,
             f"-Wl,--disable-new-dtags,-rpath={root}/lib64",
             f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2")
    return program


def agent_for(version):
    """The oldest glibc needs an agent of its own, whose build is kept for all that ask."""
    if version != OLDEST:
        return AGENT
    folder, flags = BUILD / f"glibc-{version}", " ".join(flags_for(sysroot(version)))
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "build.ninja").exists():
            # The sysroot has no other library. Of HSA and liburing, the agent needs only headers.
            must_run(need("meson"), "setup", folder, SOURCE, "-Dwerror=true", "-Ddebug=false",
                     "-Dtests=disabled", "-Dreader=disabled", "-Dhsa=auto", "-Dliburing=auto",
                     f"-Dc_args={flags} -idirafter/usr/include", f"-Dc_link_args={flags}")
        must_run(need("meson"), "compile", "-C", folder, "ais-agent")
    return folder / "agent/libais-agent.so"
