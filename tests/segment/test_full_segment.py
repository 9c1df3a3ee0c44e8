"""What a segment gives up, in order, as it runs out of room."""
import pytest

from harness import PYTHON, report

MAKER = """
import os, sys
for directory in range(int(sys.argv[2])):
    os.mkdir(f"{sys.argv[1]}/{directory}")
    for number in range(int(sys.argv[3])):
        fd = os.open(f"{sys.argv[1]}/{directory}/{number}", os.O_CREAT | os.O_WRONLY)
        os.write(fd, bytes(100))
        os.close(fd)
reader, writer = os.pipe()
os.write(writer, bytes(77))
"""


@pytest.mark.parametrize("directories, files, stand_in", [(2, 4000, "{}/1/"),
                                                          (4000, 1, "[other files]")])
def test_totals_stay_exact_past_the_cap(tmp_path, directories, files, stand_in):
    full = report("--max-size", "512K", PYTHON, "-B", "-c", MAKER, tmp_path, directories, files)

    assert full["totals"]["write"]["ops"] == directories * files
    assert full["totals"]["write"]["bytes"] == directories * files * 100
    assert sum(row["write"]["bytes"] for row in full["files"] if row["kind"] == "pipe") == 77
    assert full.file(tmp_path / "0/0")["write"]["bytes"] == 100
    assert full.file(stand_in.format(tmp_path))["folded"]
    assert "segment-full" in full.ids("gaps")
