"""Each file's bytes are those that strace adds up."""
import collections
import os
import random
import shutil

import pytest

from harness import PYTHON, built, need, report, run
from traced import reported, traced, under

SQL = """create table t(a, b); create index i on t(b);
with recursive n(x) as (select 1 union all select x + 1 from n where x < 20000)
insert into t select x, printf('%050d', x * 7919 % 20000) from n;
update t set b = b || 'x' where a % 9 = 0; select count(*) from t;"""
SCRIPT = """import json, pickle, shutil
numbers = [int(line) for line in open('numbers')]
json.dump(numbers, open('json', 'w'))
pickle.dump(numbers, open('pickle', 'wb'))
shutil.copyfile('numbers', 'copy')
print(len(numbers))"""
JAVASCRIPT = """const fs = require('fs');
fs.writeFileSync('sync', fs.readFileSync('numbers'));
fs.createReadStream('numbers').pipe(fs.createWriteStream('piped'));
fs.promises.readFile('tree/7').then(bytes => fs.promises.writeFile('promised', bytes));
fs.copyFileSync('numbers', 'copy');
console.log('done');"""

COMMANDS = {
    "sort": ["sort", "-n", "numbers", "-o", "sorted"],
    "sort-stdin": ["sort"],
    "sed": ["sed", "s/1/one/", "numbers"],
    "cp": ["cp", "-r", "--reflink=never", "tree", "numbers", "target"],
    "cp-offloaded": ["cp", "numbers", "copy"],
    "tar": ["tar", "cf", "archive.tar", "tree", "numbers"],
    "gzip": ["gzip", "-k", "numbers"],
    "sha256sum": ["sha256sum", "numbers", "tree/3"],
    "sqlite3": ["sqlite3", "database", SQL],
    "python3": [PYTHON, "-B", "-c", SCRIPT],
    "node": ["node", "-e", JAVASCRIPT],
    "shell": ["sh", "-c", "cat numbers | tee copy | gzip >packed; gzip -d <packed | wc -l"],
    "c++": [built("io/streams"), "numbers", "doubled"],
    **{name: [built(f"io/{name}")] for name in (
        "spellings", "spellings-large", "spellings-fortified", "spellings-fortified-large")},
}


def in_fresh_folder(folder, measure, command):
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "tree").mkdir(parents=True)
    (folder / "target").mkdir()
    chance = random.Random(1)
    (folder / "numbers").write_text("".join(f"{chance.getrandbits(30)}\n" for _ in range(50000)))
    for i in range(20):
        (folder / f"tree/{i}").write_bytes(chance.randbytes(i * 3001))
    with open(folder / "numbers") as stdin, open(folder / "stdout", "w") as stdout:
        return measure(*command, cwd=folder, stdin=stdin, stdout=stdout)


def is_read_by_loader(path):
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def elsewhere(folder, moved):
    """The system's files, by their real paths, as strace names them."""
    real = collections.Counter()
    for (path, direction), count in moved.items():
        if (not path.startswith((str(folder), "/proc/", "/sys/", "/dev/")) and os.path.isfile(path)
                and not is_read_by_loader(path)):
            real[os.path.realpath(path), direction] += count
    return real


@pytest.mark.parametrize("name", COMMANDS)
def test_bytes_equal_strace(name, tmp_path, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("UV_USE_IO_URING", "0")  # which strace cannot see into
    command = [need(str(COMMANDS[name][0])), *COMMANDS[name][1:]]
    folder = tmp_path / "work"
    expected = in_fresh_folder(folder, traced, command)
    profile = in_fresh_folder(folder, report, command)
    if "cloned-file" in profile.ids("gaps"):
        pytest.skip("this file system clones files")

    assert under(folder, expected)
    assert under(folder, reported(profile)) == under(folder, expected)
    assert elsewhere(folder, reported(profile)) == elsewhere(folder, expected)
    for direction in ("read", "write"):
        assert profile["totals"][direction]["bytes"] == sum(
            row[direction]["bytes"] for row in profile["files"] if row["kind"] == "file")


def test_fortified_builds_call_the_checking_functions():
    for name, wanted in ("spellings-fortified", "__pread_chk __open_2 __openat_2"), (
            "spellings-fortified-large", "__pread64_chk __open64_2 __openat64_2"):
        imports = run(need("nm"), "-Du", built(f"io/{name}"), text=True).stdout
        assert all(symbol in imports for symbol in ["__read_chk", "__dprintf_chk", *wanted.split()])
