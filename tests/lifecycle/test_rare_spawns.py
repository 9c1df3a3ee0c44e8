"""The less usual ways to start a program."""
import pytest

from harness import PYTHON, SOURCE, built, report, run
from sysroots import NEWER, compile_for, sysroot
from trees import HELLO, same_as_bare, written


def test_pidfd_spawn_with_an_environment_of_its_own(tmp_path):
    program = compile_for(sysroot(NEWER), tmp_path / "spawner",
                          SOURCE / "tests/lifecycle/pidfd_spawner.c")
    if run(program, "/bin/true").returncode == 1:
        pytest.skip("this kernel cannot spawn with a pidfd")
    profile = report(program, HELLO)
    assert (written(profile, "hello"), len(profile["processes"])) == (2 * 500, 3)
    assert "no-agent" not in profile.ids("gaps")
    assert same_as_bare(program, "env").result.returncode == 1  # only pidfd_spawnp searches


def test_pidfd_spawn_is_there_only_if_libc_has_it():
    same_as_bare(built("lifecycle/pidfd_spawner"), "/usr/bin/env")


@pytest.mark.parametrize("cleared", [False, True])
def test_a_command_of_wordexp_is_counted_or_a_gap(cleared):
    profile = report(PYTHON, "-ISc", f"""if True:
        import ctypes
        libc = ctypes.CDLL(None)
        if {cleared}:
            libc.clearenv()
        assert libc.wordexp(b"$({HELLO})", ctypes.create_string_buffer(64), 0) == 0""")
    assert ("wordexp-child" in profile.ids("gaps")) == cleared
    assert cleared or written(profile, "hello") == 500


@pytest.mark.parametrize("call", [
    "libc.system(path)",
    "libc.posix_spawn(None, path, None, None, arguments, None); os.wait()",
    "libc.execv(path, arguments)",
])
def test_a_function_from_libcs_own_handle_is_followed(call):
    profile = report(PYTHON, "-ISc", f"""if True:
        import ctypes, os
        libc, path = ctypes.CDLL("libc.so.6"), b"{HELLO}"
        arguments = (ctypes.c_char_p * 2)(path, None)
        libc.clearenv()
        {call}""")
    assert written(profile, "hello") == 500
