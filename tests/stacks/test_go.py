"""Go's functions and lines in stripped programs, from the runtime's own tables."""
import os
import random
import re

import pytest

import harness
from folded import HERE, environment, line_of, stacks, succeed

LINKINGS = {
    "static": [],
    "pie": ["-buildmode=pie"],
    "external": ["-ldflags=-s -w -linkmode=external"],
    "external-pie": ["-buildmode=pie", "-ldflags=-s -w -linkmode=external"],
    "lld": ["-buildmode=pie", "-ldflags=-s -w -linkmode=external -extldflags=-fuse-ld=lld"],
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")

    def build_stripped(release, linking):
        go = (harness.need("go") if release == "system"
              else harness.conda(f"go-nocgo={release}") / "bin/go")
        program = folder / f"crunch-{release}-{linking}"
        cgo = int(linking not in ("static", "pie"))
        if not program.exists():
            succeed(go, "build", "-ldflags=-s -w", *LINKINGS[linking], "-o", program,
                    HERE / "crunch.go", timeout=600, env=environment(CGO_ENABLED=cgo, CC="gcc"))
        assert ".symtab" not in succeed("readelf", "-SW", program)
        return program

    return build_stripped


def described(program):
    """An address in the file, and its frames from the outermost."""
    addresses, *frames = harness.run(program, text=True, check=True).stderr.splitlines()
    address, entry = map(int, addresses.split())
    entry_in_file = re.search(r"Entry point address: +(\S+)", succeed("readelf", "-h", program))[1]
    return address - entry + int(entry_in_file, 16), frames[::-1]


def resolved(program, *addresses):
    return harness.run(harness.built("stacks/resolver"), "file", program, check=True,
                       input="".join(f"{address:x}\n" for address in addresses).encode()).stdout


@pytest.mark.parametrize("release, linking", [
    *(("system", linking) for linking in LINKINGS), ("1.26", "static"), ("1.26", "external-pie")])
def test_frames_are_those_that_the_runtime_gives(build, release, linking):
    program = build(release, linking)
    address, frames = described(program)
    assert [frame.split("\t")[0] for frame in frames] == [
        "main.main", "main.(*mill).outer", "main.inner"]
    assert resolved(program, address).decode().strip() == "\t".join(frames)


def test_a_stripped_program_is_given_its_line(build):
    report = stacks(build("system", "static"))
    if "outside-sampling-refused" in report.ids("gaps"):
        pytest.skip("perf_event_open is not allowed here")
    crunch = report.function("main.crunch")
    assert crunch["self_cpu_ns"] > 100e6
    whole = ("runtime.goexit", "runtime.main", "main.main", "main.crunch")
    assert max((stack for stack in report.weights if "main.crunch" in stack),
               key=report.weights.get) == whole
    assert {(os.path.basename(row["source"]), row["line"]) for row in crunch["lines"]} >= {
        ("crunch.go", line_of("crunch.go", "state = state"))}


@pytest.mark.parametrize("seed", range(8))
def test_damaged_tables_do_no_harm(build, tmp_path, seed):
    program = build("system", "static")
    address, _ = described(program)
    image, chance = bytearray(program.read_bytes()), random.Random(seed)
    offset, size = (int(word, 16) for word in re.search(
        r"\.gopclntab +\S+ +\S+ (\S+) (\S+)", succeed("readelf", "-SW", program)).groups())
    for _ in range(size >> seed + 2):
        image[offset + chance.randrange(8, size)] = chance.choice([0, 0x80, 0xff, seed])
    (tmp_path / "damaged").write_bytes(image)

    addresses = range(0x400000, address + 4096, 257)
    answers = resolved(tmp_path / "damaged", *addresses)
    assert answers.count(b"\n") >= len(addresses) and answers != resolved(program, *addresses)
