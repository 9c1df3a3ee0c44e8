"""Installations from a release tarball and from a clone, used after their sources have gone."""
import json
import platform
import re
import shutil
from pathlib import Path

import pytest

from harness import SOURCE, Report, built, conda, need, run
from installing import (DATA_BYTES, OPTIONAL, as_in_this_build, check_the_main_job, new_user,
                        turned_off)

HEADERS = [path.relative_to(folder) for folder in (SOURCE / "libstats/include",
                                                   SOURCE / "agent/include")
           for path in folder.rglob("*.h")] + [
    Path("hipfile-stats.h"), Path("ais-stats/hipfile/include_internal/hipfile-stats.h")]


@pytest.fixture(scope="module")
def from_tarball():
    with new_user() as user:
        user.clone()
        user.run("meson", "setup", "dist", "source", *turned_off("reader", *OPTIONAL))
        user.run("meson", "dist", "-C", "dist", "--no-tests", "--formats", "gztar")
        shutil.rmtree(user.home / "source")
        tarball, = user.home.glob("dist/meson-dist/*.tar.gz")
        user.run("tar", "xf", tarball, "--one-top-level=source", "--strip-components=1")
        user.install(*as_in_this_build())
        yield user


@pytest.fixture(scope="module")
def moved_and_minimal():
    """From a clone, without root or any optional library, and then moved."""
    with new_user(unprivileged=True) as user:
        user.clone()
        user.install("--libdir=lib", "-Dwerror=true", "-Dchart_js=", *turned_off(*OPTIONAL))
        assert user.command.stat().st_uid != 0
        user.move("elsewhere")
        yield user


@pytest.fixture(params=["from_tarball", "moved_and_minimal"])
def user(request):
    return request.getfixturevalue(request.param)


def dynamic(path, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run(need("readelf"), "-d", path, text=True).stdout)


def test_the_main_job(user):
    check_the_main_job(user)


def test_a_client_built_through_pkg_config_reads_a_killed_job(user):
    page = run(need("mandoc"), "-Tascii", user.prefix / "share/man/man3/libais-stats.3", text=True)
    example = page.stdout[page.stdout.index("#include <err.h>"):page.stdout.rindex("}") + 1]
    libdir, = user.pkg_config("--variable=libdir")
    includes = "".join(f"#include <{header}>\n" for header in HEADERS)
    client = user.compile("client", includes + example, *user.pkg_config("--cflags", "--libs"),
                          f"-Wl,-rpath,{libdir}")
    assert "libais-stats.so.0" in dynamic(client, "NEEDED")

    job, data = user.job()
    killed = user.start_with_agent(job, data, "die")
    assert killed.wait() == -9
    report = Report(json.loads(user.run(client, killed.pid).stdout))
    assert report.file(data)["read"]["bytes"] == DATA_BYTES


def test_a_client_in_hipfiles_manner_builds_through_pkg_config(user):
    source = (SOURCE / "tests/command/hipfile_launcher.c").read_text()
    client = user.compile("launcher", source, *user.pkg_config("--cflags", "--libs"))
    result = user.run(client, "at-once", "false", LD_LIBRARY_PATH=str(user.libdir))
    assert "Exited 1" in result.stdout


def test_exactly_these_files_are_installed(user):
    version, = user.pkg_config("--modversion")
    assert user.run(user.command, "--version").stdout.split() == ["ais-stats", version]
    libraries = ["libais-agent.so", "libais-agent.so.0", "libais-stats.so", "libais-stats.so.0",
                 f"libais-stats.so.{version}", "pkgconfig/ais-stats.pc"]
    shared = ["man/man1/ais-stats.1", "man/man3/libais-stats.3", "man/man7/ais-agent.7",
              "bash-completion/completions/ais-stats.bash", "zsh/site-functions/_ais-stats",
              "fish/vendor_completions.d/ais-stats.fish", "doc/ais-stats/LICENSE",
              "doc/ais-stats/install.md", "ais-stats/dashboard.json", "ais-stats/alerts.yml"]
    module, = user.prefix.glob("lib/python3*/*-packages/ais_stats")
    expected = {user.command, *(user.libdir / name for name in libraries),
                *(user.prefix / "share" / name for name in shared),
                *(module / path.name for path in SOURCE.glob("python/ais_stats/*.*")),
                *(user.prefix / "include" / header for header in HEADERS)}
    installed = {path for path in user.prefix.rglob("*") if not path.is_dir()}
    assert expected <= installed
    assert all(path.is_relative_to(user.prefix / "share/doc") for path in installed - expected)


def test_sonames_and_search_paths(user):
    for name in "libais-agent.so", "libais-stats.so":
        assert dynamic(user.libdir / name, "SONAME") == [f"{name}.0"]
        assert not any(dynamic(user.libdir / name, "R(?:UN)?PATH"))
    assert dynamic(user.command, "R(?:UN)?PATH") == [
        f"$ORIGIN/../{user.libdir.relative_to(user.prefix)}"]


def test_what_was_turned_off_is_not_needed_and_says_so(moved_and_minimal):
    user = moved_and_minimal
    needed = [name for path in (user.command, *user.libdir.glob("*.so"))
              for name in dynamic(path, "NEEDED")]
    assert not [name for name in needed if re.search("hsa|uring|numa|curses|tinfo|event", name)]
    assert "without libevent" in user.run(user.command, "--serve", "0", status=1).stderr
    on_a_terminal = [need("script"), "-qec", f"{user.command} --watch true", "/dev/null"]
    assert "without ncurses" in user.run(*on_a_terminal, status=1).stdout
    assert user.run(user.command, "--every", "100ms", "-o", "/dev/null", "sleep", "0.3").stdout


def test_a_build_without_hsa_names_the_gpu_as_a_gap(moved_and_minimal):
    user = moved_and_minimal
    runtime = user.compile("libhsa-runtime64.so", "int hsa_init(void) { return 7; }", "-shared")
    program = user.compile("gpu", "int hsa_init(void); int main() { return hsa_init(); }", runtime)
    report = json.loads(user.run(user.command, "--format", "json", program, status=7).stdout)
    assert "gpu-not-built" in Report(report).ids("gaps")


def test_a_build_without_liburing_names_a_ring_as_a_gap(moved_and_minimal):
    user = moved_and_minimal
    program = user.compile("ring", Path(__file__).with_name("ring.c").read_text())
    if run(program, **user.identity).returncode:
        pytest.skip("this kernel, or its seccomp filter, does not offer io_uring")
    report = json.loads(user.run(user.command, "--format", "json", program).stdout)
    assert "ring-unobserved" in Report(report).ids("gaps")


def test_with_conda_forge_alone_on_glibc_2_28_and_the_calls_of_linux_4_18():
    """The recipe is the one in docs/install.md."""
    if platform.machine() != "x86_64":
        pytest.skip("the sysroot is for x86-64")
    recipe = (SOURCE / "docs/install.md").read_text().replace("\\\n", "")
    tools = conda(*re.search(r"micromamba create .* -c conda-forge (.*)", recipe)[1].split())
    old = tools / "x86_64-conda-linux-gnu/sysroot/lib64"
    loader = old / "ld-linux-x86-64.so.2"
    with new_user() as user:
        user.clone()
        user.environment["PATH"] = f"{tools}/bin:{user.environment['PATH']}"
        user.install("--libdir=lib", *turned_off("hsa", "libiberty"))
        user.move("elsewhere")
        check_the_main_job(user)
        loaded = check_the_main_job(
            user, [built("lifecycle/confine"), "linux-4.18", "--", loader, "--library-path", old],
            [f"-Wl,--dynamic-linker={loader},--disable-new-dtags,-rpath={old}"])
        assert (old / "libc.so.6").resolve() in loaded
