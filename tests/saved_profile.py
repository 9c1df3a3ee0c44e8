"""Writes saved profiles from docs/saved-profiles.md alone, to give the formats known input."""
import gzip
import struct
import zlib
from collections import namedtuple

Reference = namedtuple("Reference", "table row")
Signed = namedtuple("Signed", "value")
Histogram = namedtuple("Histogram", "first counts")

START_NS = 1_700_000_000 * 10**9
MS = 10**6

AWKWARD_NAMES = [
    b"two words",
    b'"quoted", \\ and; more',
    b"line\nbreak\r\ttab",
    b"\x1b[2J\x07\x7f\xc2\x9b",
    b"</script><!--<img src=x onerror=document.title='markup'>&amp;",
    b"=1+2",
    b"not \xff\xc0\xaf\xed\xa0\x80 utf-8\xe2\x82",
    "caf\u00e9 \U0001f600 \u202e".encode(),
]


def varint(value):
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(encoded) + bytes([value])


def text(value):
    value = value if isinstance(value, bytes) else value.encode()
    return varint(len(value)) + value


def column(name, example):
    if isinstance(example, Reference):
        return text(name) + b"r" + text(example.table)
    letters = {Signed: b"s", Histogram: b"h", str: b"t", bytes: b"t"}
    return text(name) + letters.get(type(example), b"u")


def encode(value):
    if isinstance(value, int):
        return varint(value + 1)
    if isinstance(value, (str, bytes)):
        return text(value)
    if isinstance(value, Reference):
        return varint(value.row)
    if isinstance(value, Signed):
        return varint(2 * value.value if value.value >= 0 else -2 * value.value - 1)
    if isinstance(value, Histogram):
        return b"".join(map(varint, [value.first, len(value.counts), *value.counts]))
    return varint(0)


def table(name, rows):
    """Every row is a dict with the same keys."""
    head = [text(name), varint(len(rows[0])), *(column(*item) for item in rows[0].items())]
    values = (encode(value) for row in rows for value in row.values())
    return b"".join([*head, varint(len(rows)), *values])


def pack(body, major=1, minor=0):
    return b"RPROFSAV" + struct.pack("<HHI", major, minor, 0) + gzip.compress(body, 1)


def io(direction, ops=0, moved=0, errors=0, time_ns=0):
    values = {"ops": ops, "bytes": moved, "errors": errors, "time_ns": time_ns}
    return {f"{direction}.{name}": value for name, value in values.items()}


CAUSES = """none cpu io fault lock gil thread child peer sleep event run-queue mpi gpu
unknown""".split()


class Profile:
    """Tables are written in the order of their first rows."""

    def __init__(self, pid=4242, host="node1", rank=-1, elapsed_ms=1000, name="app", **process):
        self.tables = {}
        self.frames = {}
        span = {"start_ns": START_NS, "end_ns": START_NS + elapsed_ms * MS}
        key = zlib.crc32(repr((host, pid)).encode())
        run = self.add(
            "runs", key=key, host=host, rank=Signed(rank), process=Reference("processes", 1), **span
        )
        self.process = self.add(
            "processes",
            **{"key": key, "run": run, "host": host, "pid": Signed(pid), "ppid": Signed(1)},
            **{"command": name, "executable": name, "state": 1, "exit_code": Signed(0), **span,
               "usage.user_ns": 900 * MS, "usage.system_ns": 0, **io("read"), **process},
        )
        self.tables["files"] = []

    def add(self, table_name, **row):
        rows = self.tables.setdefault(table_name, [])
        rows.append(row)
        return Reference(table_name, len(rows))

    def file(self, path, ops=1, moved=1 << 20, time_ns=1000, errors=0, kind=1, flags=0):
        counts = {**io("read", ops, moved, errors, time_ns), **io("write"), "metadata.open.ops": 1}
        return self.add("files", path=path, kind=kind, flags=flags, **counts)

    def stack(self, *names):
        """The outermost first. A function's line is ten times its depth."""
        frame = Reference("frames", 0)
        for depth, name in enumerate(names, 1):
            if (frame, name) not in self.frames:
                function = self.add("functions", name=name, module="/bin/app", kind=0)
                line = self.add("lines", function=function, source="/src/app.c", line=10 * depth)
                self.frames[frame, name] = self.add("frames", caller=frame, location=line)
            frame = self.frames[frame, name]
        return frame

    def sample(self, *names, cpu_ms=0, io_ms=0, file=Reference("files", 0)):
        row = {"process": self.process, "stack": self.stack(*names), "op": int(io_ms > 0)}
        self.add("samples", **row, file=file, count=1, cpu_ns=cpu_ms * MS, io_ns=io_ms * MS,
                 cause=0, object="", wait_ns=0, estimated=0, side_thread=0, abandoned=0)

    def wait(self, *names, cause, ms, **columns):
        self.sample(*names)
        self.tables["samples"][-1].update(count=0, cause=CAUSES.index(cause), wait_ns=ms * MS,
                                          **columns)

    def child(self, name="app", **columns):
        """Adds a child of the first process, to which later samples and threads belong."""
        parent = self.tables["processes"][0]
        number = len(self.tables["processes"])
        own = {"key": number, "parent_key": parent["key"], "pid": Signed(5000 + number),
               "command": name, "executable": name, "threads": 0, "thread_ns": 0}
        self.process = self.add("processes", **{**parent, **own, **columns})

    def thread(self, **causes_ms):
        """A thread of the latest process, with its lifetime by cause."""
        slot = len(self.tables.get("threads", [])) + 1
        thread = self.add("threads", process=self.process, slot=slot, tid=Signed(slot), name="app",
                          threads=1, thread_ns=sum(causes_ms.values()) * MS,
                          cpu_ns=causes_ms.get("cpu", 0) * MS, call_cpu_ns=0)
        process = self.tables["processes"][self.process.row - 1]
        process["threads"] += 1
        process["thread_ns"] += sum(causes_ms.values()) * MS
        for name, ms in causes_ms.items():
            if name != "cpu":
                cause = CAUSES.index(name.replace("_", "-"))
                self.add("thread_causes", thread=thread, cause=cause,
                         estimated=int(name in ("run_queue", "fault")), recorded_ns=ms * MS)

    def body(self):
        return b"".join(table(*item) for item in self.tables.items() if item[1]) + text("")

    def save(self, path):
        path.write_bytes(pack(self.body()))
        return path


def loader(**options):
    """A second in which decode() computes for 600 ms and load() reads for 300, 100 of it busily."""
    profile = Profile(**options)
    shard = profile.file("/data/shard.tar", ops=10, moved=10 << 20, time_ns=300 * MS)
    profile.sample("main", "decode", cpu_ms=600)
    profile.sample("main", "load", cpu_ms=100, io_ms=300, file=shard)
    profile.sample("main", cpu_ms=100)
    thread = profile.add("threads", process=profile.process, slot=1, tid=Signed(4242), name="app")
    # Bucket 144 begins at 2^20, and bucket 80 at 2^12.
    sizes = {"size_bytes": Histogram(144, [10]), "latency_ns": Histogram(80, [9] + [0] * 63 + [1])}
    profile.add("distributions", thread=thread, file=Reference("files", 0), op=1, kind=1, **sizes)
    for at_ms, moved in (500, 2 << 20), (1000, 10 << 20):
        point = {"time_ns": START_NS + at_ms * MS, "read_bytes": moved}
        profile.add("timeline", process=profile.process, **point)
    profile.add("gaps", id="mapped-file", message="reads of a mapping are not counted", count=1)
    return profile


def timed(cpu_ms, **options):
    """A profile that is ready for thread() and child()."""
    counts = {"parent_key": 0, "io_cpu_ns": 0, "threads": 0, "thread_ns": 0, "samples": 100,
              "io_wait_ns": 0, "storage_wait_ns": 0, "usage.user_ns": cpu_ms * MS}
    return Profile(**counts, **options)


def sleeper(nap_ms=900):
    """A first thread that naps, and computes for 100 ms, beside a pool and a heartbeat."""
    elapsed_ms = nap_ms + 100
    profile = timed(100, elapsed_ms=elapsed_ms)
    profile.thread(cpu=100, sleep=nap_ms)
    profile.sample("main", "step", cpu_ms=100)
    profile.wait("main", "nap", cause="sleep", ms=nap_ms)
    for name, cause, threads in ("pool", "thread", 7), ("heartbeat", "sleep", 2):
        profile.wait(name, cause=cause, ms=threads * elapsed_ms, side_thread=1)
        for _ in range(threads):
            profile.thread(**{cause: elapsed_ms})
    return profile


def add_extras(profile, name="resnet"):
    """A GPU with a kernel, and the program's own counter, gauge, histogram and phase."""
    process = profile.process
    gpu = profile.add("gpus", host="node1", pci_address="0000:c1:00.0", name=name)
    profile.add("gpu_kernels", gpu=gpu, name=name, dispatches=7, time_ns=70 * MS, samples=3)
    span = {"start_ns": START_NS + 100 * MS, "name": name}
    profile.add("gpu_spans", gpu=gpu, process=process, lane="queue 1", time_ns=70 * MS, **span)
    profile.add("counters", name=name, value=123456)
    profile.add("gauges", name=name, process=process, value=Signed(-1))
    profile.add("histograms", name=name, sum=20, values=Histogram(5, [4]))
    profile.add("phase_spans", process=process, tid=Signed(7), end_ns=START_NS + 300 * MS, **span)
    return profile


def awkward(name):
    """A profile in which everything that has a name has this one."""
    profile = Profile(host=name, name=name)
    file = profile.file(b"/data/" + name)
    profile.sample(name, "middle", name, cpu_ms=1, io_ms=2, file=file)
    call = {"tid": Signed(1), "op": 1, "interface": 0, "elapsed_ns": MS}
    profile.add("in_flight", process=profile.process, file=file, stack=profile.stack(name), **call)
    profile.add("gaps", id=name, message=name, count=1)
    return add_extras(profile, name)
