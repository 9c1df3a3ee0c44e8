"""The ranks of a parallel job, in one launch and in a merge."""
import json
import os
import re
from pathlib import Path

import pytest
from acting import ACTOR, unshare
from harness import AIS_STATS, built, need, preloaded, report, run
from saved_profile import MS, Profile, Signed


def on_loopback(*command, **variables):
    """Launchers listen on every interface, so they get a network that has only one."""
    return run(*unshare("--net"), "sh", "-c", f'{need("ip")} link set lo up && exec "$@"', "sh",
               *command, env={**os.environ, **variables}, text=True)


def mpirun(ranks):
    return [need("mpirun"), "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated",
            "--mca", "oob_tcp_if_include", "lo", "-n", ranks]


def text_of(*paths):
    return " ".join(run(AIS_STATS, "--read", *paths, text=True, check=True).stdout.split())


def written(job):
    return [(row["rank"], row["write"]["bytes"]) for row in job["ranks"] or job["runs"]]


def shell(script, **variables):
    return report("sh", "-c", script, env={**os.environ, **variables})


@pytest.mark.parametrize("in_one_launch", [True, False])
def test_mpirun_gives_one_report_whether_launched_or_merged(in_one_launch):
    rank = (f"r=$OMPI_COMM_WORLD_RANK; {ACTOR} write data$r $((1000 + 1000 * r)) spin 30;"
            "[ $r != 1 ] || sleep 1.5")
    measure = [AIS_STATS, "-o", "%r.rprof"]
    command = [*measure, *mpirun(3)] if in_one_launch else [*mpirun(3), *measure]
    result = on_loopback(*command, "sh", "-c", rank, SLURM_PROCID="0", RANK="8")
    assert result.returncode == 0, result.stderr

    paths = sorted(Path().glob("*.rprof"))
    job, text = report("--read", *paths), text_of(*paths)
    assert written(job) == [(0, 1000), (1, 2000), (2, 3000)]
    assert [row["rank"] for row in job["runs"]] == ([None] if in_one_launch else [0, 1, 2])
    assert [row["rank"] for row in job["processes"] if "mpirun" in row["command"].split()[0]
            ] == [None] * in_one_launch
    most = {row["measure"]: row["max_rank"] for row in job["imbalance"]}
    assert (most["elapsed_ns"], most["write.bytes"]) == (1, 2)
    straggler, = [row["message"] for row in job["findings"] if row["id"] == "straggler"]
    assert straggler.startswith("Rank 1 ran for")
    assert "Rank 1 is the slowest, and differs most in waiting" in text
    assert ("s, with 3 ranks." if in_one_launch else "3 runs merged") in text


def test_mpirun_ends_a_job_whose_rank_crashed():
    rank = f"[ $OMPI_COMM_WORLD_RANK = 1 ] && exec {ACTOR} raise 9; exec {ACTOR}"
    text = on_loopback(AIS_STATS, *mpirun(2), "sh", "-c", rank).stdout
    assert re.search(r"of 2 ranks failed: rank 1 killed by SIGKILL", text), text


def test_torchrun_inside_a_slurm_task():
    # Without a redirection, torchrun 1.13 fails to read its own default under Python 3.11.
    result = on_loopback(AIS_STATS, "-o", "all.rprof", need("torchrun"), "--nproc_per_node", 2,
                         "--master_addr", "127.0.0.1", "--redirects", 1, "--tee", 1, "--log_dir",
                         "logs", "--monitor_interval", 0.1, "--no_python", "sh", "-c",
                         f"exec {ACTOR} write data $((1000 + 1000 * RANK))", SLURM_PROCID="1")
    assert result.returncode == 0, result.stderr
    job = report("--read", "all.rprof")
    assert written(job) == [(0, 1000), (1, 2000)] and job["processes"][0]["rank"] is None


@pytest.mark.parametrize("variable", ["FLUX_TASK_RANK", "PALS_RANKID", "PMI_RANK", "RANK"])
def test_a_launcher_in_a_batch_script_has_no_rank_and_nor_have_its_helpers(variable):
    job = shell(f"{ACTOR} write log 5; for r in 0 1; do {variable}=$r {ACTOR} write data 1$r; done",
                SLURM_PROCID="0")
    assert written(job) == [(0, 10), (1, 11)]
    launch, = job["runs"]
    assert (launch["rank"], launch["write"]["bytes"]) == (None, 5 + 10 + 11)
    assert launch["processes"] == len(job["processes"])
    assert {row["max_run"] for row in job["imbalance"]} == {launch["id"]}


@pytest.mark.parametrize("change", ["", "env -i", "env -u PMI_RANK", "RANK=0 LOCAL_RANK=0"])
def test_a_ranks_children_work_for_it_whatever_their_variables(change):
    rank = f"{change} {ACTOR} write data 100 fork write data 10 end reap; {ACTOR} write data 1"
    job = shell(f"for r in 4 5; do PMI_RANK=$r sh -c '{rank}'; done", SLURM_PROCID="2")
    assert written(job) == [(4, 111), (5, 111)]
    assert {row["rank"] for row in job["processes"][1:]} == {4, 5}


def test_a_rank_that_runs_another_program_without_its_variables():
    job = shell(f"for r in 0 1; do PMI_RANK=$r env -i {ACTOR} write data 1$r; done")
    assert written(job) == [(0, 10), (1, 11)]


@pytest.mark.parametrize("value", ["", "first", "-1", "1x", "2147483648", "9" * 30])
def test_what_is_no_number_is_no_rank(value):
    job = shell(f"RANK={value} {ACTOR}; LOCAL_RANK=1 RANKS=1 {ACTOR}; true")
    assert not job["ranks"] and {row["rank"] for row in job["processes"]} == {None}


def test_ranks_without_the_agent():
    static = built("command/actor-static")
    job = shell(f"PMI_RANK=0 env {static}; PMI_RANK=1 {static} spin 600; true")
    assert [row["rank"] for row in job["ranks"]] == [0, 1]


def test_ranks_are_known_from_the_segments_that_a_killed_job_left(segments):
    script = f"for r in 0 1; do PMIX_RANK=$r {ACTOR} write data 1$r raise 9; done; kill -9 $$"
    assert run("sh", "-c", script, env=preloaded()).returncode == -9
    job = report("--read", *segments.iterdir())
    assert written(job) == [(0, 10), (1, 11)]
    rank_segments = [segments / f"rprof.{row['pid']}" for row in job["processes"][1:]]
    assert written(report("--read", *rank_segments)) == [(0, 10), (1, 11)]


def test_ended_processes_share_rows_only_within_a_rank():
    rank = f"for i in 1 2 3 4; do {ACTOR} write data 1$PMI_RANK; done; true"
    job = report("--max-ended", 1, "sh", "-c",
                 f"export PMI_RANK; for PMI_RANK in 0 1; do sh -c '{rank}'; done")
    assert written(job) == [(0, 40), (1, 44)]


def test_stacks_and_lanes_carry_their_rank():
    run(AIS_STATS, "--by-rank", "-o", "a.folded", "-o", "a.trace.json", "-o", "a.rprof", "sh", "-c",
        f"for r in 0 1; do PMI_RANK=$r {ACTOR} spin 60; done", check=True)
    frames = re.findall(r"^actor;([^;]*);", Path("a.folded").read_text(), re.M)
    assert set(frames) == {"[rank 0]", "[rank 1]"}
    run(AIS_STATS, "-o", "b.folded", "-o", "b.pb.gz", "--read", "a.rprof", check=True)
    assert "[rank" not in Path("b.folded").read_text()
    tags = run(need("go"), "tool", "pprof", "-tags", "-sample_index=cpu", "b.pb.gz", text=True)
    assert set(re.findall(r"\): (\d+)", tags.stdout.split(" rank:")[1])[:2]) == {"0", "1"}
    events = json.loads(Path("a.trace.json").read_text())["traceEvents"]
    assert {"actor, rank 0", "actor, rank 1"} < {
        event["args"]["name"] for event in events if event["name"] == "process_name"}


def saved(ranks):
    return [Profile(pid=100 + rank, rank=rank, **values).save(Path(f"{rank}.rprof"))
            for rank, values in enumerate(ranks)]


def test_the_head_groups_the_failures_with_the_earliest_first():
    def killed(signal, **more):
        return {"state": 2, "exit_code": Signed(-1), "signal": Signed(signal), **more}

    paths = saved([{}, *[killed(15)] * 10, killed(11, elapsed_ms=500),
                   {"exit_code": Signed(7), "elapsed_ms": 700}])
    assert ("12 of 13 ranks failed: rank 11 killed by SIGSEGV; rank 12 exited 7; "
            "ranks 1, 2, 3, 4, 5, 6, 7, 8 and 2 more killed by SIGTERM.") in text_of(*paths)
    assert [row["rank"] for row in report("--read", *paths)["processes"]] == [*range(13)]


@pytest.mark.parametrize("odd, sentence", [
    ({}, "None stands out."),
    ({"elapsed_ms": 4000, "usage.user_ns": 3200 * MS},
     "Rank 2 is the slowest, and differs most in CPU: 3.20 s against a mean of 1.20 s."),
    ({"elapsed_ms": 4000, "storage_wait_ns": 3000 * MS},
     "Rank 2 is the slowest, and differs most in file I/O: 3.00 s against a mean of 1.00 s."),
    ({"usage.user_ns": 950 * MS}, "Rank 2 lasts about as long as the others, but stands out in CPU")
])
def test_the_imbalance_names_the_rank_and_the_measure(odd, sentence):
    usual = {"usage.user_ns": 200 * MS}
    assert sentence in text_of(*saved([usual, usual, {**usual, **odd}]))


@pytest.mark.parametrize("cpu_ms, straggles", [([200, 200, 950], True), ([200, 950], False)])
def test_a_rank_that_computes_while_the_others_block(cpu_ms, straggles):
    job = report("--read", *saved([{"usage.user_ns": ms * MS} for ms in cpu_ms]))
    assert [row["message"][:19] for row in job["findings"] if row["id"] == "straggler"] == [
        "Rank 2 computed for"] * straggles


def test_the_ranks_of_successive_jobs_are_not_compared():
    def job(seconds):
        return f"sh -c 'for r in 0 1; do PMI_RANK=$r sleep {seconds} & done; wait'"

    jobs = shell(f"{job('0.1')}; {job('0.1')}; PMI_RANK=0 sleep 1.2; true")
    assert [row["rank"] for row in jobs["ranks"]] == [0, 0, 0, 1, 1]
    # A stall can make a true straggler, but only beside the other rank of its own job.
    assert all("median of all 2 is" in row["message"]
               for row in jobs["findings"] if row["id"] == "straggler")
