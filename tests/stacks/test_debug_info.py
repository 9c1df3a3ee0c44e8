"""Debug information that misleads or cannot be read, and code that has left its file."""
import re
import subprocess

import pytest

import harness
from folded import compile_c, line_of, stacks, succeed
from test_symbols import functions_of, resolve


def frames_by_addr2line(binary, addresses):
    listing = succeed("addr2line", "-afie", binary, *[f"{at:x}" for at in addresses])
    return [[(name, int(line)) for name, line in re.findall(r"(\w+)\n\S+:(\d+)", entry)][::-1]
            for entry in listing.split("0x0000")[1:]]


def within_main(binary):
    start, size = functions_of(binary)["main"]
    return range(start + 16, start + size - 16, 37)


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_dropped_functions_lend_no_lines_or_frames(compiler, dwarf, tmp_path):
    objects = [compile_c(tmp_path / f"{part}.o", "dropped.c", "-c", "-O1", "-g", dwarf, f"-D{part}",
                         "-ffunction-sections", compiler=compiler)
               for part in ("ALL_DROPPED", "WITH_MAIN")]
    whole, pruned = tmp_path / "whole", tmp_path / "pruned"
    succeed("gcc", "-o", whole, *objects)
    expected = frames_by_addr2line(whole, within_main(whole))
    assert {frames[-1][0] for frames in expected} == {"main", "inlined_into_main"}
    for linker in "bfd", "gold", "lld":
        harness.need(f"ld.{linker}")
        succeed("gcc", "-o", pruned, *objects, f"-fuse-ld={linker}", "-Wl,--gc-sections")
        assert "first" not in functions_of(pruned)
        found = [[(name, line) for name, _, line in frames]
                 for frames in resolve(pruned, within_main(pruned))]
        assert found == expected, linker


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang", "-gdwarf-4"),
    ("clang", "-gdwarf-5"), ("clang", "-gdwarf-5 -gdwarf64")])
def test_a_file_is_named_with_its_folders(compiler, flags, tmp_path):
    for folder in "build", "near", "far":
        (tmp_path / folder).mkdir()
    sources = {"main": tmp_path / "build/main.c", "near": tmp_path / "near/near.h",
               "far": tmp_path / "far/far.h"}
    sources["main"].write_text('#include "near.h"\n#include "far.h"\nint main(void) { return 0; }')
    for name in "near", "far":
        sources[name].write_text(f"int {name}(void) {{ return 1; }}\n")
    succeed(harness.need(compiler), *flags.split(), "-I../near", f"-I{tmp_path}/far", "main.c",
            cwd=tmp_path / "build")
    program = tmp_path / "build/a.out"

    found = resolve(program, [functions_of(program)[name][0] for name in sources])

    assert [frames[0][:2] for frames in found] == \
        [(name, str(path)) for name, path in sources.items()]


def overwrite(section, byte):
    def spoil(program):
        contents = program.with_name("contents")
        succeed("objcopy", f"--dump-section={section}={contents}", program)
        contents.write_bytes(byte * contents.stat().st_size)
        succeed("objcopy", f"--update-section={section}={contents}", program)

    return spoil


def lose_the_dwz_file(program):
    other = compile_c(program.with_name("other"), "named.c", "-g", "-DHOT=gamma_spin")
    succeed(harness.need("dwz"), "-m", program.with_name("shared"), program, other)
    program.with_name("shared").unlink()


def compress_with_zstd(program):
    if harness.run("objcopy", "--compress-debug-sections=zstd", program).returncode != 0:
        pytest.skip("objcopy has no zstd")


FAULTS = {
    "zstd": compress_with_zstd,
    "no dwz file": lose_the_dwz_file,
    "no lines": lambda program: succeed("objcopy", "--remove-section=.debug_line", program),
    **{f"{section} of {byte.hex()}": overwrite(section, byte)
       for section in (".debug_info", ".debug_abbrev", ".debug_line") for byte in (b"\0", b"\xee")},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_undecodable_debug_information_gives_a_gap(fault, tmp_path):
    program = compile_c(tmp_path / "app", "named.c", "-g")
    FAULTS[fault](program)
    report = stacks(program)
    rows = {(row["source"], row["line"]) for row in report.function("alpha_spin")["lines"]}
    if fault == "zstd" and not report.gap("unreadable-debug-info"):  # elfutils 0.189 or later
        assert line_of("named.c", "spin(150)") in {line for _, line in rows}
    else:
        assert rows == {("", 0)}
        assert str(program) in report.gap("unreadable-debug-info")


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_split_dwarf_gives_lines_and_a_gap(dwarf, tmp_path):
    report = stacks(compile_c(tmp_path / "app", "named.c", "-g", dwarf, "-gsplit-dwarf"))
    assert report.function("alpha_spin")["source"].endswith("spin.h")
    assert ".dwo" in report.gap("unreadable-debug-info")


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-gz"], ["-g", "-gz=zlib-gnu"], ["-g", "-flto"]])
def test_sound_debug_information_gives_no_gap(flags, tmp_path):
    report = stacks(compile_c(tmp_path / "app", "named.c", *flags))
    assert report.function("alpha_spin")["line"] == line_of("named.c", "spin(150)")
    assert "unreadable-debug-info" not in report.ids("gaps")


@pytest.mark.parametrize("memory", ["anonymous", "shared", "memfd", "file"])
def test_code_that_was_moved_keeps_its_names(memory, tmp_path):
    program = compile_c(tmp_path / "app", "remapped.c", "-g", "-Wl,-z,noseparate-code")
    report = stacks(program, tmp_path / "pages" if memory == "file" else memory)
    assert report.share("main", "after_the_move") > 0.8
    assert report.function("after_the_move")["module"] == str(program)
    assert not {"binary-missing", "binary-changed"} & report.ids("gaps")


@pytest.mark.parametrize("layout", ["separate-code", "noseparate-code"])
@pytest.mark.parametrize("memory", ["anonymous", "memfd"])
def test_code_that_was_moved_keeps_its_names_from_outside(memory, layout, tmp_path, start):
    program = compile_c(tmp_path / "app", "remapped.c", f"-Wl,-z,{layout}")
    process = start(program, memory, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == b"moved\n"
    report = stacks("-p", process.pid, "--duration", "300ms")
    if "outside-sampling-refused" in report.ids("gaps"):
        pytest.skip("perf_event_open is not allowed here")
    assert report.function("after_the_move")["module"] == str(program)
