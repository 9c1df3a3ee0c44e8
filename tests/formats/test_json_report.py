import base64

import pytest
from exports import as_json, export
from saved_profile import AWKWARD_NAMES, MS, Profile, Signed, add_extras, awkward, loader

CONTRACT = {
    "processes": "host pid ppid command state exit_code signal read write",
    "files": "path kind read write",
    "functions": "name module self_cpu_ns total_cpu_ns total_io_ns",
    "in_flight": "pid tid op path elapsed_ns",
    "gpus": "name kernels",
    "gaps": "id message",
}


def test_the_stable_keys_are_there(tmp_path):
    report = as_json(awkward(b"plain"), tmp_path)
    assert report["schema"] == 1
    assert {"read", "write", "cpu_ns", "elapsed_ns"} <= report["totals"].keys()
    for name, keys in CONTRACT.items():
        assert set(keys.split()) <= report[name][0].keys(), name
    kernel = report["gpus"][0]["kernels"][0]
    assert [kernel[key] for key in ("name", "dispatches", "time_ns", "samples")] == [
        "plain", 7, 70 * MS, 3
    ]
    assert [frame["function"] for frame in report["in_flight"][0]["stack"]] == ["plain"]


def test_what_did_not_happen_is_an_empty_list(tmp_path):
    report = as_json(Profile(), tmp_path)
    for name in "files", "functions", "in_flight", "gpus", "findings", "gaps", "imbalance":
        assert report[name] == []


def test_the_numbers_are_those_that_went_in(tmp_path):
    report = as_json(add_extras(loader()), tmp_path)
    read = {"ops": 10, "bytes": 10 << 20, "errors": 0, "time_ns": 300 * MS}
    assert report["totals"]["read"] == report["files"][0]["read"] == read
    assert (report["totals"]["elapsed_ns"], report["totals"]["cpu_ns"]) == (1000 * MS, 900 * MS)
    times = {
        row["name"]: [row[key] // MS for key in ("self_cpu_ns", "total_cpu_ns", "total_io_ns")]
        for row in report["functions"]
    }
    assert times == {"decode": [600, 600, 0], "load": [100, 100, 300], "main": [100, 800, 300]}
    assert (report["functions"][0]["source"], report["functions"][0]["line"]) == ("/src/app.c", 20)
    latency = report["distributions"][0]["latency_ns"]
    assert (latency["p50"], latency["p99"]) == (1 << 12, 1 << 20)
    assert latency["buckets"] == [[1 << 12, 9], [1 << 20, 1]]
    assert report["threads"][0]["distributions"][0]["latency_ns"] == latency
    assert (report["counters"][0]["value"], report["gauges"][0]["value"]) == (123456, -1)


def test_unknown_is_null_and_a_guess_is_marked(tmp_path):
    report = as_json(Profile(outside=1), tmp_path)
    nothing = dict.fromkeys(["ops", "bytes", "errors", "time_ns"])
    assert report["totals"]["read"] == report["processes"][0]["read"] == nothing
    assert report["processes"][0]["signal"] is None
    assert report["totals"]["usage"]["major_faults"] is None

    profile = Profile()
    profile.file("/guessed", flags=8)
    profile.file("/known")
    guessed, known = as_json(profile, tmp_path)["files"]
    assert guessed["estimated"] is True and "estimated" not in known


def test_a_file_has_its_errors_and_interfaces(tmp_path):
    profile = Profile()
    file = profile.file("/nfs/a")
    profile.add("failures", file=file, op=3, error=Signed(116), count=2)
    profile.add("interfaces", file=file, interface=3, **{"read.bytes": 5})
    row = as_json(profile, tmp_path)["files"][0]
    [failure] = row["failures"]
    assert (failure["op"], failure["error"], failure["count"]) == ("open", "ESTALE", 2)
    assert [(it["interface"], it["read"]["bytes"]) for it in row["interfaces"]] == [("io_uring", 5)]


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_every_byte_of_a_path_can_be_had_back(tmp_path, name):
    row = as_json(awkward(name), tmp_path)["files"][0]
    if b"\xff" in name:
        assert base64.b64decode(row["path_base64"], validate=True) == b"/data/" + name
        assert row["path"].startswith("/data/not \ufffd")
    else:
        assert row["path"].encode() == b"/data/" + name and "path_base64" not in row


def dataset():
    profile = Profile()
    profile.file("/data/a.jpg", ops=1, moved=300, time_ns=20)
    profile.file("/data/b.txt", ops=30, moved=1, time_ns=10, errors=1)
    profile.file("/data/deep/c.jpg", ops=2, moved=20, time_ns=40)
    profile.file("/etc/d", ops=3, moved=4000, time_ns=5)
    return profile


@pytest.mark.parametrize(
    "options, names",
    [
        ("", "c.jpg a.jpg b.txt d"),
        ("--top 1", "c.jpg a.jpg b.txt d"),
        ("--sort bytes", "d a.jpg c.jpg b.txt"),
        ("--sort ops", "b.txt d c.jpg a.jpg"),
        ("--sort errors", "b.txt c.jpg a.jpg d"),
        ("--sort name", "a.jpg b.txt c.jpg d"),
        ("--include *.jpg", "c.jpg a.jpg"),
        ("--include /data", "c.jpg a.jpg b.txt"),
        ("--include /data/ --exclude /data/deep", "a.jpg b.txt"),
        ("--include d --include b.*", "b.txt d"),
        ("--exclude /dat", "c.jpg a.jpg b.txt d"),
    ],
)
def test_options_shape_the_files_and_not_the_totals(tmp_path, options, names):
    report = as_json(dataset(), tmp_path, *options.split())
    assert [row["path"].rpartition("/")[2] for row in report["files"]] == names.split()
    assert report["totals"]["read"]["bytes"] == 4321


def test_grouping_folds_the_files_that_pass_the_filter(tmp_path):
    def groups(*options):
        report = as_json(dataset(), tmp_path, "--group-by", "dir", *options)
        assert report["totals"]["read"]["bytes"] == 4321
        return {row["path"]: (row["files"], row["read"]["bytes"]) for row in report["files"]}

    assert groups() == {"/data/": (2, 301), "/data/deep/": (1, 20), "/etc/": (1, 4000)}
    assert groups("--include", "*.jpg") == {"/data/": (1, 300), "/data/deep/": (1, 20)}


@pytest.mark.parametrize("form", ["text", "json", "csv", "html", "folded", "trace", "prometheus"])
def test_no_name_reaches_a_terminal_as_anything_but_text(tmp_path, form):
    written = export(awkward(b" ".join(AWKWARD_NAMES)), tmp_path, form).decode()
    assert "two words" in written
    assert not [c for c in written if c != "\n" and (c < " " or "\x7f" <= c < "\xa0")]
