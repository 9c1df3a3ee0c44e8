"""The Python module, in programs that import it as a user's would."""
import json
import os
import shutil
from pathlib import Path

import pytest
from harness import AIS_STATS, PYTHON, SOURCE, Report, preloaded, report, run
from saved_profile import START_NS, loader

MODULE = SOURCE / "python"
INSTRUMENTED = """
import ais_stats, asyncio, multiprocessing, time

@ais_stats.phase("plain")
def plain(number):
    "Doubles."
    return 2 * number

@ais_stats.phase("coroutine")
async def coroutine():
    await asyncio.sleep(0.05)
    return 1

@ais_stats.phase("generator")
def generator():
    yield 1
    time.sleep(0.05)

if __name__ == "__main__":
    images, depth = ais_stats.Counter("images"), ais_stats.Gauge("depth")
    sizes = ais_stats.Histogram("sizes")
    for number in range(3):
        with ais_stats.phase("\\u00e9poque"):
            images.add(2 ** 60 + 1), depth.set(-number), sizes.observe(number)
    depth.add(7)
    worker = multiprocessing.get_context("spawn").Process(target=images.add)
    worker.start(), worker.join()
    try:
        with ais_stats.phase("raising"):
            1 / 0
    except ZeroDivisionError:
        print(plain(2), plain.__doc__, asyncio.run(coroutine()), list(generator()))
    print(ais_stats.is_measured())
"""
BLOCK = """
import ais_stats, json, os, time

def nap():
    time.sleep(0.5)

def before():
    open("before", "w").write("x"), time.sleep(0.1)

before()
began = time.monotonic_ns()
with ais_stats.profile() as block:
    inner = time.monotonic_ns()
    nap()
    inner = time.monotonic_ns() - inner
    try:
        os.wait()
    except ChildProcessError:
        pass
print(json.dumps([inner, time.monotonic_ns() - began, block.json, str(block)]))
"""


@pytest.fixture(autouse=True)
def importable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{AIS_STATS.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(MODULE))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.syspath_prepend(MODULE)


@pytest.fixture
def ais_stats():
    return __import__("ais_stats")


def script(text):
    Path("script.py").write_text(text)
    return PYTHON, "script.py"


def test_phases_and_metrics_reach_the_report():
    profile = report(*script(INSTRUMENTED), text=True)
    assert profile.result.stdout == "4 Doubles. 1 [1]\nTrue\n"
    phases = {row["name"]: row for row in profile["phases"]}
    assert {name: row["count"] for name, row in phases.items()} == {
        "\u00e9poque": 3, "plain": 1, "coroutine": 1, "generator": 1, "raising": 1}
    assert min(phases[name]["time_ns"] for name in ("coroutine", "generator")) > 49_000_000
    assert [row["value"] for row in profile["counters"]] == [3 * (2 ** 60 + 1) + 1]
    assert [(row["value"], row["min"], row["max"]) for row in profile["gauges"]] == [(5, -2, 5)]
    assert [row["sum"] for row in profile["histograms"]] == [3]


def test_without_the_agent_the_program_does_the_same():
    assert run(*script(INSTRUMENTED), text=True).stdout == "4 Doubles. 1 [1]\nFalse\n"


def test_what_the_agent_would_misread_is_refused(ais_stats):
    for name in "", "a\0b", "x" * 256:
        with pytest.raises(ValueError, match="a name must have"):
            ais_stats.phase(name)
    with pytest.raises(TypeError, match="must be a string"):
        ais_stats.phase(script)
    with pytest.raises(ValueError, match="-1 is not between 0 and"):
        ais_stats.Counter("c").add(-1)
    with pytest.raises(TypeError, match="float"):
        ais_stats.Histogram("h").observe(0.5)


@pytest.mark.parametrize("has_agent", [True, False], ids=["preloaded", "bare"])
def test_a_block_is_profiled_and_nothing_else(has_agent):
    result = run(*script(BLOCK), env=preloaded() if has_agent else None, text=True)
    assert result.stderr == ""
    inner_ns, outer_ns, block, text = json.loads(result.stdout)
    assert inner_ns <= block["totals"]["elapsed_ns"] <= outer_ns
    assert Report(block).function("nap")["total_wait_ns"] > inner_ns / 2
    assert not [row for row in block["functions"]
                if row["name"] == "before" and row["total_wait_ns"]]
    assert len(block["processes"]) == 1
    assert "nap (script.py:5)" in text


def test_a_block_that_raises_still_has_its_profile(ais_stats):
    with pytest.raises(KeyError), ais_stats.profile() as block:
        with pytest.raises(ais_stats.Error, match="until its block has ended"):
            block.rows("files")
        raise KeyError
    assert [row["pid"] for row in block.rows("processes")][0] == os.getpid()


def test_a_notebook_cell_is_profiled():
    pytest.importorskip("IPython")
    result = run(*script("""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell()
shell.run_cell("%load_ext ais_stats")
shell.run_cell("%%ais_stats\\nimport time\\ndef nap(): time.sleep(0.5)\\nnap()\\nkept = 1")
shell.run_cell("print(kept, len(ais_profile.rows('processes')))")
"""), env={**os.environ, "IPYTHONDIR": "ipython"}, text=True)
    assert "nap (" in result.stdout and result.stdout.endswith("\n1 1\n"), result.stdout


def test_a_notebook_shows_a_profile_as_its_report(ais_stats):
    pretty = pytest.importorskip("IPython.lib.pretty").pretty
    saved = loader().save(Path("loader.rprof"))
    assert pretty(ais_stats.load(saved)) == run(AIS_STATS, "--read", saved, text=True).stdout


def test_an_option_may_be_a_number(ais_stats):
    saved = loader().save(Path("loader.rprof"))
    expected = run(AIS_STATS, "--top", "1", "--read", saved, text=True).stdout
    assert ais_stats.load(saved).report("--top", 1) == expected


@pytest.mark.parametrize("options", [("-o", "block.html"), ("--format=json",)])
def test_a_block_refuses_outputs_before_it_runs(ais_stats, options):
    with pytest.raises(ValueError, match="save"), ais_stats.profile(*options):
        pytest.fail("the block ran")


def test_the_commands_complaints_are_raised(ais_stats, monkeypatch):
    with pytest.raises(ais_stats.Error, match="absent.rprof.*No such file"):
        ais_stats.load("absent.rprof")
    with pytest.raises(ais_stats.Error, match="--top needs"), ais_stats.profile("--top", "many"):
        pytest.fail("the block ran")
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(ais_stats.Error, match="not in PATH"):
        ais_stats.load("absent.rprof")


def test_rows_are_flat_and_saved_as_asked(ais_stats):
    saved = loader().save(Path("-loader.rprof"))
    profile, nested = ais_stats.load(saved), report("--read", saved.absolute())
    rows = profile.rows("files")
    assert [(row["path"], row["read_bytes"]) for row in rows] == [
        (row["path"], row["read"]["bytes"]) for row in nested["files"]]
    assert len({tuple(row) for row in rows}) == 1
    assert profile.rows("totals")[0]["start_ns"] == START_NS
    with pytest.raises(KeyError, match="no table 'file'; there are .*files"):
        profile.rows("file")
    profile.save("100%.json")
    assert json.loads(Path("100%.json").read_text())["files"] == nested["files"]


def test_pandas_keeps_every_digit_beside_an_unknown(ais_stats):
    pytest.importorskip("pandas")
    size = 2 ** 62 + 1
    saved = loader()
    saved.file("/other", moved=1, time_ns=1)
    profile = ais_stats.load(saved.save(Path("loader.rprof")))
    profile.json["files"][0]["size"], profile.json["files"][1]["size"] = size, None
    column = profile.frame("files")["size"]
    assert (str(column.dtype), int(column[0]), bool(column.isna()[1])) == ("Int64", size, True)
    assert all(len(profile.frame(table)) == len(profile.rows(table)) for table in profile.tables)


def test_pip_installs_the_folder():
    shutil.copytree(MODULE, "source")
    installed = run(PYTHON, "-m", "pip", "install", "--no-build-isolation", "--no-index",
                    "--no-cache-dir", "--target", "site", "./source", text=True)
    assert installed.returncode == 0, installed.stderr
    version = "import ais_stats, importlib.metadata as m; print(m.version('ais-stats'))"
    assert run(PYTHON, "-c", version, env={"PYTHONPATH": "site"}).stdout.split() == run(
        AIS_STATS, "--version").stdout.split()[1:]
    assert Path("site/ais_stats/py.typed").exists()
