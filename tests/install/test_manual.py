"""The man pages are well formed, and agree with the command and the headers."""
import os
import re

import pytest

from harness import AIS_STATS, BUILD, SOURCE, need, run

COMMAND = BUILD / "manual/ais-stats.1"
LIBRARY = SOURCE / "manual/libais-stats.3"
AGENT = SOURCE / "manual/ais-agent.7"


def shown(page):
    result = run(need("man"), "--warnings", "-l", page, text=True,
                 env={**os.environ, "MANWIDTH": "1000", "LC_ALL": "C"})
    assert (result.returncode, result.stderr) == (0, "")
    return " ".join(result.stdout.split())


def sources(pattern):
    return "".join(path.read_text() for path in SOURCE.glob(pattern))


@pytest.mark.parametrize("page", [COMMAND, LIBRARY, AGENT], ids=lambda page: page.name)
def test_mandoc_has_no_warning(page):
    result = run(need("mandoc"), "-Tlint", "-Wwarning", page, text=True)
    # It takes a page's date for the future on a machine whose clock is behind.
    assert [line for line in result.stdout.splitlines() if "future" not in line] == []
    assert result.stderr == ""


def test_the_commands_page_has_every_option():
    page = shown(COMMAND)
    table = run(AIS_STATS, "--option-table", text=True, check=True).stdout.splitlines()
    assert table
    for letter, name, argument, variable, meaning in (line.split("\t") for line in table):
        spelling = f"{letter and f'-{letter}, '}--{name} {argument}".replace(" [=", "[=").strip()
        assert f"{spelling} {meaning}{variable and f' [{variable}'}" in page


def test_the_agents_page_has_exactly_the_agents_variables():
    agent = sources("agent/**/*.[ch]") + sources("include_internal/rprof/*.h")
    read = set(re.findall(r'"(AIS_STATS_\w+)"', agent))
    assert set(re.findall(r"AIS_STATS_\w+", shown(AGENT))) == read


def test_the_pages_name_every_header_and_only_calls_that_exist():
    pages = shown(LIBRARY) + shown(AGENT)
    for header in SOURCE.glob("*/include/ais-stats/*.h"):
        assert f"<ais-stats/{header.name}>" in pages
    declared = sources("*/include/ais-stats/*.h") + sources("include_internal/hipfile-stats.h")
    calls = re.findall(r"((?:ais_|hipFile)\w+\()\)", pages)
    assert calls and [call for call in calls if call not in declared] == []
