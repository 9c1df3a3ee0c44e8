"""Names and lines: right, or honestly absent."""
import contextlib
import http.server
import os
import random
import re
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

import harness
from folded import HERE, compile_c, environment, stacks, succeed

RESOLVER = harness.built("stacks/resolver")
NOBODY = 65534


def functions_of(binary):
    """By name: the start and size of each function, as nm has them."""
    rows = [line.split() for line in succeed(harness.need("nm"), "-S", binary).splitlines()]
    return {row[3]: (int(row[0], 16), int(row[1], 16))
            for row in rows if len(row) == 4 and row[2] in "tTW"}


def resolve(binary, addresses, mode="file", **options):
    """For each address, a (name, source, line) for each frame, outermost first."""
    wanted = "".join(f"{at:x}\n" for at in addresses)
    text = succeed(RESOLVER, mode, binary, input=wanted, **options)
    rows = [line.split("\t") for line in text.splitlines()]
    return [list(zip(row[0::3], row[1::3], map(int, row[2::3]))) for row in rows]


def split_off_debug(program, debug, *flags):
    succeed(harness.need("objcopy"), "--only-keep-debug", *flags, program, debug)
    succeed("strip", program)


def build_id_path(program):
    digits = re.search(r"Build ID: (\w+)", succeed("readelf", "-n", program))[1]
    return digits, f".build-id/{digits[:2]}/{digits[2:]}.debug"


@pytest.mark.parametrize("compiler", ["built", "clang"])
def test_lines_and_inlined_frames_match_addr2line(compiler, tmp_path):
    binary = harness.built("stacks/throwing")
    if compiler == "clang":
        binary = compile_c(tmp_path / "shapes", "shapes.c", "-gdwarf-4", compiler="clang")
    addresses = [start + at for start, size in functions_of(binary).values()
                 for at in range(0, size, 23)]
    listing = succeed("addr2line", "-aie", binary, *[f"{at:x}" for at in addresses])
    theirs = [re.findall(r":(\d+|\?)", entry)[::-1] for entry in listing.split("0x0000")[1:]]
    ours = [[str(line or "?") for _, _, line in frames] for frames in resolve(binary, addresses)]
    assert max(map(len, ours)) > 2
    # They differ on which of several rows for one address counts.
    assert sum(a == b for a, b in zip(ours, theirs)) > 0.97 * len(addresses)


def test_stripped_code_is_named_by_its_start_and_never_by_a_neighbour(tmp_path):
    library = Path(shutil.copy(harness.built("stacks/alpha-sha1.so"), tmp_path / "libhot.so"))
    known = functions_of(library)
    succeed("strip", library)
    start, size = known["alpha_spin"]
    first, last, exported, nowhere = resolve(library, [start, start + size - 1, known["run"][0], 8])
    assert first == last == [(f"libhot.so+{start:#x}", "", 0)]
    assert exported == [("run", "", 0)]
    assert nowhere == []


@pytest.mark.parametrize("place", ["build id", "link", "link without build id", "embedded", "dwz"])
def test_separate_debug_files(place, tmp_path):
    flags = ["-g", "-Wl,--build-id=" + ("none" if "without" in place else "sha1")]
    program = compile_c(tmp_path / "app", "named.c", *flags)
    other = compile_c(tmp_path / "other", "named.c", "-DHOT=gamma_spin", *flags)
    address = functions_of(program)["alpha_spin"][0]
    if place == "dwz":
        succeed(harness.need("dwz"), "-m", tmp_path / "shared.debug", program, other)
    debug = tmp_path / (build_id_path(program)[1] if place == "build id" else ".debug/app.debug")
    debug.parent.mkdir(parents=True)
    split_off_debug(program, debug, "--compress-debug-sections")
    if place == "embedded":
        succeed(harness.need("xz"), debug)
        succeed("objcopy", f"--add-section=.gnu_debugdata={debug}.xz", program)
    elif place != "build id":
        succeed("objcopy", f"--add-gnu-debuglink={debug}", program)
    env = environment(AIS_STATS_DEBUG_DIR=tmp_path)

    assert resolve(program, [address], env=env)[0][0][:2] == ("alpha_spin", str(HERE / "named.c"))
    if place == "dwz":
        (tmp_path / "shared.debug").unlink()
        os.mkfifo(tmp_path / "shared.debug")
        assert resolve(program, [address], env=env) == [[("alpha_spin", "", 0)]]
    if place != "embedded":
        split_off_debug(other, debug)
        assert resolve(program, [address], env=env) == [[(f"app+{address:#x}", "", 0)]]


def test_rust_names(tmp_path):
    (tmp_path / "demo.rs").write_text("mod hot { #[inline(never)] pub fn spin() { println!() } }\n"
                                      "fn main() { hot::spin() }\n")
    if harness.run(harness.need("rustc"), "-g", "demo.rs", cwd=tmp_path).returncode != 0:
        pytest.skip("rustc cannot compile here")
    known = functions_of(tmp_path / "demo")
    (start,) = [known[symbol][0] for symbol in known if "3hot4spin" in symbol]
    frames = resolve(tmp_path / "demo", [start])[0]
    assert frames == [("demo::hot::spin", str(tmp_path / "demo.rs"), 1)]


def test_gpu_code_objects(tmp_path):
    source, code = tmp_path / "scale.cl", tmp_path / "scale.hsaco"
    source.write_text("kernel void scale(global float *x)\n{\n    *x *= 3;\n}\n")
    if harness.run(harness.need("clang"), "-g", "-O2", "-target", "amdgcn-amd-amdhsa", "-nogpulib",
                   "-mcpu=gfx90a", source, "-o", code).returncode != 0:
        pytest.skip("clang and lld cannot build for AMDGPU here")
    start, size = functions_of(code)["scale"]
    bundle = tmp_path / "bundle"
    bundle.write_bytes(bytes(4100) + code.read_bytes() + bytes(100))
    for path, mode in [(code, "file"), (code, "memory"),
                       (f"{bundle}#offset=4100&size={code.stat().st_size}", "file")]:
        assert [("scale", str(source), 3)] in resolve(path, range(start, start + size, 4), mode)


def test_damaged_binaries_are_survived(tmp_path):
    shapes = harness.built("stacks/shapes")
    original = shapes.read_bytes()
    addresses = "".join(f"{start:x}\n" for start, _ in functions_of(shapes).values())
    chance = random.Random(1)
    for _ in range(150):
        damaged = bytearray(original)
        for _ in range(30):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        result = harness.run(RESOLVER, "file", tmp_path / "damaged", input=addresses.encode())
        assert result.returncode == 0 or result.stderr == b"Exec format error\n"


def test_debuginfod_is_asked_only_on_request(tmp_path):
    if "libdebuginfod.so.1" not in succeed("/sbin/ldconfig", "-p"):
        pytest.skip("libdebuginfod is not installed")
    program = compile_c(tmp_path / "app", "named.c", "-g", "-Wl,--build-id")
    address = functions_of(program)["alpha_spin"][0]
    served = tmp_path / "buildid" / build_id_path(program)[0] / "debuginfo"
    served.parent.mkdir(parents=True)
    split_off_debug(program, served)
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            requests.append(path)
            return f"{tmp_path}{path}"

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = environment(DEBUGINFOD_URLS=f"http://127.0.0.1:{server.server_port}",
                          DEBUGINFOD_CACHE_PATH=tmp_path / "cache", no_proxy="127.0.0.1")
        unasked = stacks(program, env=env).names(), list(requests)
        asked = resolve(program, [address], "network", env=env)
        server.shutdown()
    assert f"app+{address:#x}" in unasked[0] and unasked[1] == []
    assert asked[0][0][0] == "alpha_spin"


def leave_segment(program, segments, agent=harness.AGENT, **options):
    succeed(program, env=environment(LD_PRELOAD=agent, AIS_STATS_KEEP=1, AIS_STATS_DIR=segments),
            **options)
    (segment,) = Path(segments).glob("rprof.*")
    return segment


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_binary_gives_a_gap_and_no_names(build_id, tmp_path, segments):
    flags = ["-g", f"-Wl,--build-id={build_id}"]
    program = compile_c(tmp_path / "app", "named.c", *flags)
    segment = leave_segment(program, segments)
    assert stacks("--read", segment).share("main", "alpha_spin") > 0.8

    compile_c(program, "named.c", "-DHOT=gamma_spin", *flags)
    report = stacks("--read", segment)
    assert str(program) in report.gap("binary-changed")
    assert [row["name"] for row in report["functions"] if row["module"] == str(program)] == [
        "[app]"]

    program.unlink()
    os.mkfifo(program)
    assert "not a regular file" in stacks("--read", segment).gap("binary-missing")


def start_and_spin(start, *command, **options):
    process = start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
    assert process.stdout.readline() == b"spun\n"
    return process


def test_a_running_binary_that_was_replaced(tmp_path, start):
    program = shutil.copy(harness.built("stacks/named"), tmp_path / "app")
    process = start_and_spin(start, program, env=harness.preloaded())
    program.unlink()
    compile_c(program, "named.c", "-DHOT=gamma_spin")
    report = stacks("-p", process.pid, "-i")
    assert report.function("alpha_spin")["module"] == str(program)
    assert "binary-changed" not in report.ids("gaps")


def test_a_library_that_only_the_container_has(tmp_path, start):
    unshare = [harness.need("unshare"), "--user", "--map-root-user", "--mount"]
    if harness.run(*unshare, "mount", "-t", "tmpfs", "none", tmp_path).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    library = compile_c(tmp_path / "libnamed.so", "named.c", "-shared", "-fPIC")
    inner = tmp_path / "inner"
    inner.mkdir()
    succeed("gcc", "-o", tmp_path / "app", f"-L{tmp_path}", "-lnamed", f"-Wl,-rpath,{inner}")
    script = 'mount -t tmpfs none "$1" && cp "$2" "$1" && LD_PRELOAD="$3" exec "$4"'
    process = start_and_spin(start, *unshare, "sh", "-c", script, "sh", inner, library,
                             harness.AGENT, tmp_path / "app")
    assert not list(inner.iterdir())
    row = stacks("-p", process.pid, "-i").function("alpha_spin")
    assert row["module"] == str(inner / "libnamed.so")


@contextlib.contextmanager
def nobodys_folder():
    if os.geteuid() != 0:
        pytest.skip("only root can read another user's segment")
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.chown(folder, NOBODY, NOBODY)
        except OSError:
            pytest.skip("there is no other user here")
        yield Path(folder)


@pytest.mark.parametrize("closed", ["file", "folder", "group"])
def test_root_reads_only_what_the_owner_could(closed):
    with nobodys_folder() as folder:
        (folder / "bin").mkdir()
        (folder / "bin").chmod(0o755)
        program = Path(shutil.copy(harness.built("stacks/named"), folder / "bin/app"))
        program.chmod(0o755)
        segment = leave_segment(program, folder, shutil.copy(harness.AGENT, folder), user=NOBODY,
                                group=NOBODY, extra_groups=[])
        assert "alpha_spin" in stacks("--read", segment).names()

        mode = 0o750 if closed == "group" else 0o700
        (program.parent if closed == "folder" else program).chmod(mode)
        report = stacks("--read", segment, extra_groups=[0])
        assert "alpha_spin" not in report.names()
        assert "Permission denied" in report.gap("binary-missing")
