"""The oldest glibc that is supported, and a newer one than the build's, from conda-forge."""
import platform

import pytest

from harness import AGENT, SOURCE, conda, need, preloaded, report, run
from test_io_calls import check_spellings
from traced import reported, traced, under


def must_run(*command):
    result = run(*command, timeout=900, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def sysroot(version):
    if platform.machine() != "x86_64":
        pytest.skip("the sysroots are for x86-64")
    return conda(f"sysroot_linux-64={version}") / "x86_64-conda-linux-gnu/sysroot"


def flags_for(root):
    return [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64"]


def agent_built_for(root, folder):
    flags = " ".join(flags_for(root))
    # Only the agent is built: the reader's libraries are not in the sysroot, and need not be.
    must_run(need("meson"), "setup", folder, SOURCE, "-Dtests=disabled", "-Dhsa=disabled",
             "-Dliburing=disabled", "-Dreader=disabled", "-Dwerror=true", "-Ddebug=false",
             f"-Dc_args={flags}", f"-Dc_link_args={flags}")
    must_run(need("meson"), "compile", "-C", folder, "ais-agent")
    return folder / "agent/libais-agent.so"


@pytest.mark.parametrize("version", ["2.28", "2.39"])
def test_every_spelling_is_counted(version, tmp_path, segments):
    root = sysroot(version)
    agent = agent_built_for(root, tmp_path / "build") if version == "2.28" else AGENT
    program = tmp_path / "spellings"
    must_run(need("cc"), *flags_for(root), "-O2", "-D_GNU_SOURCE", "-D_FORTIFY_SOURCE=2", "-o",
             program, SOURCE / "tests/io/spellings.c",
             f"-Wl,--disable-new-dtags,-rpath={root}/lib64",
             f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2")
    assert (b"__xstat" in program.read_bytes()) == (version == "2.28")
    bare, measured = tmp_path / "bare", tmp_path / "measured"
    bare.mkdir(), measured.mkdir()

    expected = traced(program, cwd=bare)
    assert any(path.startswith(f"{root}/lib64/libc") for path, _ in expected)
    result = run(program, cwd=measured, env=preloaded(LD_PRELOAD=str(agent), AIS_STATS_KEEP="1"))
    assert (result.returncode, result.stderr) == (0, b"")

    profile = report("--read", *segments.iterdir())
    assert under(measured, reported(profile)) == under(bare, expected)
    check_spellings(profile, measured)
    assert "stdio-unseen" not in profile.ids("gaps")
