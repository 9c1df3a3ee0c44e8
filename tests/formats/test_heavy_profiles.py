"""Small files that ask for much work are reported on in linear time, or refused at once."""
import resource
import zlib

import pytest
from harness import AIS_STATS, run
from saved_profile import MS, Profile, Reference, Signed, pack, text, varint

FORMATS = ["text", "json", "csv", "html", "folded", "pprof", "trace", "prometheus", "rprof"]
NO_FILE = Reference("files", 0)


def confine():
    """Far more than linear work needs, and far less than the rest."""
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


def read(path, *options):
    return run(AIS_STATS, "--read", path, "-o", "/dev/null", *options, preexec_fn=confine,
               text=True)


def add_sample(profile, stack, process=None):
    profile.add("samples", process=process or profile.process, stack=stack, op=0, file=NO_FILE,
                count=1, cpu_ns=MS, io_ns=0)


def chain(profile, name, depth):
    """A recursion, and its innermost frame."""
    frame = profile.stack(name)
    for _ in range(depth - 1):
        frame = profile.add("frames", caller=frame, location=Reference("lines", 1))
    return frame


def many_gaps(profile):
    for number in range(100_000):
        profile.add("gaps", id=f"gap-{number}", message="unseen", count=1)


def deep_paths(profile):
    for number in range(1000):
        profile.file(f"/{number}" + "/a" * 2000)


def many_mounts(profile):
    profile.add("nodes", process=profile.process, node=Signed(0), cpu_ns=1)
    for number in range(20_000):
        profile.add("mounts", path=f"/mnt/{number}", numa_node=Signed(0))


def many_stragglers(profile):
    first, stack = profile.tables["processes"][0], profile.stack("main")
    for team in range(1, 2001):
        process = profile.add("processes", **{**first, "key": team})
        for tid, ms in enumerate([900, 200, 200]):
            profile.add("threads", process=process, slot=tid, tid=Signed(tid), threads=1,
                        cpu_ns=ms * MS + team)
        for line in range(30):
            add_sample(profile, profile.stack("main", f"f{line}") if line else stack, process)


@pytest.mark.parametrize("fill", [many_gaps, deep_paths, many_mounts, many_stragglers])
def test_the_work_follows_the_size(fill, tmp_path):
    profile = Profile()
    fill(profile)
    path = profile.save(tmp_path / "heavy.rprof")
    result = read(path, *(f"--output={tmp_path}/report.{name}" for name in ("json", "html", "csv")))
    assert (result.returncode, result.stderr) == (0, "")


def deep_stacks(profile):
    trunk = chain(profile, "recurse", 4000)
    for number in range(10_000):
        line = profile.add("lines", function=Reference("functions", 1), source="", line=number)
        add_sample(profile, profile.add("frames", caller=trunk, location=line))


def long_lines(profile):
    trunk = chain(profile, "f" * 4000, 200)
    for number in range(1000):
        function = profile.add("functions", name=f"f{number}", module="", kind=0)
        line = profile.add("lines", function=function, source="", line=1)
        add_sample(profile, profile.add("frames", caller=trunk, location=line))


def deep_calls(profile):
    stack = chain(profile, "recurse", 4000)
    for tid in range(2000):
        profile.add("in_flight", process=profile.process, tid=Signed(tid), op=1, stack=stack)


@pytest.mark.parametrize("fill, refusing", [
    (deep_stacks, {"html", "folded", "pprof"}),
    (long_lines, {"folded"}),
    (deep_calls, {"json", "html", "trace"}),
])
def test_only_the_formats_that_spell_the_stacks_out_refuse(fill, refusing, tmp_path):
    profile = Profile()
    fill(profile)
    path = profile.save(tmp_path / "heavy.rprof")
    for name in FORMATS:
        result = read(path, "--format", name)
        assert result.returncode == (name in refusing), name
        assert ("512 MiB and 4 KiB" in result.stderr) == (name in refusing)


def repeated(table, column, rows, block, level=1):
    """A table of one column whose rows are `block` over and over, for a GiB."""
    packer = zlib.compressobj(level, wbits=31)
    start = packer.compress(text(table) + varint(1) + column + varint(rows))
    start += packer.flush(zlib.Z_FULL_FLUSH)
    packed = packer.compress(block) + packer.flush(zlib.Z_FULL_FLUSH)
    return pack(b"")[:16] + start + packed * ((1 << 30) // len(block))


def long_name():
    profile = Profile()
    chain(profile, "f" * (1 << 20), 100)
    return pack(profile.body())


def packed_too_well():
    """Distinct rows, so nothing else is wrong with them."""
    packer = zlib.compressobj(6, wbits=31)
    parts = [pack(b"")[:16], packer.compress(text("gaps") + varint(1) + text("id") + b"t")]
    parts += [packer.compress(varint(30_000))]
    parts += [packer.compress(text(b"%d" % row + b"a" * 8000)) for row in range(30_000)]
    return b"".join([*parts, packer.compress(text("")), packer.flush()])


WORDS = text("a" * 4000) * 256
EXCESSES = {
    "unknown numbers": lambda: repeated("moons", text("n") + b"u", 6 * 10**7, bytes(1 << 20)),
    "unknown texts": lambda: repeated("moons", text("t") + b"t", 10**6, WORDS),
    "repeated texts": lambda: repeated("gaps", text("id") + b"t", 10**6, WORDS),
    "repeated numbers": lambda: repeated("gaps", text("count") + b"u", 10**7, bytes(1 << 20)),
    "a long name": long_name,
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_what_no_run_gives_is_limited(excess, tmp_path):
    (tmp_path / "heavy.rprof").write_bytes(EXCESSES[excess]())
    result = read(tmp_path / "heavy.rprof")
    assert result.returncode == 1 and "limit of 64 MiB" in result.stderr


def test_unpacking_is_limited(tmp_path):
    (tmp_path / "heavy.rprof").write_bytes(packed_too_well())
    result = read(tmp_path / "heavy.rprof")
    assert result.returncode == 1 and "256 times its size" in result.stderr


def test_the_most_repetitive_run_is_within_the_limits(tmp_path):
    """Many processes, each with the longest command line that quoting can make."""
    profile = Profile(name="'\\''" * 4096)
    profile.tables["processes"][0]["executable"] = "/bin/sh"
    for key in range(1, 6000):
        profile.add("processes", **{**profile.tables["processes"][0], "key": key})
    saved = tmp_path / "again.rprof"
    assert read(profile.save(tmp_path / "first.rprof"), "-o", saved).returncode == 0
    assert read(saved).returncode == 0
