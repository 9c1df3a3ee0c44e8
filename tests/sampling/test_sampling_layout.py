"""The offset tables of docs/segment/sampling.md, as static assertions on the headers."""
import re

from harness import SOURCE, need, run

STRUCTS = {"Frame": "rprof_frame", "Sample": "rprof_sample", "Point": "rprof_point",
           "Device": "rprof_device", "Ring slot": "rprof_ring_slot", "CPU use": "rprof_cpu_use"}
TYPES = ["FRAMES", "SAMPLES", "POINTS", "DEVICES", "RING_SLOTS", "CPU_USES"]


def member(name, offset, field):
    if name == "rprof_device" and offset >= 136 and field != "request":
        return f"request.{field}"
    return f"record.{field}" if name == "rprof_ring_slot" and offset else field


def test_the_page_matches_the_headers():
    sections = (SOURCE / "docs/segment/sampling.md").read_text().split("\n## ")[1:]
    claims = []
    for section, chunk_type in zip(sections, TYPES, strict=True):
        title, number, size = re.match(r"(.+): type (\d+), (\d+) bytes", section).groups()
        name = STRUCTS[title]
        claims += [f"sizeof(struct {name}) == {size}", f"RPROF_{chunk_type} == {number}"]
        for offset, size, field in re.findall(r"^\| (\d+) \| (\d+) \| `(\w+)`", section, re.M):
            path = member(name, int(offset), field)
            claims += [f"offsetof(struct {name}, {path}) == {offset}",
                       f"sizeof(((struct {name} *)0)->{path}) == {size}"]
    assert len(claims) > 80
    source = '#include "rprof/ring.h"\n' + "".join(
        f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    result = run(need("cc"), "-fsyntax-only", "-I", SOURCE / "include_internal", "-xc", "-",
                 input=source, text=True)
    assert result.returncode == 0, result.stderr
