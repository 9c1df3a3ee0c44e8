"""Code that is compiled at run time: walked by frame pointers, and named from perf maps."""
from pathlib import Path

import pytest

import harness
from folded import environment, stacks, succeed
from pythons import python

SCRIPT = """function crunch(n) { return n < 2 ? n : crunch(n - 1) + crunch(n - 2); }
while (process.cpuUsage().user < 800000) crunch(27);
"""
JAVA = """public class Spin {
    static long crunch(int n) { return n < 2 ? n : crunch(n - 1) + crunch(n - 2); }
    public static void main(String[] a) { for (int i = 0; i < 25; i++) crunch(35); }
}
"""


def with_perf_map(*command, **options):
    report = stacks(*command, **options)
    Path(f"/tmp/perf-{report['processes'][0]['pid']}.map").unlink()
    assert "unnamed-jit" not in report.ids("gaps")
    return report


def test_node(tmp_path):
    script = tmp_path / "crunch.js"
    script.write_text(SCRIPT)
    assert "node --perf-basic-prof" in stacks(harness.need("node"), script).gap("unnamed-jit")

    report = with_perf_map("node", "--perf-basic-prof", script, cwd=tmp_path)
    assert report.share("__libc_start_main", "crunch", "crunch") > 0.6
    assert report.function("crunch")["module"] == str(script)


def test_java(tmp_path):
    (tmp_path / "Spin.java").write_text(JAVA)
    succeed(harness.need("javac"), "Spin.java", cwd=tmp_path)
    if harness.run("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:-DumpPerfMapAtExit",
                   "-version").returncode != 0:
        pytest.skip("this Java cannot write a perf map")
    advice = stacks("java", "Spin", cwd=tmp_path).gap("unnamed-jit")
    flags = [word.rstrip(",") for word in advice.split() if word.startswith("-XX:")]

    report = with_perf_map("java", *flags, "Spin", cwd=tmp_path)
    assert report.share("long Spin.crunch(int)", "long Spin.crunch(int)") > 0.5


@pytest.mark.parametrize("own_frames", ["0", "1"])
def test_python_trampolines(own_frames):
    script = "import time\ndef crunch():\n  while time.process_time() < 0.4: 2 ** 999\ncrunch()"
    report = with_perf_map(python(12), "-X", "perf", "-c", script,
                           env=environment(AIS_STATS_PYTHON=own_frames))
    assert report.share("__libc_start_main", "<module>", "crunch") > 0.7
    assert report.share("crunch", "crunch") == report.share("<module>", "<module>", "crunch") == 0
