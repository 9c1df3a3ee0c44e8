"""What the agent exports, what it imports, and the oldest and newest libc that it works with."""
import platform
import re

import pytest

from harness import AGENT, SOURCE, need, preloaded, report, run
from sysroots import NEWER, OLDEST, agent_for, compile_for, sysroot
from trees import written


def symbols(library, which):
    """The kind, by nm's letter, of each "defined" or "undefined" dynamic symbol."""
    lines = run("nm", "--dynamic", f"--{which}-only", library, text=True, check=True).stdout
    return {name.split("@")[0]: kind for *_, kind, name in map(str.split, lines.splitlines())}


@pytest.mark.skipif(platform.libc_ver()[1] < "2.36", reason="this libc lacks some wrapped names")
def test_it_exports_only_wrappers_and_its_own_interfaces():
    libc = re.search(r"/\S+/libc\.so\.6", run("ldd", AGENT, text=True).stdout)[0]
    meant = re.compile(r"_*io_uring_|hipFile|cuFile|ais_agent_|pidfd_spawnp?$|__gmon_start__$|"
                       r"rocprofiler_register_library_api_table$|"
                       r"(hsa_init|OnLoad|OnUnload|HSA_AMD_TOOL_PRIORITY)$")
    exported = {name for name, kind in symbols(AGENT, "defined").items() if kind != "A"}
    assert {"read", "fork", "vfork", "execve"} <= exported and "dlopen" not in exported
    assert [name for name in exported - symbols(libc, "defined").keys()
            if not meant.match(name)] == []


def test_it_needs_only_libc():
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", AGENT, text=True).stdout)
    parts_of_libc = {"libdl.so.2", "libpthread.so.0"} if platform.libc_ver()[1] < "2.34" else set()
    assert set(needed) - parts_of_libc == {"libc.so.6"}


def test_it_imports_nothing_that_allocates_prints_or_aborts():
    forbidden = re.compile(
        r"malloc|calloc|realloc|memalign|aligned_alloc|^free$|strn?dup|printf|^f?puts$|perror|"
        r"^abort$|assert|setenv|putenv|qsort|opendir|dlopen|atfork|_Unwind|__tls_get_addr")
    imported = symbols(AGENT, "undefined")
    assert "getauxval" in imported
    assert [name for name in imported if re.match("mem|str", name)] == []  # see strings.c
    assert [name for name in imported if forbidden.search(name)] == []


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc-12"])
@pytest.mark.parametrize("body, status", [("return n / 3;", 0), ("return n / 3.0;", 1),
                                          ("return n / 3.0L;", 1), ("return (float)n;", 1)])
def test_the_build_finds_floating_point(compiler, body, status):
    run(need(compiler), "-O2", "-shared", "-nostartfiles", "-xc", "-", "-o", "third.so", text=True,
        input=f"long third(long n) {{ {body} }}", check=True)
    objdump = run(compiler, "-print-prog-name=objdump", text=True).stdout.strip()
    assert run(SOURCE / "scripts/check-no-floats", objdump, "third.so").returncode == status


@pytest.mark.parametrize("version", [OLDEST, NEWER])
def test_on_another_glibc(version, tmp_path, segments):
    root, agent = sysroot(version), agent_for(version)
    programs = {name: compile_for(root, tmp_path / f"{name}-{version}",
                                  SOURCE / f"tests/lifecycle/{name}.c",
                                  f"-I{SOURCE}/agent/arch/x86_64", "-pthread", "-ldl", "-lutil")
                for name in ("spawner", "family", "hello")}
    ways = ["fork", "forkpty", "clone", "vfork", "posix_spawn", "system", "popen", "execle"]
    settings = preloaded(LD_PRELOAD=str(agent), AIS_STATS_KEEP="1")
    for name, *arguments in [*(["spawner", way, "scrub"] for way in ways),
                             ["family", "many-threads", 20], ["hello"]]:
        assert run(programs[name], *arguments, env=settings).stderr == b""
    profile = report("--read", *segments.iterdir())
    assert [written(profile, name) for name in ("child", "threads", "hello")] == [
        777 * len(ways), 20, 500]
