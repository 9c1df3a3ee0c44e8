"""The library as its clients see it."""
import pytest
from acting import ACTOR, PIPES, measured, proceed
from harness import AGENT, BUILD, SOURCE, built, need, run

HEADERS = [*SOURCE.glob("libstats/include/ais-stats/*.h"), *SOURCE.glob("agent/include/*/*.h"),
           SOURCE / "include_internal/hipfile-stats.h"]


@pytest.mark.parametrize("compiler, flags", [("cc", "-xc -std=c99"), ("c++", "-xc++ -std=c++11")])
def test_each_public_header_stands_alone_and_is_pedantic(compiler, flags):
    for header in HEADERS:
        source = f'#include "{header}"\n#include "{header}"\nint main(void) {{ return 0; }}\n'
        includes = [] if header.name == "hipfile-stats.h" else [f"-I{header.parent.parent}"]
        result = run(need(compiler), *flags.split(), "-pedantic", "-Wall", "-Wextra", "-Werror",
                     "-fsyntax-only", *includes, "-", input=source, text=True)
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("client", ["hipfile-client", "hipfile-client-cpp"])
def test_a_hipfile_client(client, segments):
    result = run(built(f"command/{client}"), "env", f"LD_PRELOAD={AGENT}", ACTOR, "wait", "write",
                 "data", 4096, "exit", 3, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    running, _, ended = result.stdout.partition("Exited 3")
    assert "Running" in running and "4.00 KiB" not in running and "4.00 KiB" in ended
    assert not list(segments.iterdir())


def test_the_example_client(start):
    target = measured(start, "write", "data", 4096, "ready", "wait", "write", "data", 1)
    client = start(BUILD / "examples/client/follow", target.pid, **PIPES)
    assert client.stdout.readline() == b"so far: 0 bytes read, 4096 written\n"
    proceed(target)
    assert client.stdout.read().endswith(b"/data: 0 bytes read, 4097 written\n")
    assert client.wait(30) == 0
