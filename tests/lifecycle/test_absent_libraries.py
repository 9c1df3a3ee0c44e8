"""Every export is absent where it would be without the agent, and else is the agent's."""
import platform
import re
from pathlib import Path

import pytest

from harness import AGENT, conda, preloaded, run

PROBE = Path(__file__).with_name("probe.c")
HOST = Path(__file__).with_name("probe_host.c")
# The start files of every object refer to the first, and programs are meant to find the rest.
NO_WRAPPERS = re.compile(r"__gmon_start__|ais_agent_")
# The HSA runtime finds these in the agent itself.
TOOL_INTERFACE = {"OnLoad", "OnUnload", "HSA_AMD_TOOL_PRIORITY"}


def defined(library):
    lines = run("nm", "--dynamic", "--defined-only", library, text=True, check=True).stdout
    return {name for _, kind, name in map(str.split, lines.splitlines()) if kind != "A"}


def unversioned(names):
    return {name.split("@")[0] for name in names}


class Workshop:
    """Builds probes of all that the agent exports, and a library that has all which libc lacks."""

    def __init__(self, folder):
        libc = re.search(r"/\S+/libc\.so\.6", run("ldd", AGENT, text=True).stdout)[0]
        symbols = {name for name in defined(AGENT) if not NO_WRAPPERS.match(name)}
        self.folder = folder
        self.foreign = unversioned(symbols) - unversioned(defined(libc))
        self.interposed = self.foreign & symbols
        assert {"cuFileRead", "hipFileRead", "hsa_init"} <= self.interposed
        (folder / "names.h").write_text("".join(f"NAME({name})\n"
                                                for name in sorted(unversioned(symbols))))
        (folder / "all.c").write_text("".join(f"void {name}(void) {{}}\n" for name in self.foreign))
        (folder / "empty.c").touch()
        self.library = self.build("liball.so", "-shared", folder / "all.c")
        self.host = self.build("host", HOST, "-ldl")
        self.plugin = self.build("libprobe.so", "-shared", PROBE)

    def build(self, name, *arguments):
        run("gcc", "-D_GNU_SOURCE", "-fPIC", "-w", f"-I{self.folder}", "-Wl,--no-as-needed",
            *arguments, "-o", self.folder / name, stderr=None, check=True)
        return self.folder / name


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("probes"))


def found(*command):
    """What the probes find, having checked that it is what they find bare, errors included."""
    bare = run(*command, text=True, check=True)
    measured = run(*command, text=True, check=True, env=preloaded())
    assert measured.stderr == bare.stderr
    assert [line.split()[:2] for line in measured.stdout.splitlines()] == [
        line.split()[:2] for line in bare.stdout.splitlines()]
    answers = {}
    for way, name, owner in map(str.split, measured.stdout.splitlines()):
        answers.setdefault(way, {})[name] = Path(owner).resolve()
    assert "read" in answers["weak"] and "read" in answers["default"]
    return answers


def assert_absent(workshop, answers):
    assert all(workshop.foreign.isdisjoint(names) for names in answers.values())


def assert_wrapped(workshop, answers, ways=("weak", "table", "default")):
    for way in ways:
        assert {answers[way][name] for name in workshop.interposed} == {AGENT.resolve()}


@pytest.mark.parametrize("options", ["-pie", "-no-pie", "-Wl,-z,now", "-Wl,-z,norelro", "-pg"])
def test_in_the_program(workshop, options):
    assert_absent(workshop, found(workshop.build("alone", options, HOST, PROBE, "-ldl")))


def test_in_the_constructor_of_a_linked_library(workshop):
    assert_absent(workshop, found(workshop.build("linked", HOST, workshop.plugin, "-ldl")))


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_in_the_constructor_of_a_plugin(workshop, binding):
    assert_absent(workshop, found(workshop.host, binding, workshop.plugin))


def test_in_a_plugin_without_start_files(workshop):
    plugin = workshop.build("libbare.so", "-shared", "-nostartfiles", "-DWHEN_CALLED", PROBE)
    assert_absent(workshop, found(workshop.host, "call", plugin))


def test_another_plugins_private_library_is_out_of_reach(workshop):
    assert_absent(workshop, found(workshop.host, "now", workshop.library, "now", workshop.plugin))


def test_a_linked_library_is_wrapped(workshop):
    program = workshop.build("with", HOST, PROBE, workshop.library, "-ldl")
    assert_wrapped(workshop, found(program))


def test_a_global_library_is_wrapped(workshop):
    answers = found(workshop.host, "global", workshop.library, "now", workshop.plugin)
    assert_wrapped(workshop, answers)


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_private_library_is_wrapped_for_all_that_came_with_it(workshop, binding):
    empty = workshop.folder / "empty.c"
    between = workshop.build("libbetween.so", "-shared", empty, workshop.library)
    root = workshop.build("libroot.so", "-shared", empty, workshop.plugin, between)
    assert_wrapped(workshop, found(workshop.host, binding, root))


def test_a_librarys_handle_gives_the_wrappers(workshop):
    answers = found(workshop.host, "now", workshop.plugin, "search", workshop.library)
    wrapped = {name for name, owner in answers["handle"].items() if owner == AGENT.resolve()}
    assert wrapped >= workshop.foreign - TOOL_INTERFACE


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the sysroots are for x86-64")
def test_what_the_running_libc_is_too_old_for(workshop):
    sysroot = conda("sysroot_linux-64=2.34") / "x86_64-conda-linux-gnu/sysroot"
    libraries = sysroot / "lib64"
    program = workshop.build(
        "old", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/usr/lib64", HOST,
        PROBE, f"-Wl,-I{libraries}/ld-linux-x86-64.so.2,-rpath={libraries},--disable-new-dtags")
    answers = found(program)
    assert "close_range" in answers["weak"] and "epoll_pwait2" not in answers["weak"]
