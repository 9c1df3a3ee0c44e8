"""The Debian packages: built from a clone, checked by lintian, installed and used."""
import os
from pathlib import Path

import pytest

from harness import AIS_STATS, need, run
from installing import check_the_main_job, new_user

# Runs a command with the folders that dpkg changes laid over by ones in ~/system.
PRIVATE_SYSTEM = """
for folder in usr etc var; do
    mkdir -p "system/$folder" "system/$folder.work"
    mount -t overlay -o "lowerdir=/$folder,upperdir=system/$folder,workdir=system/$folder.work" \
        overlay "/$folder" || exit
done
exec "$@"
"""


@pytest.fixture(scope="module")
def packager():
    need("dh")
    with new_user() as user:
        user.clone()
        user.run("sh", "-c", "cd source && dpkg-buildpackage --build=binary --no-sign")
        yield user


def test_lintian_has_no_error_or_warning(packager):
    changes, = packager.home.glob("*.changes")
    assert packager.run(need("lintian"), "--fail-on", "error,warning", changes).stdout == ""


def test_the_installed_packages_do_the_main_job(packager):
    user = packager
    private = [need("unshare"), "--mount", "sh", "-c", PRIVATE_SYSTEM, "sh"]
    if os.geteuid() or run(*private, "true", cwd=user.home).returncode:
        pytest.skip("only root with overlayfs can install over a private copy of the system")
    user.environment["PATH"] = "/usr/sbin:/usr/bin:/sbin:/bin"
    user.run(*private, "dpkg", "--install", *user.home.glob("*.deb"))
    libdir = user.run(*private, "pkg-config", "--variable=libdir", "ais-stats").stdout.strip()
    check_the_main_job(user, private, command="ais-stats", libdir=Path(libdir).resolve())
    marked = "import ais_stats; ais_stats.Counter('from the package').add(7)"
    assert "from the package" in user.run(*private, "ais-stats", "python3", "-c", marked).stdout
    version = user.run(*private, "dpkg-query", "-W", "-f", "${Version}", "ais-stats").stdout
    assert run(AIS_STATS, "--version", text=True).stdout.split() == ["ais-stats", version]
