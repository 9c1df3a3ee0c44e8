"""A user with a home directory, who builds, installs and then uses what was installed."""
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, Report, need, run

NOBODY = 65534
DATA_BYTES = 4 << 20
OPTIONAL = ["hsa", "liburing", "numa", "ncurses", "libevent", "libiberty"]
LEAN = ["-Dtests=disabled", "-Dbuildtype=plain"]


def turned_off(*options):
    return [f"-D{option}=disabled" for option in options]


def as_in_this_build():
    """The optional libraries, which this machine may not all have."""
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return [f"-D{option['name']}={option['value']}" for option in options
            if option["name"] in [*OPTIONAL, "rocm"]]


class User:
    def __init__(self, home, identity):
        self.home, self.identity = home, identity
        self.prefix = home / "prefix"
        self.environment = {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin",
                            "AIS_STATS_DIR": str(home)}
        if shutil.which("ccache") and not identity:
            cache = run("ccache", "--get-config", "cache_dir", text=True).stdout.strip()
            self.environment["CCACHE_DIR"] = cache
        else:
            self.environment["CCACHE_DISABLE"] = "1"

    def run(self, *command, status=0, **settings):
        result = run(*command, cwd=self.home, env={**self.environment, **settings}, text=True,
                     timeout=1500, **self.identity)
        assert result.returncode == status, result.stdout[-4000:] + result.stderr
        return result

    def clone(self):
        """Clones the last commit into ~/source, from a repository that the user owns."""
        if not (SOURCE / ".git").exists():
            pytest.skip("the source tree is not a git checkout")
        origin = self.home / "origin.git"
        run(need("git"), "clone", "--bare", SOURCE.as_uri(), origin, check=True)
        if self.identity:
            run("chown", "-R", NOBODY, origin, check=True)
        self.run("git", "clone", origin.as_uri(), "source")
        shutil.rmtree(origin)

    def install(self, *options):
        """Installs ~/source, and deletes it with the build."""
        self.run("meson", "setup", "build", "source", "--prefix", self.prefix, *LEAN, *options)
        self.run("meson", "install", "-C", "build")
        shutil.rmtree(self.home / "source")
        shutil.rmtree(self.home / "build")

    def move(self, name):
        self.prefix = self.prefix.rename(self.home / name)

    @property
    def command(self):
        return self.prefix / "bin/ais-stats"

    @property
    def libdir(self):
        return next(self.prefix.rglob("libais-stats.so")).parent

    def pkg_config(self, *arguments):
        return self.run("pkg-config", *arguments, "ais-stats",
                        PKG_CONFIG_PATH=str(self.libdir / "pkgconfig")).stdout.split()

    def compile(self, name, source, *flags):
        (self.home / f"{name}.c").write_text(source)
        self.run("cc", "-g", "-Wall", "-Werror", f"{name}.c", "-o", name, *flags)
        return self.home / name

    def job(self, *flags):
        (self.home / "data").write_bytes(bytes(DATA_BYTES))
        source = Path(__file__).with_name("job.c").read_text()
        return self.compile("job", source, *flags), self.home / "data"

    def start_with_agent(self, *command):
        agent, = self.pkg_config("--variable=agent")
        return subprocess.Popen(command, env={**self.environment, "LD_PRELOAD": agent},
                                stdout=subprocess.DEVNULL, **self.identity)


@contextmanager
def new_user(unprivileged=False):
    need("meson")
    drop = unprivileged and os.geteuid() == 0
    with tempfile.TemporaryDirectory(prefix="ais-home-") as home:
        if drop:
            os.chown(home, NOBODY, NOBODY)
        identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if drop else {}
        yield User(Path(home).resolve(), identity)


def check_the_main_job(user, wrapper=(), flags=(), command=None, libdir=None):
    """Returns the paths of the agent and the libc that the job had."""
    job, data = user.job(*flags)
    outputs = ["-o", "run.json", "-o", "run.txt", "-o", "run.html"]
    result = user.run(*wrapper, command or user.command, *outputs, job, data, status=3)
    assert result.stderr == ""
    loaded = set(map(Path, result.stdout.splitlines()))
    assert (libdir or user.libdir) / "libais-agent.so.0" in loaded

    report = Report(json.loads((user.home / "run.json").read_text()))
    assert report.file(data)["read"]["bytes"] == DATA_BYTES
    assert report.file(data)["read"]["ops"] == DATA_BYTES // 16 + 1
    assert report.function("read_in_pieces")["total_cpu_ns"] > 0
    assert "small-io" in report.ids("findings")
    lines = (user.home / "job.c").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "(read(" in text)
    assert f"job.c:{line}" in (user.home / "run.txt").read_text()
    assert "read_in_pieces" in (user.home / "run.html").read_text()
    return loaded
