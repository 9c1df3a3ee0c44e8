"""Native stacks: complete, in order, and harmless to the program."""
from struct import pack_into, unpack_from

import pytest

import harness
from folded import environment, stacks, succeed
from sampled import cpu_samples, statistical

SHAPES = harness.built("stacks/shapes")
PYTHON_WORK = """
import decimal, hashlib, json, lzma, re, ssl, time
while time.process_time() < 1.5:
    text = json.dumps([{"n": i, "x": str(decimal.Decimal(i).sqrt())} for i in range(500)])
    re.findall(r"\\d+", text), json.loads(text), lzma.compress(text.encode(), preset=0)
    hashlib.sha512(text.encode() * 9).digest(), hashlib.pbkdf2_hmac("sha1", b"a", b"b", 2000)
"""
SQL_WORK = """
create table t as with recursive c(x) as (select 1 union all select x + 1 from c where x < 400000)
select x, hex(randomblob(16)) y from c;
create index i on t(y);
select count(distinct substr(y, 1, 5)), sum(x * 1.5) from t;
"""


@pytest.mark.parametrize("program", ["python3", "sqlite3", "c++"])
def test_real_programs_have_complete_stacks(program):
    if program == "python3":
        report = stacks(harness.PYTHON, "-c", PYTHON_WORK, env=environment(AIS_STATS_PYTHON=0))
        assert report.share("_PyEval_EvalFrameDefault") > 0.9
    elif program == "sqlite3":
        report = stacks(harness.need("sqlite3"), ":memory:", SQL_WORK)
        assert report.share("sqlite3_step", "sqlite3VdbeExec") > 0.9
    else:
        report = stacks(harness.built("stacks/throwing"), 600)
        assert report.share("throw_for", "shop::Ledger<int>::settle") > 0.8
    # For a moment, the unwinder's frame has the handler's registers but not yet its stack.
    in_landing = sum(report.share("[incomplete]", name)
                     for name in ("_Unwind_RaiseException", "_Unwind_Resume"))
    assert report.share("[incomplete]") - in_landing < 0.01
    assert in_landing < 0.04
    # A walk that strayed could still claim to have ended.
    assert report.share("__libc_start_main") + report.share("throw_for") > 0.97


@pytest.mark.parametrize("shape, names", [
    ("deep", ["main", *["recurse"] * 100, "leaf"]),
    ("too_deep", ["[truncated]", *["recurse"] * 120, "leaf"]),
    ("in_handler", ["main", "in_handler", "raise", "handler", "leaf"]),
    ("coroutines", ["coroutine"]),
    ("tiny_thread", ["in_thread", "leaf"]),
    ("in_vdso", ["main", "in_vdso", "clock_gettime"]),
    ("in_assembly", ["main", "in_assembly", "scratch_frame"]),
    ("compiled", ["main", "compiled", "[unnamed JIT code]", "leaf"]),
    ("forked", ["main", "forked"]),
])
def test_unusual_stacks(shape, names):
    report = stacks(SHAPES, shape)
    assert report.share(*names) > 0.85
    assert report.share("[incomplete]") < 0.05
    assert not [row for row in report["functions"] if "libais-agent" in row["module"]]
    if shape == "in_vdso":
        assert sum(row["self_cpu_ns"] for row in report["functions"] if row["module"] == "[vdso]")


def test_a_failed_walk_is_marked_and_counted():
    report = stacks(SHAPES, "no_tables")
    assert report.share("[incomplete]", "without_tables", "leaf") > 0.9
    assert "incomplete-stacks" in report.ids("gaps")


def test_walks_need_no_process_vm_readv():
    refusing = [harness.need("strace"), "-fo/dev/null", "--trace=process_vm_readv", "--seccomp-bpf",
                "--inject=process_vm_readv:error=EPERM"]
    if harness.run(*refusing, "true").returncode != 0:
        pytest.skip("strace cannot trace here")
    assert stacks(*refusing, SHAPES, "deep").share("main", "recurse", "leaf") > 0.5


def test_exceptions_and_unloading_while_sampled():
    libraries = [harness.built(f"stacks/{name}.so") for name in ("alpha-sha1", "gamma-none")]
    report = stacks(harness.built("stacks/throwing"), 500, *libraries)
    assert report.result.stdout == b"0 uncaught\n"
    for row in report["functions"]:
        if row["name"].endswith("_spin"):
            assert f"/{row['name'][:5]}-" in row["module"]
    assert report.share("load_for", "alpha_spin") > 0.05
    assert report.share("load_for", "gamma_spin") > 0.05
    assert report.share("[incomplete]") < 0.05


@statistical
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_new_library_at_an_old_address(build_id):
    alpha, gamma = f"./alpha-{build_id}.so", f"./gamma-{build_id}.so"
    report = stacks(harness.built("stacks/plugins"), "dlopen", 150, alpha, gamma, alpha,
                    cwd=harness.built("stacks"))
    assert len(set(report.result.stdout.split())) == 1, "the libraries must share an address"
    for name, runs in ("alpha", 2), ("gamma", 1):
        row = report.function(f"{name}_spin")
        assert row["module"] == str(harness.built(f"stacks/{name}-{build_id}.so"))
        assert row["total_cpu_ns"] == cpu_samples(report).about(runs * 150e6, edges=2 * runs)


def test_a_library_whose_program_headers_were_moved(tmp_path):
    """To the end of the file, as BOLT and patchelf do."""
    image = bytearray(harness.built("stacks/alpha-sha1.so").read_bytes())
    (offset,), (size, count) = unpack_from("Q", image, 32), unpack_from("HH", image, 54)
    image += bytes(-len(image) % 8)
    pack_into("Q", image, 32, len(image))
    (tmp_path / "moved.so").write_bytes(image + image[offset:offset + size * count])
    report = stacks(harness.built("stacks/plugins"), "dlopen", 200, tmp_path / "moved.so")
    assert report.share("main", "run", "alpha_spin") > 0.8


def test_a_library_in_another_namespace():
    version = succeed("getconf", "GNU_LIBC_VERSION").split()[1]
    if [int(part) for part in version.split(".")] < [2, 35]:
        pytest.skip("before glibc 2.35, the loader does not list its other namespaces")
    plugins = harness.built("stacks/plugins")
    report = stacks(plugins, "dlmopen", 300, harness.built("stacks/alpha-sha1.so"))
    assert report.share("main", "run", "alpha_spin") > 0.8
