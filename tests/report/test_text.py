"""The text report, read as a user would."""
import os
import re

from harness import AIS_STATS, PYTHON, built, run
from saved_profile import MS, loader


def text_of(*arguments, **options):
    result = run(AIS_STATS, *arguments, **options)
    return result.stdout.decode()


def test_one_screen_has_the_status_the_rates_the_file_and_the_line(tmp_path):
    (tmp_path / "data").write_bytes(bytes(16 << 20))
    text = text_of(built("report/habits"), "small_reads", "bad", tmp_path)

    assert len(text.splitlines()) <= 50
    assert re.search(r"^Exited 0 after .* CPU .* Peak memory [\d.]+ MiB", text, re.M)
    assert re.search(r"read files +32,768 +2\.00 MiB .* [KM]iB/s +64 B", text)
    assert re.search(rf"2\.00 MiB +32,768 .* {tmp_path}/data$", text, re.M)
    assert re.search(r"small_reads \(habits\.c:\d+\)", text)
    assert re.search(r"^  Mounts: .* in /.*\(\w+", text, re.M)


def test_a_signal_is_named():
    assert "Killed by SIGKILL after" in text_of("sh", "-c", "kill -9 $$")


def test_names_cannot_steer_the_terminal(tmp_path):
    name = os.fsencode(tmp_path) + b"/a\nb\x1b[2J\xff\xc2\x9b\xe2\x80\xae\xe6\x97\xa5"
    with open(name, "wb") as file:
        file.write(b"x" * 100)
    text = text_of("--color", "never", "cat", os.fsdecode(name))

    assert f"{tmp_path}/a\\nb\\x1b[2J\\xff\\u009b\\u202e日\n" in text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)


def test_a_crowd_of_files_is_one_row_until_top_is_given(tmp_path):
    for number in range(300):
        (tmp_path / f"class{number % 10}").mkdir(exist_ok=True)
        (tmp_path / f"class{number % 10}/{number}").write_bytes(bytes(1024))
    reader = "import sys; [open(path, 'rb').read() for path in sys.argv[1:]]"
    command = [PYTHON, "-c", reader, *tmp_path.glob("*/*")]

    assert re.search(rf"KiB .* {tmp_path}/ \((29\d|300) paths\)", text_of(*command))
    unfolded = text_of("--top", 1000, *command)
    assert len(re.findall(rf" {tmp_path}/class\d/\d+$", unfolded, re.M)) >= 300


def test_a_busy_tree_still_fits_one_screen(tmp_path):
    script = "for i in $(seq 12); do seq 40000 | sort -R | gzip > $i.gz; done"
    text = text_of("sh", "-c", script, cwd=tmp_path)

    assert "\nProcesses (" in text and "\nFunctions (" in text and "[unknown]" not in text
    assert re.search(r"By program: .*% sort \(12 processes\)", text)
    assert len(text.splitlines()) <= 50


def test_a_run_with_everything_fits_one_screen_and_names_every_gap(tmp_path):
    ranks = [loader(pid=100 + rank, rank=rank) for rank in range(12)]
    for number, profile in enumerate(ranks):
        profile.file(f"/data{number}/records", ops=5000, moved=5000, time_ns=900 * MS)
        profile.sample("main", f"step{number}", cpu_ms=500)
        profile.add("gaps", id=f"gap-{number % 3}", message=f"Number {number}.", count=1)
    paths = [profile.save(tmp_path / f"{rank}.rprof") for rank, profile in enumerate(ranks)]
    text = text_of("--read", *paths)

    assert len(text.splitlines()) <= 50
    assert all(word in text for word in ("small-io", "gap-0", "gap-1", "gap-2", "mapped-file"))
