"""Code that is compiled at run time: walked by frame pointers, and named from perf maps."""
from pathlib import Path

import pytest

import harness
from folded import environment, stacks, succeed
from pythons import python

SCRIPT = """function crunch(n) { return n < 2 ? n : crunch(n - 1) + crunch(n - 2); }
while (process.cpuUsage().user < 800000) crunch(27);
"""
# To be killed, it waits for a map that was written after it had warmed up.
JAVA = """import java.io.File;
public class Spin {
    static long crunch(int n) { return n < 2 ? n : crunch(n - 1) + crunch(n - 2); }
    public static void main(String[] killed) throws Exception {
        for (int i = 0; i < 25; i++) crunch(35);
        System.out.println(System.getProperty("owner"));
        if (killed.length == 0) return;
        String pid = Long.toString(ProcessHandle.current().pid());
        File map = new File("/tmp/perf-".concat(pid).concat(".map"));
        map.delete();
        while (!map.exists() || isOpen(map)) Thread.sleep(10);
        new ProcessBuilder("sh", "-c", "kill -9 $PPID").start().waitFor();
    }
    static boolean isOpen(File file) throws Exception {
        for (File fd : new File("/proc/self/fd").listFiles())
            if (fd.getCanonicalFile().equals(file.getCanonicalFile())) return true;
        return false;
    }
}
class Saver {
    static void save(java.io.OutputStream out) throws Exception { out.write(1); }
    public static void main(String[] none) throws Exception {
        java.io.OutputStream out = new java.io.FileOutputStream("saved");
        for (int i = 0; i < 200000; i++) save(out);
    }
}
"""
CRUNCH = "long Spin.crunch(int)"


def with_perf_map(*command, **options):
    report = stacks(*command, **options)
    Path(f"/tmp/perf-{report['processes'][0]['pid']}.map").unlink()
    assert "unnamed-jit" not in report.ids("gaps")
    return report


def test_node(tmp_path):
    script = tmp_path / "crunch.js"
    script.write_text(SCRIPT + "console.log(process.title)")
    advice = stacks(harness.need("node"), script).gap("unnamed-jit")
    assert "--jit-names" in advice and "node --perf-basic-prof" in advice

    report = with_perf_map("--jit-names", "node", script, cwd=tmp_path,
                           env=environment(NODE_OPTIONS="--title=mine"))
    assert (report.result.stdout, report.result.stderr) == (b"mine\n", b"")
    assert report.share("__libc_start_main", "crunch", "crunch") > 0.6
    assert report.function("crunch")["module"] == str(script)


def test_nodes_own_code_is_not_blamed(tmp_path):
    script = tmp_path / "save.js"
    script.write_text("""const fs = require('fs'), fd = fs.openSync('saved', 'w');
        for (let i = 0; i < 50000; i++) fs.writeSync(fd, 'x');""")
    report = with_perf_map("--jit-names", harness.need("node"), script, cwd=tmp_path)
    writes = [row for row in report["waits"] if row["object"] == str(tmp_path / "saved")]
    assert max(writes, key=lambda row: row["time_ns"])["source"] == str(script)


def test_node_that_is_killed(tmp_path):
    script = tmp_path / "crunch.js"
    script.write_text(SCRIPT + "process.kill(process.pid, 'SIGKILL')")
    report = with_perf_map("--jit-names", harness.need("node"), script, cwd=tmp_path, status=137)
    assert report.share("crunch", "crunch") > 0.6


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    (folder / "Spin.java").write_text(JAVA)
    succeed(harness.need("javac"), "Spin.java", cwd=folder)
    if harness.run("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:-DumpPerfMapAtExit",
                   "-version").returncode != 0:
        pytest.skip("this Java cannot write a perf map")
    return folder


def test_java(classes):
    advice = stacks("java", "Spin", cwd=classes).gap("unnamed-jit")
    assert "--jit-names" in advice and "-XX:+DumpPerfMapAtExit" in advice

    report = with_perf_map("--jit-names", "java", "Spin", cwd=classes,
                           env=environment(JAVA_TOOL_OPTIONS="-Downer=mine"))
    assert report.result.stdout == b"mine\n"
    assert report.share(CRUNCH, CRUNCH) > 0.5


def test_javas_own_code_is_not_blamed(classes):
    report = with_perf_map("--jit-names", "java", "-Xbatch", "Saver", cwd=classes)
    writes = [row for row in report["waits"] if row["object"] == str(classes / "saved")]
    assert "Saver." in max(writes, key=lambda row: row["time_ns"])["function"]


def test_java_that_is_killed(classes):
    report = stacks("--jit-names", "java", "Spin", "killed", cwd=classes, status=137)
    pid = report["processes"][0]["pid"]
    for left in f"/tmp/perf-{pid}.map", f"/tmp/.java_pid{pid}":
        Path(left).unlink()
    assert report.share(CRUNCH, CRUNCH) > 0.3


@pytest.mark.parametrize("own_frames", ["0", "1"])
def test_python_trampolines(own_frames):
    script = """if True:
        import time
        def crunch(end):
            while time.process_time() < end: 2 ** 999
        crunch(4 * time.process_time() + 0.4)"""
    report = with_perf_map(python("3.12"), "-X", "perf", "-c", script,
                           env=environment(AIS_STATS_PYTHON=own_frames))
    assert report.share("__libc_start_main", "<module>", "crunch") > 0.7, report.weights
    assert report.share("crunch", "crunch") == report.share("<module>", "<module>", "crunch") == 0
