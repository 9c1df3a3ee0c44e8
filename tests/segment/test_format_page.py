"""docs/segment.md against the headers, and a reader written from it against libstats."""
import json
import re
import subprocess

from harness import PYTHON, SOURCE, preloaded, report, run, wait_until

SIZES = {"char": 1, "u8": 1, "u16": 2, "u32": 4, "i32": 4, "ref": 4, "u64": 8}
SECTION = re.compile(r"^### `(rprof_\w+)`, (\d+) bytes\n(.*?)(?=^#|\Z)", re.M | re.S)
FIELD = re.compile(r"^\| (\d+) \| `(\w+)(?:\[(\d+)\])?` \| `(\w+)` \|", re.M)


def test_every_offset_table_matches_the_headers():
    sections = SECTION.findall((SOURCE / "docs/segment.md").read_text())
    headers = [SOURCE / f"include_internal/rprof/{name}.h" for name in
               ("segment", "io", "process", "metrics")]
    source = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"^struct (rprof_\w+) {", source, re.M))
    assert {name for name, _, _ in sections} == declared

    lines = [f'#include "{header}"' for header in headers]
    for name, size, body in sections:
        lines.append(f'_Static_assert(sizeof(struct {name}) == {size}, "{name}");')
        fields = FIELD.findall(body)
        assert fields, name
        for offset, kind, count, field in fields:
            width = SIZES.get(kind) or f"sizeof(struct {kind})"
            lines.append(
                f"_Static_assert(offsetof(struct {name}, {field}) == {offset} && "
                f'sizeof(((struct {name} *)0)->{field}) == {width} * {count or 1}, "{field}");')
    result = run("cc", "-fsyntax-only", "-I", SOURCE / "include_internal", "-xc", "-",
                 input="\n".join(lines), text=True)
    assert result.returncode == 0, result.stderr


WORKER = """
import os, sys, threading
def work(name):
    with open(name, "wb", buffering=0) as file:
        for size in range(1, 301):
            file.write(bytes(size))
    with open(name, "rb", buffering=0) as file:
        while file.read(1000):
            pass
threads = [threading.Thread(target=work, args=(f"{sys.argv[1]}/{n}",)) for n in range(40)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
os.path.exists(f"{sys.argv[1]}/missing")
os.write(1, b"ready\\n")
os.read(0, 1)
"""


def test_the_example_reader_agrees_with_libstats_on_a_live_process(start, segments, tmp_path):
    process = start(PYTHON, "-c", WORKER, tmp_path, env=preloaded(), stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE)
    process.stdout.readline()
    wait_until(lambda: report("-p", process.pid, "-i")["in_flight"])
    expected = report("-p", process.pid, "-i")
    example = run(PYTHON, SOURCE / "examples/read_segment.py", segments / f"rprof.{process.pid}")
    files = json.loads(example.stdout)

    assert files[f"{tmp_path}/7"]["write"]["bytes"] == sum(range(1, 301))
    assert files[f"{tmp_path}/missing"]["stat"]["errors"] == 1
    nothing = {"ops": 0, "bytes": 0, "errors": 0, "time_ns": 0}
    for row in expected["files"]:
        for op in "read", "write":
            ours = files.get(row["path"], {}).get(op, nothing)
            assert ours == {key: row[op][key] for key in nothing}, (row["path"], op)
    assert set(files) <= {row["path"] for row in expected["files"]}
