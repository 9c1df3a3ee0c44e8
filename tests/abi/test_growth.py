"""Today's interface is each release's, grown only in the ways that docs/library.md allows."""
import re

import pytest
from harness import AGENT, BUILD, SOURCE, need, run
from interface import RELEASES, Interface, breaks

LIBRARY = BUILD / "libstats/libais-stats.so"


@pytest.fixture(params=RELEASES, ids=lambda archive: archive.name)
def release(request, tmp_path):
    return Interface.released(request.param, tmp_path / "release")


@pytest.fixture
def later(tmp_path):
    return Interface.copy_of_today(tmp_path / "later")


def exported(library):
    """Each function, with the version node that it is in."""
    symbols = run(need("nm"), "-D", "--defined-only", library, text=True, check=True).stdout
    return dict(re.findall(r" [TW] (\w+)@*(\S*)", symbols))


def test_the_headers_keep_what_a_release_declared(release, tmp_path):
    assert breaks(release, Interface(SOURCE), tmp_path) == ""


def test_a_released_version_node_never_changes(release, tmp_path):
    released = exported(release.stub_library(tmp_path))
    assert "ais_version" in released
    assert {name: node for name, node in exported(LIBRARY).items()
            if node in released.values()} == released


def test_the_library_exports_what_headers_have_declared(tmp_path):
    interfaces = [Interface(SOURCE),
                  *(Interface.released(archive, tmp_path / archive.name) for archive in RELEASES)]
    declared = {name for interface in interfaces for name in interface.functions(r"\w+_API")}
    listed = re.findall(r"^ +(\w+);", (SOURCE / "libstats/libais-stats.map").read_text(), re.M)
    assert set(exported(LIBRARY)) == declared == set(listed)


def test_the_agent_keeps_its_counter_functions(release):
    names = release.functions("AIS_IN_AGENT")
    assert names and all(exported(AGENT)[name] == "" for name in names)


def test_growth_is_no_break(later, tmp_path):
    for struct in "ais_process", "ais_record", "ais_target_options", "ais_segment_info":
        later.append(struct, "uint64_t added")
    later.append("ais_totals", "bool added")
    later.edit(r"(enum ais_status {.*?)\n};", r"\1,\n    AIS_ADDED\n};")
    later.edit(r"AIS_API const char \*ais_version", r"AIS_API void ais_added(void);\n\g<0>")
    assert breaks(Interface(SOURCE), later, tmp_path) == ""


@pytest.mark.parametrize("struct, member", [
    ("ais_usage", "uint64_t added"), ("ais_gpu_requests", "uint64_t added"),
    ("ais_configuration", "uint32_t added"), ("ais_words", "char added"),
    ("ais_metric", "uint64_t added"), ("ais_target_options", "bool added")])
def test_a_field_where_none_may_go_is_a_break(struct, member, tmp_path):
    release, later = (Interface.released(RELEASES[0], tmp_path / name) for name in ("old", "new"))
    later.append(struct, member)
    words = breaks(release, later, tmp_path)
    assert struct in words and " added'" in words


@pytest.mark.parametrize("pattern, replacement, named", [
    (r"int32_t ppid;", r"uint64_t added;\n\g<0>", "ppid"),
    (r"(int32_t pid;)\s+(int32_t ppid;)", r"\2 \1", "ppid"),
    (r"int32_t ppid;", "uint32_t ppid;", "ppid"),
    (r"int32_t ppid;", "int32_t parent_pid;", "parent_pid"),
    (r"uint64_t execution_mask;", "", "execution_mask"),
    (r"AIS_METADATA_OPS 8", "AIS_METADATA_OPS 9", "ais_file"),
    (r"AIS_CPU_DEVICE 0", "AIS_CPU_DEVICE 1", "AIS_CPU_DEVICE"),
    (r"AIS_NODES,", r"AIS_ADDED, \g<0>", "AIS_NODE_MOUNTS"),
    (r"AIS_NO_MEMORY,", r"AIS_ADDED, \g<0>", "AIS_NO_MEMORY"),
    (r"ais_bucket_floor\(unsigned", "ais_bucket_floor(uint64_t", "ais_bucket_floor"),
    (r"(ais_agent_observe\(struct ais_metric \*histogram,) uint64_t", r"\1 double", "observe"),
    (r"AIS_API int ais_launch_rank\(void\);", "", "ais_launch_rank")])
def test_a_change_is_a_break_even_beside_growth(pattern, replacement, named, later, tmp_path):
    later.append("ais_process", "uint64_t at_the_end")
    later.edit(pattern, replacement)
    assert named in breaks(Interface(SOURCE), later, tmp_path)
