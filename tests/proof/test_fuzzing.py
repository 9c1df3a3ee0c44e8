"""libFuzzer, under ASan and UBSan, on all that parses bytes from outside. See scripts/fuzz."""
import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import specimens
from harness import AGENT, BUILD, SOURCE, built, need, run

SECONDS = int(os.environ.get("AIS_FUZZ_SECONDS", 5))
FUZZ_BUILD = BUILD / "fuzz"
FOUND = Path(__file__).with_name("found")
FUZZERS = ["segment", "profile", "lines", "unwind"]
# A profile may take 2 GiB once it is loaded, and a segment 1 GiB; these inputs are far smaller.
LIMITS = ["-timeout=60", "-rss_limit_mb=2048"]


@pytest.fixture(scope="module")
def fuzzers():
    """The folder of the fuzzers, in a build of their own."""
    probe = run(need("clang"), "-fsanitize=fuzzer,address", "-xc", "-", "-o", os.devnull,
                input=b"int LLVMFuzzerTestOneInput(void) { return 0; }")
    if probe.returncode != 0:
        pytest.skip("clang has no libFuzzer")
    launcher = "ccache " if shutil.which("ccache") else ""
    commands = [[need("ninja"), "-C", FUZZ_BUILD, *(f"tests/proof/fuzz-{n}" for n in FUZZERS)]]
    if not (FUZZ_BUILD / "build.ninja").exists():
        commands.insert(0, [
            need("meson"), "setup", FUZZ_BUILD, SOURCE, "-Doptimization=1", "-Db_lundef=false",
            "-Db_sanitize=address,undefined",
            # Tracing comparisons would take half of the time, and the mutators know the formats.
            "-Dc_args=-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp "
            "-fno-sanitize-recover=all",
        ])
    for command in commands:
        result = run(*command, text=True, timeout=1500, stderr=subprocess.STDOUT,
                     env={**os.environ, "CC": f"{launcher}clang", "CXX": "clang++"})
        assert result.returncode == 0, result.stdout
    return FUZZ_BUILD / "tests/proof"


def sections(binary, first, last):
    """From the start of one to the end of the other."""
    listing = run(need("readelf"), "--wide", "--sections", binary, text=True).stdout
    start, end = (re.search(rf"\.{name} +\w+ +\w+ (\w+) (\w+)", listing) for name in (first, last))
    return Path(binary).read_bytes()[int(start[1], 16):int(end[1], 16) + int(end[2], 16)]


def line_table(folder, version):
    source = b"int main(int count, char **words) {\nwhile (*words)\nwords++;\nreturn count; }"
    run(need("clang"), f"-gdwarf-{version}", "-xc", "-", "-o", folder / "program", input=source,
        check=True)
    return sections(folder / "program", "debug_line", "debug_line")


def plain_run(folder):
    """The segment and the profile of a shell that is killed in a read."""
    script = "exec 3<>fifo; cat /etc/passwd >/dev/null; (sleep 0.1; kill -9 $$) & read line <&3"
    os.mkfifo(folder / "fifo")
    run(BUILD / "ais-stats/ais-stats", "--keep", "--dir", folder, "-o", "run.rprof", "sh", "-c",
        script, cwd=folder)
    segments = [specimens.used_part(path.read_bytes()) for path in folder.glob("rprof.[0-9]*")]
    return segments, (folder / "run.rprof").read_bytes()


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    segments, profile = plain_run(tmp_path_factory.mktemp("run"))
    rich_segment, rich_profile, _ = specimens.make()
    binaries = [AGENT, built("proof/specimen"), built("stacks/shapes"), built("stacks/throwing")]
    return {
        "segment": [rich_segment, *segments],
        "profile": [profile, *map(specimens.uncompressed, (profile, rich_profile))],
        "lines": [line_table(tmp_path_factory.mktemp("lines"), version) for version in (2, 4, 5)],
        "unwind": [sections(binary, "eh_frame_hdr", "eh_frame")
                   for binary in binaries if binary.exists()],
    }


def fuzz(fuzzer, *arguments, folder):
    result = run(fuzzer, *LIMITS, *arguments, cwd=folder, timeout=SECONDS + 900, text=True,
                 errors="replace", env={**os.environ, "UBSAN_OPTIONS": "print_stacktrace=1"})
    assert result.returncode == 0, result.stderr[-6000:]
    return result.stderr


@pytest.mark.parametrize("name", FUZZERS)
def test_fuzzing_finds_nothing(name, fuzzers, seeds, segments):
    corpus = segments / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(seeds[name]):
        (corpus / f"seed-{number}").write_bytes(seed)
    log = fuzz(fuzzers / f"fuzz-{name}", f"-max_total_time={SECONDS}", "-len_control=0",
               f"-max_len={2 * max(map(len, seeds[name]))}",
               f"-artifact_prefix={FUZZ_BUILD}/{name}-", corpus, folder=segments)
    print(name, re.search(r"Done .*", log)[0])
    # Seeds that were refused at the door would cover a few dozen edges.
    least = {"lines": 60, "unwind": 100}.get(name, 3000)
    assert int(re.search(r"INITED cov: (\d+)", log)[1]) > least


@pytest.mark.parametrize("found", sorted(path.stem for path in FOUND.glob("*.gz")))
def test_what_was_found_stays_fixed(found, fuzzers, tmp_path):
    """Each is named after its fuzzer, and then its fault."""
    (tmp_path / "input").write_bytes(gzip.decompress((FOUND / f"{found}.gz").read_bytes()))
    assert "Executed input" in fuzz(fuzzers / f"fuzz-{found.split('-')[0]}", "input",
                                    folder=tmp_path)
