"""The oldest glibc that is supported, and a newer one than the build's, from conda-forge."""
import pytest

from harness import SOURCE, preloaded, report, run
from sysroots import NEWER, OLDEST, agent_for, compile_for, sysroot
from test_io_calls import check_spellings
from traced import reported, traced, under


@pytest.mark.parametrize("version", [OLDEST, NEWER])
def test_every_spelling_is_counted(version, tmp_path, segments):
    root, agent = sysroot(version), agent_for(version)
    program = compile_for(root, tmp_path / "spellings", "-O2", "-D_FORTIFY_SOURCE=2",
                          SOURCE / "tests/io/spellings.c")
    assert (b"__xstat" in program.read_bytes()) == (version == OLDEST)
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
