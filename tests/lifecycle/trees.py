"""What the tests of this folder ask of a run."""
import json
import os
import shutil

import pytest

from harness import AGENT, Report, built, report, run

SPAWNER = built("lifecycle/spawner")
FAMILY = built("lifecycle/family")
GUEST = built("lifecycle/guest")
CONFINE = built("lifecycle/confine")
HELLO = built("lifecycle/hello")


def written(profile, path):
    return profile.file(os.path.abspath(path))["write"]["bytes"]


def saved_report():
    with open("report.json") as file:
        return Report(json.load(file))


def outcome(result):
    status = result.returncode
    return 128 - status if status < 0 else status, result.stdout, result.stderr


def same_as_bare(*command, **options):
    """Runs a command bare and measured, checks that nothing shows, and returns the report."""
    bare = run(*command, **options)
    assert bare.returncode not in (126, 127), bare.stderr
    measured = report("--", *command, status=None, **options)
    assert outcome(measured.result) == outcome(bare)
    return measured


def in_namespaces(*options):
    """The start of a command that runs in new namespaces; skips where there can be none."""
    command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *options]
    if not shutil.which("unshare") or run(*command, "true").returncode != 0:
        pytest.skip("namespaces are not permitted here")
    return command


def copy_of_agent(folder):
    return shutil.copy(AGENT, folder / "libais-agent.so")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
