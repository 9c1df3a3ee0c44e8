"""hipFile and cuFile, through stand-ins, against the program's own results."""
import errno
import os
from pathlib import Path

import harness
import pytest
from rig import gpu_gaps, module
from sampled import io_samples, statistical

KIB, MIB = 1 << 10, 1 << 20


@pytest.fixture(params=["hipFile", "cuFile"])
def library(request):
    return request.param


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "shard"
    path.write_bytes(bytes(8 * MIB))
    try:
        os.close(os.open(path, os.O_RDONLY | os.O_DIRECT))
    except OSError:
        pytest.skip(f"the file system of {tmp_path} has no O_DIRECT")
    return path


def routes_of(report):
    return {(route["path"], route["op"]): route for route in report["gpu_routes"]}


def counts(row):
    return row["ops"], row["bytes"], row["errors"], row["unaligned"]


def fallback_finding(report):
    (finding,) = [row for row in report["findings"] if row["id"] == "gpu-direct-fallback"]
    return finding


def test_paths_directions_and_sizes(old_rig, library, data):
    report = old_rig.report(
        "init", "gpu 1", f"library {library}", f"open {data} direct",
        f"direct read {MIB} 6", f"direct read {4 * KIB} 9", f"direct write {64 * KIB} 3",
        "direct read 1000 4", "direct write 5000 2",
    )
    routes = routes_of(report)
    assert {key: counts(route) for key, route in routes.items()} == {
        ("fastpath", "read"): (15, 6 * MIB + 36 * KIB, 0, 0),
        ("fastpath", "write"): (3, 192 * KIB, 0, 0),
        ("fallback", "read"): (4, 4000, 0, 4),
        ("fallback", "write"): (2, 10000, 0, 2),
    }
    fast = routes["fastpath", "read"]
    assert {size["min_bytes"]: size["ops"] for size in fast["sizes"]} == {4 * KIB: 9, MIB: 6}
    assert [(row["path"], row["ops"]) for row in fast["files"]] == [(str(data), 15)]
    assert fast["latency_ns"]["count"] == 15 and 0 < fast["busy_ns"] == fast["time_ns"]

    (gpu,) = [gpu for gpu in report["gpus"] if gpu["id"] == fast["gpu"]]
    assert gpu["pci_address"] == (old_rig.address(1) if library == "hipFile" else "0000:41:00.0")
    assert library == "hipFile" or (gpu["name"], gpu["dispatches"]) == ("Stand-in 1", None)
    assert report["gpu_libraries"] == [
        {"name": library, "handles": 1, "buffers": 1, "buffer_bytes": 4 * MIB,
         "fastpath_rejections": 6}
    ]

    # The pread and pwrite beneath a fallback are not counted again.
    file = report.file(data)
    assert (file["read"]["ops"], file["read"]["bytes"]) == (19, 6 * MIB + 36 * KIB + 4000)
    assert (file["write"]["ops"], file["write"]["bytes"]) == (5, 192 * KIB + 10000)


def test_failures_and_short_reads_reach_the_program_unchanged(old_rig, library, data):
    lines = (
        "init", f"library {library}", f"open {data} read_only", f"direct write {8 * KIB} 2",
        f"direct read {4 * KIB} 1 -4096", f"direct read {MIB} 1 {8 * MIB - 100}",
    )
    report = old_rig.report(*lines)
    for answers in (report.answers, old_rig.bare(*lines)):
        results = [(answer["bytes"], answer["errors"], answer["errno"]) for answer in answers[3:]]
        assert results == [(0, 2, errno.EBADF), (0, 1, 0), (100, 0, 0)]
    routes = routes_of(report)
    assert counts(routes["fallback", "write"]) == (2, 0, 2, 0)
    assert counts(routes["unknown", "read"]) == (1, 0, 1, 0)
    assert [size["min_bytes"] for size in routes["fallback", "write"]["sizes"]] == [8 * KIB]
    assert [size["min_bytes"] for size in routes["fallback", "read"]["sizes"]] == [0]


@pytest.mark.parametrize("way", ["batch reaped", "stream plain"])
@pytest.mark.parametrize("mode", ["direct", "buffered"])
def test_batches_and_streams_count_once_on_an_unknown_path(old_rig, library, data, way, mode):
    report = old_rig.report(
        "init", f"library {library}", f"open {data} {mode}",
        f"{way} read {64 * KIB} 40", f"{way} write {8 * KIB} 5", f"{way} read 4096 2 -4096",
    )
    assert [answer["bytes"] for answer in report.answers[3:]] == [2560 * KIB, 40 * KIB, 4096]
    assert {key: counts(route) for key, route in routes_of(report).items()} == {
        ("unknown", "read"): (42, 2564 * KIB, 1, 0),
        ("unknown", "write"): (5, 40 * KIB, 0, 0),
    }
    file = report.file(data)
    assert (file["read"]["bytes"], file["write"]["bytes"]) == (2564 * KIB, 40 * KIB)
    assert not gpu_gaps(report)


def test_a_batch_counts_after_the_first_thread_has_ended(old_rig, data):
    report = old_rig.report("init", "library hipFile", f"open {data} direct", "hand_over",
                            "batch reaped read 4096 4")
    assert counts(routes_of(report)["unknown", "read"]) == (4, 4 * 4096, 0, 0)


@pytest.mark.parametrize(
    "way, gap, count",
    [
        ("batch unreaped", "gpu-direct-unfinished", 4),
        ("batch one_cookie", "gpu-direct-cookie", 1),
        ("stream captured", "gpu-direct-stream", 4),
    ],
)
def test_what_cannot_be_followed_is_a_gap(old_rig, data, way, gap, count):
    report = old_rig.report("init", "library hipFile", f"open {data} direct", f"{way} read 4096 4")
    assert {name: row["count"] for name, row in gpu_gaps(report).items()} == {gap: count}


def on_fast_file_system(path):
    kind = harness.run("stat", "-f", "-c", "%t", path, text=True).stdout.strip()
    return kind in ("ef53", "58465342")


@pytest.mark.parametrize(
    "buffer, mode, size, variables, cause, words",
    [
        ("", "direct", MIB + 1, {}, "alignment", "misaligned"),
        ("", "buffered", MIB, {}, "no-o-direct", "O_DIRECT"),
        ("host", "direct", MIB, {"STAND_IN_NO_FAST_PATH": 1}, "host-memory", "host memory"),
        ("", "direct", MIB, {"PRETEND_NO_PEER_TO_PEER": 1}, "driver", "driver refused"),
        ("", "direct", MIB, {"STAND_IN_NO_FAST_PATH": 1}, "unknown", "no reason"),
    ],
)
def test_a_fallback_is_a_finding_with_its_cause(
    old_rig, data, buffer, mode, size, variables, cause, words
):
    if cause != "driver" and not on_fast_file_system(data):
        pytest.skip("the temporary folder is on neither ext4 nor xfs")
    lines = ("init", f"library hipFile {buffer}", f"open {data} {mode}", f"direct read {size} 4")
    report = old_rig.report(*lines, **variables)
    assert [row["cause"] for row in routes_of(report)["fallback", "read"]["files"]] == [cause]
    assert report["gpu_libraries"][0]["fastpath_rejections"] == (0 if cause == "driver" else 4)
    finding = fallback_finding(report)
    assert words in finding["message"] and finding["path"] == str(data)


def test_a_file_system_with_no_fast_path_is_blamed(old_rig, segments):
    if on_fast_file_system(segments):
        pytest.skip("/dev/shm is not writable")
    data = segments / "shard"
    data.write_bytes(bytes(MIB))
    lines = ("init", "library hipFile", f"open {data} buffered", f"direct read {MIB} 1")
    report = old_rig.report(*lines)
    assert "file system" in fallback_finding(report)["message"]


@pytest.mark.parametrize("mode", ["ordered", "writeback", "journal"])
def test_an_ext4_that_is_not_ordered_is_blamed_before_the_requests(old_rig, data, mode):
    device = data.stat().st_dev
    name = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}").resolve().name
    options, pretended = Path("/proc/fs/ext4", name, "options"), data.with_name("options")
    if not options.exists():
        pytest.skip("the temporary folder is not on ext4")
    unshare = [harness.need("unshare"), "--map-root-user", "--mount"]
    if harness.run(*unshare, "true").returncode:
        pytest.skip("this kernel allows no user namespaces")
    pretended.write_text(f"rw\ndata={mode}\nstripe=0\n")
    lines = ("init", "library hipFile", f"open {data} direct", f"direct read {MIB + 1} 2")
    report = harness.report(*unshare, "sh", "-c",
                            f'mount --bind {pretended} {options} && exec "$@"', "sh",
                            *old_rig.measured(), input="\n".join(lines), text=True)
    assert ("4 KiB" if mode == "ordered" else "Mount it") in fallback_finding(report)["remedy"]


@statistical
def test_the_fast_path_has_call_stacks_and_no_finding(old_rig, data):
    lines = ("init", "library hipFile", f"open {data} direct", *[f"direct read {4 * MIB} 2"] * 30)
    report = old_rig.report(*lines)
    assert "gpu-direct-fallback" not in report.ids("findings")
    time_ns = routes_of(report)["fastpath", "read"]["time_ns"]
    sampled = report.function("load_shards")["total_io_ns"]
    assert sampled == io_samples(report, data).about(time_ns, edges=2)


def test_children_that_load_the_library_privately_add_up(data):
    script = f"""if True:
        import ctypes, os
        library = ctypes.CDLL('{module("cufile")}')
        def read():
            handle = ctypes.c_void_p()
            file = (ctypes.c_int64 * 3)(1, os.open('{data}', os.O_RDONLY))
            library.cuFileHandleRegister(ctypes.byref(handle), file)
            sizes = map(ctypes.c_int64, (8192, 0, 0))
            assert library.cuFileRead(handle, ctypes.create_string_buffer(8192), *sizes) == 8192
        read()
        for _ in range(2):
            if os.fork() == 0:
                read()
                os._exit(0)
            assert os.wait()[1] == 0
    """
    report = harness.report(harness.PYTHON, "-c", script)
    assert routes_of(report)["fallback", "read"]["bytes"] == 3 * 8192
    assert report.file(data)["read"]["bytes"] == 3 * 8192
    assert report["gpu_libraries"][0]["handles"] == 3


def test_the_text_report(old_rig, data):
    reads = (f"direct read {MIB} 3", "direct read 999 2")
    text = old_rig.text("init", "library hipFile", f"open {data} direct", *reads)
    rows = [line.split() for line in text.splitlines()]
    assert any(row[:3] == ["3.00", "MiB", "3"] and "fastpath," in row for row in rows)
    assert any(row[-2:] == ["alignment", str(data)] for row in rows)
    assert "file handles registered 1, buffers 1 (4.00 MiB), fast path rejections 2" in text
