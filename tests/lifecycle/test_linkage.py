"""What the agent exports, what it imports, and the oldest and newest libc that it works with."""
import json
import platform
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import AGENT, BUILD, SOURCE, conda, need, preloaded, report, run
from trees import written


def symbols(library, which):
    """The kind, by nm's letter, of each "defined" or "undefined" dynamic symbol."""
    lines = run("nm", "--dynamic", f"--{which}-only", library, text=True, check=True).stdout
    return {name.split("@")[0]: kind for *_, kind, name in map(str.split, lines.splitlines())}


@pytest.mark.skipif(platform.libc_ver()[1] < "2.36", reason="this libc lacks some wrapped names")
def test_it_exports_only_wrappers_and_its_own_interfaces():
    libc = re.search(r"/\S+/libc\.so\.6", run("ldd", AGENT, text=True).stdout)[0]
    meant = re.compile(r"_*io_uring_|hipFile|cuFile|ais_agent_|__gmon_start__$|"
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


def compile_again(sysroot, folder):
    """The agent, from the build's own commands, against another libc's headers and libraries."""
    def compile_one(entry):
        words = [word for word in shlex.split(entry["command"]) if word != "ccache"]
        output = folder / Path(entry["output"]).name
        run(*words[:words.index("-MD")], "-g0", f"--sysroot={sysroot}", "-idirafter/usr/include",
            "-c", entry["file"], "-o", output, cwd=BUILD, stderr=None, check=True)
        return output

    entries = [entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
               if entry["output"].startswith("agent/libais-agent.so")]
    with ThreadPoolExecutor(2) as pool:
        objects = list(pool.map(compile_one, entries))
    return link(sysroot, folder / AGENT.name, "-shared", *objects, "-Wl,-z,now,--no-undefined",
                f"-Wl,--version-script={BUILD}/agent/agent.map")


def link(sysroot, output, *inputs):
    run("gcc", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64", *inputs,
        "-pthread", "-ldl", "-lutil", "-o", output, stderr=None, check=True)
    return output


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the sysroots are for x86-64")
@pytest.mark.parametrize("version", ["2.28", "2.39"])
def test_on_another_glibc(version, tmp_path, segments):
    sysroot = conda(f"sysroot_linux-64={version}") / "x86_64-conda-linux-gnu/sysroot"
    agent = compile_again(sysroot, tmp_path) if version == "2.28" else AGENT
    libraries = sysroot / "lib64"
    loader = f"-Wl,-I{libraries}/ld-linux-x86-64.so.2,-rpath={libraries},--disable-new-dtags"
    programs = {name: link(sysroot, tmp_path / f"{name}-{version}", "-D_GNU_SOURCE", loader,
                           f"-I{SOURCE}/agent/arch/x86_64", SOURCE / f"tests/lifecycle/{name}.c")
                for name in ("spawner", "family", "hello")}
    ways = ["fork", "forkpty", "clone", "vfork", "posix_spawn", "system", "popen", "execle"]
    settings = preloaded(LD_PRELOAD=str(agent), AIS_STATS_KEEP="1")
    for name, *arguments in [*(["spawner", way, "scrub"] for way in ways),
                             ["family", "many-threads", 20], ["hello"]]:
        assert run(programs[name], *arguments, env=settings).stderr == b""
    profile = report("--read", *segments.iterdir())
    assert [written(profile, name) for name in ("child", "threads", "hello")] == [
        777 * len(ways), 20, 500]
