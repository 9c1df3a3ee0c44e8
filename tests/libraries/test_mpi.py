"""Time in MPI's waits, with Open MPI and MPICH, and the rank that is waited for."""
import os
import re
from pathlib import Path

import pytest
from harness import AIS_STATS, built, conda, need, report, run
from sampled import assert_accounted_for
from waiting import HERE, about, line_of, longest, place, total, waits_in


def mpich():
    return conda("mpich", "mpi4py", "python=3.12")


def open_mpi(yields=0):
    return [need("mpirun"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
            "--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo",
            "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
            "--mca", "mpi_yield_when_idle", yields]


def ranks_program():
    program = built("libraries/ranks")
    return program if program.exists() else pytest.skip("Open MPI's headers are not installed")


def hydra():
    return [mpich() / "bin/mpiexec", "-launcher", "fork", "-hosts", "127.0.0.1"]


def on_loopback(*command):
    """Launchers listen on every interface, so they get a network that has only one."""
    unshare = [need("unshare"), "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if run(*unshare, "true").returncode != 0:
        pytest.skip("namespaces cannot be made here")
    result = run(*unshare, "sh", "-c", f'{need("ip")} link set lo up && exec "$@"', "sh", *command,
                 text=True)
    assert result.returncode == 0, result.stderr


def job(launcher, *command, ranks=2):
    on_loopback(AIS_STATS, "-o", "job.rprof", *launcher, "-n", ranks, *command)
    return report("--read", "job.rprof")


def stragglers(profile):
    return [row for row in profile["findings"] if row["id"] == "straggler"]


def assert_rank_1_is_waited_for(profile):
    straggler, = stragglers(profile)
    assert straggler["message"].startswith("Rank 1 kept the others waiting")
    return straggler


@pytest.mark.parametrize("library, ranks", [("spinning", 2), ("yielding", 3), ("mpich", 2)])
def test_each_wait_is_on_its_line_and_each_rank_has_its_own_time(compiled, library, ranks):
    if library == "mpich":
        launcher = hydra()
        program = compiled("gcc", "ranks.c", f"-I{mpich()}/include", f"-L{mpich()}/lib", "-lmpi",
                           f"-Wl,-rpath,{mpich()}/lib")
    else:
        launcher, program = open_mpi(int(library == "yielding")), ranks_program()
    profile = job(launcher, program, "compute", ranks=ranks)

    for call in "Barrier", "Allreduce", "Recv", "Finalize":
        wait = longest(waits_in(profile, "mpi", f"MPI_{call}"))
        assert place(wait) == line_of("ranks.c", call.lower())
        assert wait["time_ns"] > 50e6
    by_rank = {row["rank"]: row["mpi_wait_ns"] for row in profile["ranks"]}
    for rank in 0, 1:
        starting, waited = map(int, Path(f"waited.{rank}").read_text().split())
        # An unknown part of MPI_Init is file I/O.
        assert waited - 0.3 * by_rank[0] < by_rank[rank] < starting + waited + 0.3 * by_rank[0]
    assert not [row for row in profile["slowest_calls"] if row["cause"] == "mpi"]
    assert place(assert_rank_1_is_waited_for(profile))[0] == "timed.h"
    assert profile.function("meet_often")["total_computing_ns"] == about(800e6)
    assert_accounted_for(profile, unknown=1)

    text = run(AIS_STATS, "--read", "job.rprof", text=True).stdout
    assert re.search(r"rank +elapsed +CPU +file I/O +in MPI", text)


def test_a_rank_that_sleeps_is_found_in_a_merge_and_in_a_cut():
    on_loopback(*open_mpi(), "-n", 2, AIS_STATS, "-o", "%r.rprof",
                ranks_program(), "sleep")
    merged = report("--read", "0.rprof", "1.rprof")
    assert place(assert_rank_1_is_waited_for(merged)) == line_of("ranks.c", "asleep")

    whole = report("--read", "0.rprof")
    half_ms = whole["totals"]["elapsed_ns"] // 2_000_000
    halves = [report("--read", "0.rprof", option, f"{half_ms}ms") for option in ("--to", "--from")]
    for call in "MPI_Barrier", "MPI_Recv":
        assert sum(total(waits_in(half, "mpi", call)) for half in halves) == pytest.approx(
            total(waits_in(whole, "mpi", call)), rel=0.05)


def test_even_ranks_have_no_straggler():
    assert not stragglers(job(open_mpi(), ranks_program(), "even"))


def test_a_rank_that_spins_while_the_others_sleep_is_no_straggler():
    profile = job(open_mpi(), ranks_program(), "early", ranks=3)
    assert not [row for row in stragglers(profile) if row["message"].startswith("Rank 1")]


def test_the_programs_own_operator_is_work():
    profile = job(open_mpi(), ranks_program(), "operator")
    combine = profile.function("combine")
    assert combine["total_computing_ns"] == combine["total_cpu_ns"] == about(200e6)


def test_the_writes_of_a_collective_stay_io():
    profile = job(open_mpi(), ranks_program(), "file")
    path = str(Path("shared").resolve())
    assert profile.file(path)["write"]["bytes"] == 64 << 20
    assert {row["cause"] for row in profile["waits"] if row["object"] == path} <= {"io", "lock"}
    assert total(waits_in(profile, "io", path)) > profile.file(path)["write"]["time_ns"] / 2
    assert total(row for row in profile["waits"]
                 if row["cause"] == "mpi" and row["object"].startswith("MPI_File_")) > 50e6


def test_fortran(compiled):
    profile = job(open_mpi(), compiled(need("mpif90"), "ranks.f90"))
    wait = longest(waits_in(profile, "mpi", "MPI_Barrier"))
    assert place(wait) == line_of("ranks.f90", "barrier") and wait["time_ns"] > 200e6
    assert_rank_1_is_waited_for(profile)


def test_mpi4py():
    profile = job(hydra(), mpich() / "bin/python", HERE / "ranks.py")
    wait = longest(waits_in(profile, "mpi", "MPI_Barrier"))
    assert place(wait) == line_of("ranks.py", "barrier") and wait["time_ns"] > 200e6
    assert place(assert_rank_1_is_waited_for(profile))[0] == "ranks.py"
