"""What `meson setup` does with missing libraries, a cross file and a packager's flags."""
import os
import re

import pytest

from harness import AGENT, BUILD, SOURCE, need, run
from installing import OPTIONAL, as_in_this_build, turned_off


@pytest.fixture
def setup(tmp_path):
    """Configures with these pkg-config packages hidden."""
    def configure(hidden, *options):
        wrapper = tmp_path / "pkg-config"
        wrapper.write_text(f'#!/bin/sh\nfor word; do case $word in {"|".join(hidden)}) exit 1; '
                           f'esac; done\nexec {need("pkg-config")} "$@"\n')
        wrapper.chmod(0o755)
        return run(need("meson"), "setup", tmp_path / "build", SOURCE, *options, text=True,
                   env={**os.environ, "PKG_CONFIG": str(wrapper)}, timeout=600)
    return configure


def advice(result):
    assert result.returncode == 1
    return re.search(r"do without by adding\n(.*)", result.stdout)[1].split()


def test_one_error_names_all_that_is_missing_and_its_advice_works(setup):
    hidden = ["ncursesw", "libevent", "cmocka", "liburing"]
    refused = setup(hidden)
    expected = turned_off("ncurses", "libevent", "tests", "liburing")
    assert set(expected) <= set(advice(refused))
    assert "ncursesw (Debian: libncurses-dev; Red Hat: ncurses-devel)" in refused.stdout
    assert setup(hidden, *advice(refused)).returncode == 0


def test_auto_takes_what_there_is(setup):
    result = setup(["libevent", "cmocka"], *(f"-D{name}=auto" for name in [*OPTIONAL, "tests"]))
    assert result.returncode == 0
    assert re.search(r"--serve *: NO", result.stdout)
    assert re.search(r"The command and libais-stats *: YES", result.stdout)


def test_the_agent_alone_needs_none_of_the_readers_libraries(setup, tmp_path):
    refused = setup(["libdw"])
    assert "-Dreader=disabled" in advice(refused) and "the agent alone" in refused.stdout
    assert setup(["libdw", "libelf", "zlib", "liblzma", "cmocka"], *advice(refused)).returncode == 0
    assert (tmp_path / "build/agent").exists() and not (tmp_path / "build/libstats").exists()


def test_a_cross_build_has_the_same_manual(tmp_path):
    """Meson is told that nothing which it compiles for the host can be run."""
    machine = tmp_path / "machine"
    machine.write_text(f"""
[binaries]
c = 'cc'
ar = 'ar'
pkgconfig = 'pkg-config'
[properties]
needs_exe_wrapper = true
[host_machine]
system = 'linux'
cpu_family = '{os.uname().machine}'
cpu = '{os.uname().machine}'
endian = 'little'
""")
    build, page = tmp_path / "build", "manual/ais-stats.1"
    run(need("meson"), "setup", build, SOURCE, "--cross-file", machine,
        *turned_off("tests", *OPTIONAL), timeout=600, check=True)
    run(need("ninja"), "-C", build, page, timeout=600, check=True)
    assert (build / page).read_text() == (BUILD / page).read_text()


def exports(library):
    symbols = run(need("nm"), "-D", "--defined-only", library, text=True, check=True)
    return {line.split()[-1] for line in symbols.stdout.splitlines()}


def test_a_distributions_flags_leave_the_agent_all_its_wrappers(tmp_path):
    flags = {"CFLAGS": "-O1 -flto -fstack-protector-strong -D_FORTIFY_SOURCE=2",
             "LDFLAGS": "-flto -Wl,--as-needed,--gc-sections"}
    run(need("meson"), "setup", tmp_path, SOURCE, "-Dbuildtype=plain", "-Db_lto=true",
        *as_in_this_build(), *turned_off("reader"), env={**os.environ, **flags}, timeout=600,
        check=True)
    run(need("ninja"), "-C", tmp_path, timeout=1500, check=True)
    assert exports(tmp_path / "agent/libais-agent.so") == exports(AGENT)


def test_on_another_distribution_the_missing_tools_are_named(tmp_path):
    for tool in "dirname", "cc", "python3":
        (tmp_path / tool).symlink_to(need(tool))
    result = run(SOURCE / "scripts/setup", env={"PATH": str(tmp_path)}, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("setup: these tools are missing: meson ninja pkg-config\n")
    assert "dnf install" in result.stderr
