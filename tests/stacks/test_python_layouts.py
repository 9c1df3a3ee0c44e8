"""The agent's table of offsets, against what a compiler makes of each version's own headers."""
import pytest

import harness
from folded import succeed
from pythons import SUPPORTED, config, python

# For each field: its offset, by the first minor version from which that holds.
FIELDS = {
    "thread_id": {10: "PyThreadState, thread_id"},
    "thread_frame": {10: "PyThreadState, frame", 11: None, 13: "PyThreadState, current_frame"},
    "thread_call": {10: "PyThreadState, cframe", 13: None},
    "call_previous": {10: "CFrame, previous", 11: "_PyCFrame, previous", 13: None},
    "call_frame": {10: None, 11: "_PyCFrame, current_frame", 13: None},
    "frame_previous": {10: "Frame, f_back", 11: "Frame, previous"},
    "frame_code": {10: "Frame, f_code", 13: "Frame, f_executable"},
    "frame_instruction": {10: "Frame, f_lasti", 11: "Frame, prev_instr", 13: "Frame, instr_ptr"},
    "frame_is_entry": {10: None, 11: "Frame, is_entry", 12: None},
    "frame_owner": {10: None, 11: "Frame, owner"},
    "code_name": {10: "PyCodeObject, co_name", 11: "PyCodeObject, co_qualname"},
    "code_file": {10: "PyCodeObject, co_filename"},
    "code_first_line": {10: "PyCodeObject, co_firstlineno"},
    "code_line_table": {10: "PyCodeObject, co_linetable"},
    "code_first_traceable": {10: None, 11: "PyCodeObject, _co_firsttraceable"},
    "code_instructions": {10: None, 11: "PyCodeObject, co_code_adaptive"},
}

PROGRAM = """
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#if PY_MINOR_VERSION > 10
#include <internal/pycore_frame.h>
typedef _PyInterpreterFrame Frame;
#else
typedef PyFrameObject Frame;
#endif
#include "python/layouts.c"

#define SAME(ours, theirs) printf("%s %d\\n", #ours, (long)(ours) == (long)(theirs));

static unsigned state_of(PyASCIIObject string)
{
    return ((unsigned char *)&string)[STRING_STATE];
}

int main(void)
{
    const struct python_layout *layout = python_layout(PY_MINOR_VERSION);

    SAME(OBJECT_TYPE, offsetof(PyObject, ob_type))
    SAME(OBJECT_LENGTH, offsetof(PyVarObject, ob_size))
    SAME(OBJECT_LENGTH, offsetof(PyASCIIObject, length))
    SAME(BYTES_CONTENT, offsetof(PyBytesObject, ob_sval))
    SAME(STRING_HASH, offsetof(PyASCIIObject, hash))
    SAME(STRING_ASCII, state_of((PyASCIIObject){.state.ascii = 1}))
    SAME(STRING_COMPACT, state_of((PyASCIIObject){.state.compact = 1}))
    SAME(4 << STRING_WIDTH_SHIFT, state_of((PyASCIIObject){.state.kind = PyUnicode_4BYTE_KIND}))
    SAME(layout->ascii_content, sizeof(PyASCIIObject))
    SAME(layout->wide_content, sizeof(PyCompactUnicodeObject))
#if PY_MINOR_VERSION > 10
    SAME(OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR)
#endif
#if PY_MINOR_VERSION > 11
    SAME(OWNED_BY_C_STACK, FRAME_OWNED_BY_CSTACK)
#endif
"""


@pytest.mark.parametrize("minor", SUPPORTED)
def test_layout_matches_the_headers(minor, tmp_path):
    headers = config(python(minor), "INCLUDEPY")
    if not (headers / "Python.h").exists():
        pytest.skip(f"{headers}/Python.h is not installed")
    checks = []
    for field, history in FIELDS.items():
        member = history[max(version for version in history if version <= minor)]
        checks.append(f"SAME(layout->{field}, {f'offsetof({member})' if member else 'ABSENT'})")
    source = tmp_path / "layout.c"
    source.write_text(PROGRAM + "\n".join(checks) + "}\n")
    succeed(harness.need("gcc"), "-I", headers, "-I", harness.SOURCE / "agent", source,
            "-o", tmp_path / "layout")

    results = succeed(tmp_path / "layout").splitlines()
    assert len(results) > len(FIELDS)
    assert [line for line in results if not line.endswith(" 1")] == []
