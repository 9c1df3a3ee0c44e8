"""One client, built with older and newer headers, runs with today's library and agent."""
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, need, preloaded, run
from interface import RELEASES, Interface


def check_client(interface, link_with, folder):
    client = folder / "client"
    run(need("cc"), "-g", "-D_GNU_SOURCE", "-Wall", "-Werror", *interface.flags,
        Path(__file__).with_name("client.c"), link_with, "-o", client, stderr=None, check=True)
    result = run(client, folder / "data", text=True,
                 env=preloaded(LD_LIBRARY_PATH=str(BUILD / "libstats")))
    assert (result.returncode, result.stderr) == (0, "")
    assert f"{folder}/data" in result.stdout


@pytest.mark.parametrize("archive", RELEASES, ids=lambda archive: archive.name)
def test_an_old_binary(archive, tmp_path):
    release = Interface.released(archive, tmp_path / "release")
    check_client(release, release.stub_library(tmp_path), tmp_path)


def test_an_old_source(tmp_path):
    check_client(Interface(SOURCE), BUILD / "libstats/libais-stats.so", tmp_path)


def test_an_old_source_once_the_structs_have_grown(tmp_path):
    later = Interface.copy_of_today(tmp_path / "later")
    for struct in ("record", "device", "offer", "symbol", "device_state", "buffer_options",
                   "target_options", "report_options"):
        later.append(f"ais_{struct}", "uint64_t added[3]")
    check_client(later, BUILD / "libstats/libais-stats.so", tmp_path)


def test_a_client_that_knows_fewer_fields(tmp_path):
    earlier = Interface.copy_of_today(tmp_path / "earlier")
    # No release puts an option in an earlier one's padding, which a client may leave unset.
    for fields in (r"uint32_t cpu;", r"char note\[256\];",
                   r"bool power_of_two;", r"unsigned top;"):
        earlier.edit(fields + r".*?\n};", "};")
    check_client(earlier, BUILD / "libstats/libais-stats.so", tmp_path)
