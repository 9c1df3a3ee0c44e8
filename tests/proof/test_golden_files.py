"""Files that earlier releases wrote must open whole. Never change or remove one."""
import gzip
import io
import json
import re
import struct

import pytest

from harness import AIS_STATS, SOURCE, report, run
from specimen_checks import RELEASES, check_golden, check_stacks, golden_file

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
each_kind = pytest.mark.parametrize("kind", ["segment", "profile"])


@each_release
@each_kind
def test_the_report_has_the_programs_own_counts(release, kind, tmp_path):
    opened = report("--read", golden_file(release, kind, tmp_path))
    check_golden(opened, release)
    if kind == "profile":
        check_stacks(opened, json.loads((release / "counts.json").read_text()))
        assert [process["exit_code"] for process in opened["processes"]] == [0, 7]
    else:
        assert opened["mounts"] == [], "the reader's own mounts were taken for another machine's"


@each_release
@each_kind
def test_the_heap_is_unknown_rather_than_empty_before_version_1_2(release, kind, tmp_path):
    opened = report("--read", golden_file(release, kind, tmp_path))
    held = {row["total_peak_bytes"] for row in opened["functions"]}
    if release.name < "segment-1.2":
        assert held == {None}
    else:
        assert None not in held


def tables_of(profile):
    """Every value, by table and column, read as docs/saved-profiles.md says."""
    body = io.BytesIO(gzip.decompress(profile[16:]))

    def number():
        byte = body.read(1)[0]
        return byte if byte < 0x80 else byte - 0x80 + (number() << 7)

    def text():
        return body.read(number())

    def histogram():
        return number(), [number() for _ in range(number())]

    def column():
        name, kind = text(), body.read(1)
        if kind == b"r":
            text()
        return name, {b"t": text, b"h": histogram}.get(kind, number)

    values = {}
    while table := text():
        columns = [column() for _ in range(number())]
        for _ in range(number()):
            for name, read in columns:
                values.setdefault((table, name), []).append(read())
    return values


@each_release
def test_no_table_or_column_of_a_profile_is_skipped(release, tmp_path):
    """A reader passes over names that it does not know, so a renaming would lose data silently."""
    golden, again = release / "profile.rprof", tmp_path / "again.rprof"
    run(AIS_STATS, "--read", golden, "-o", again, check=True)
    before, after = tables_of(golden.read_bytes()), tables_of(again.read_bytes())
    assert len({table for table, _ in before}) > 20
    assert {key: after.get(key) for key in before} == before


def test_the_present_versions_have_golden_files():
    def version(header, prefix):
        text = (SOURCE / header).read_text()
        return tuple(int(re.search(rf"{prefix}_{part} = (\d+)", text)[1])
                     for part in ("MAJOR", "MINOR"))

    segments = [gzip.decompress((release / "segment.gz").read_bytes()) for release in RELEASES]
    profiles = [(release / "profile.rprof").read_bytes() for release in RELEASES]
    for files, present in ((segments, version("include_internal/rprof/segment.h", "RPROF")),
                           (profiles, version("libstats/derive/saved.h", "SAVED"))):
        assert present in [struct.unpack_from("<HH", file, 8) for file in files], \
            "docs/testing.md tells how to add them"
