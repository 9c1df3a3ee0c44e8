"""The check of the layers, on small trees that break them."""
import json

import pytest
from harness import BUILD, SOURCE, need, run

LAYERS = SOURCE / "scripts/layers.py"


def write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def test_the_source_keeps_its_layers():
    result = run(LAYERS, SOURCE, BUILD, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("user, name, header, allowed", [
    ("agent/calls/a.c", "publish/b.h", "agent/publish/b.h", True),
    ("agent/publish/a.c", "calls/b.h", "agent/calls/b.h", False),
    ("agent/publish/a.h", "../calls/b.h", "agent/calls/b.h", False),
    ("agent/gpu/hsa/a.c", "async/b.h", "agent/async/b.h", False),
    ("agent/unheard-of/a.c", "publish/b.h", "agent/publish/b.h", False),
    ("libstats/base/a.c", "text/b.h", "libstats/text/b.h", False),
])
def test_only_downward_includes_pass(tmp_path, user, name, header, allowed):
    write(tmp_path, {user: f'#include "{name}"\n', header: ""})
    result = run(LAYERS, tmp_path, text=True)
    assert result.returncode == (0 if allowed else 1)
    assert (user in result.stderr) != allowed


def test_a_prototype_does_not_hide_an_upward_call(tmp_path):
    files = {"agent/publish/low.c": "void high(void); void low(void) { high(); }\n",
             "agent/calls/high.c": "void low(void); void high(void) { low(); }\n"}
    commands = [{"file": name, "output": name + ".o"} for name in files]
    write(tmp_path, {**files, "compile_commands.json": json.dumps(commands)})
    for name in files:
        assert run(need("cc"), "-c", name, "-o", name + ".o", cwd=tmp_path).returncode == 0
    result = run(LAYERS, tmp_path, tmp_path, text=True)
    assert result.returncode == 1
    assert result.stderr == "agent/publish/low.c: uses high, but calls/ is not below publish/\n"
