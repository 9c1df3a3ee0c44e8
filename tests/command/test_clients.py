"""The library as its clients see it."""
import os
import re

import pytest
from acting import ACTOR, PIPES, measured, proceed
from harness import AGENT, BUILD, SOURCE, built, need, preloaded, run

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
                 "data", 5000, "exit", 3, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    running, _, ended = result.stdout.partition("Exited 3")
    assert "Running" in running and "4.88 KiB" not in running and "4.88 KiB" in ended
    assert not list(segments.iterdir())


def hipfile_report(when, *arguments, **options):
    result = run(built("command/hipfile-launcher"), when, *arguments, text=True, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return " ".join(result.stdout.split())


def test_hipfiles_calls_always_connect_to_a_brief_program():
    for _ in range(200):
        text = hipfile_report("at-once", "/bin/true", env=preloaded())
        assert re.match(r"(/bin/)?true Exited 0", text), text


def test_hipfiles_calls_say_that_they_came_too_late():
    text = hipfile_report("after-its-end", ACTOR, "write", "data", 5000, "exit", 3, env=preloaded())
    assert text.startswith("actor Exited 3") and "had ended before the reader came" in text


def test_hipfiles_calls_give_the_outside_view_without_the_agent():
    text = hipfile_report("at-once", "sh", "-c", "sleep 0.3; exit 3")
    assert "Exited 3" in text and "outside view" in text


def test_hipfiles_calls_wait_for_a_child_that_gets_the_agent_late():
    text = hipfile_report("on-connecting", "sh", "-c",
                          f"sleep 2.2; LD_PRELOAD={AGENT} exec {ACTOR} exit 3")
    assert text.startswith(f"{ACTOR} exit 3") and "This is an outside view, taken" not in text


def test_hipfiles_calls_do_not_wait_for_the_end_of_a_stranger():
    text = hipfile_report("on-connecting", "-p", os.getpid())
    assert "Running" in text and "outside view" in text


def test_the_example_client(start):
    target = measured(start, "write", "data", 4096, "ready", "wait", "write", "data", 1)
    client = start(BUILD / "examples/client/follow", target.pid, **PIPES)
    assert client.stdout.readline() == b"so far: 0 bytes read, 4096 written\n"
    proceed(target)
    assert client.stdout.read().endswith(b"/data: 0 bytes read, 4097 written\n")
    assert client.wait(30) == 0
