"""The walker's offsets, fixed or published, against each version's own headers."""
import pytest

import harness
from folded import succeed
from pythons import SUPPORTED, config, minor_of, python

COMMON = harness.SOURCE / "common"

# For each field: its offset, by the first minor version from which that holds.
FIELDS = {
    "runtime_interpreters": {8: "_PyRuntimeState, interpreters.head"},
    "runtime_gil": {8: "_PyRuntimeState, ceval.gil", 12: None},
    "interpreter_next": {8: "PyInterpreterState, next"},
    "interpreter_threads": {8: "PyInterpreterState, tstate_head",
                            11: "PyInterpreterState, threads.head"},
    "interpreter_gil": {8: None, 12: "PyInterpreterState, ceval.gil"},
    "gil_start": {8: "struct _gil_runtime_state, interval"},
    "thread_id": {8: "PyThreadState, thread_id"},
    "thread_native_id": {8: None, 11: "PyThreadState, native_thread_id"},
    "thread_frame": {8: "PyThreadState, frame", 11: None, 13: "PyThreadState, current_frame"},
    "thread_call": {8: None, 10: "PyThreadState, cframe", 13: None},
    "call_previous": {8: None, 10: "CFrame, previous", 11: "_PyCFrame, previous", 13: None},
    "call_frame": {8: None, 11: "_PyCFrame, current_frame", 13: None},
    "frame_previous": {8: "Frame, f_back", 11: "Frame, previous"},
    "frame_code": {8: "Frame, f_code", 13: "Frame, f_executable"},
    "frame_globals": {8: "Frame, f_globals"},
    "frame_instruction": {8: "Frame, f_lasti", 11: "Frame, prev_instr", 13: "Frame, instr_ptr"},
    "frame_is_entry": {8: None, 11: "Frame, is_entry", 12: None},
    "frame_owner": {8: None, 11: "Frame, owner"},
    "frame_stack_top": {8: "Frame, f_stacktop", 10: "Frame, f_stackdepth", 11: "Frame, stacktop",
                        14: "Frame, stackpointer"},
    "frame_locals": {8: "Frame, f_localsplus", 11: "Frame, localsplus"},
    "code_name": {8: "PyCodeObject, co_name", 11: "PyCodeObject, co_qualname"},
    "code_file": {8: "PyCodeObject, co_filename"},
    "code_first_line": {8: "PyCodeObject, co_firstlineno"},
    "code_line_table": {8: "PyCodeObject, co_lnotab", 10: "PyCodeObject, co_linetable"},
    "code_first_traceable": {8: None, 11: "PyCodeObject, _co_firsttraceable"},
    "code_instructions": {8: None, 11: "PyCodeObject, co_code_adaptive"},
    "generator_frame": {8: "PyGenObject, gi_frame", 11: "PyGenObject, gi_iframe"},
    "generator_state": {8: None, 11: "PyGenObject, gi_frame_state"},
    "type_shared_keys": {8: None, 11: "PyHeapTypeObject, ht_cached_keys"},
}
THREAD_LOCAL_BYTECODE = {"frame_copy_index": "Frame, tlbc_index",
                         "code_copies": "PyCodeObject, co_tlbc"}

# From the end of an object's header.
CONSTANTS = [
    ("OBJECT_TYPE", "PyObject, ob_type"), ("OBJECT_LENGTH", "PyVarObject, ob_size"),
    ("OBJECT_LENGTH", "PyASCIIObject, length"), ("BYTES_CONTENT", "PyBytesObject, ob_sval"),
    ("STRING_HASH", "PyASCIIObject, hash"), ("STRING_STATE", "PyASCIIObject, state"),
    ("LIST_ITEMS", "PyListObject, ob_item"), ("SET_MASK", "PySetObject, mask"),
    ("SET_TABLE", "PySetObject, table"), ("DICT_KEYS", "PyDictObject, ma_keys"),
    ("DICT_KEYS + 8", "PyDictObject, ma_values"), ("TYPE_NAME", "PyTypeObject, tp_name"),
    ("TYPE_OBJECT_BYTES", "PyTypeObject, tp_basicsize"), ("TYPE_FLAGS", "PyTypeObject, tp_flags"),
    ("TYPE_BASE", "PyTypeObject, tp_base"), ("TYPE_DICT_OFFSET", "PyTypeObject, tp_dictoffset"),
]

PROGRAM = """
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_pystate.h>
#include <stddef.h>
#if PY_MINOR_VERSION > 8
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION > 10
#include <internal/pycore_frame.h>
typedef _PyInterpreterFrame Frame;
#else
typedef PyFrameObject Frame;
#endif
#if PY_MINOR_VERSION > 13
#include <internal/pycore_interpframe_structs.h>
#define FRAME_OWNED_BY_CSTACK FRAME_OWNED_BY_INTERPRETER
#endif
#include "cpython/layout.h"

#define SAME(ours, theirs) printf("%s %d\\n", #ours, (long)(ours) == (long)(theirs));
#define IN_GIL(field) \\
    (offsetof(struct _gil_runtime_state, field) - offsetof(struct _gil_runtime_state, interval))

static struct cpython_layout layout;

static unsigned state_of(PyASCIIObject string)
{
    return *(unsigned *)&string.state >> layout.string_width_shift;
}

int main(void)
{
    uint64_t words[DEBUG_OFFSET_WORDS];

    if (PY_MINOR_VERSION < 13 ? !cpython_fixed_layout(&layout, PY_MINOR_VERSION)
                              : fread(words, sizeof(words), 1, stdin) != 1 ||
                                    !cpython_published_layout(&layout, words))
        return 1;
    SAME(layout.minor, PY_MINOR_VERSION)
    SAME(layout.object_header, sizeof(PyObject))
    SAME(THREAD_NEXT, offsetof(PyThreadState, next))
    SAME(THREAD_INTERPRETER, offsetof(PyThreadState, interp))
    SAME(offsetof(struct cpython_gil, last_holder), IN_GIL(last_holder))
    SAME(offsetof(struct cpython_gil, locked), IN_GIL(locked))
    SAME(offsetof(struct cpython_gil, condition), IN_GIL(cond))
    SAME(offsetof(struct cpython_gil, switch_mutex), IN_GIL(switch_mutex))
    SAME(STRING_ASCII, state_of((PyASCIIObject){.state.ascii = 1}))
    SAME(STRING_COMPACT, state_of((PyASCIIObject){.state.compact = 1}))
    SAME(4, state_of((PyASCIIObject){.state.kind = PyUnicode_4BYTE_KIND}))
    SAME(layout.ascii_content, sizeof(PyASCIIObject))
    SAME(layout.wide_content, sizeof(PyCompactUnicodeObject))
#if PY_MINOR_VERSION > 10
    SAME(OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR)
#endif
#if PY_MINOR_VERSION > 11
    SAME(OWNED_BY_C_STACK, FRAME_OWNED_BY_CSTACK)
#endif
"""

PUBLISH = """
import ctypes, sys
sys.stdout.buffer.write((ctypes.c_char * 2048).in_dll(ctypes.pythonapi, "_PyRuntime").raw)
"""


@pytest.mark.parametrize("version", SUPPORTED)
def test_layout_matches_the_headers(version, tmp_path):
    headers, minor = config(python(version), "INCLUDEPY"), minor_of(version)
    if not (headers / "Python.h").exists():
        pytest.skip(f"{headers}/Python.h is not installed")
    members = {field: history[max(since for since in history if since <= minor)]
               for field, history in FIELDS.items()}
    members.update({field: version.endswith("t") and minor >= 14 and member
                    for field, member in THREAD_LOCAL_BYTECODE.items()})
    checks = [f"SAME(layout.{field}, {f'offsetof({member})' if member else 'ABSENT'})"
              for field, member in members.items()]
    checks += [f"SAME(sizeof(PyObject) + {name}, offsetof({member}))" for name, member in CONSTANTS]
    source = tmp_path / "layout.c"
    source.write_text(PROGRAM + "\n".join(checks) + "}\n")
    succeed(harness.need("gcc"), "-I", headers, "-I", headers / "internal/mimalloc", "-I", COMMON,
            source, COMMON / "cpython/layout.c", COMMON / "cpython/debug_offsets.c",
            "-o", tmp_path / "layout")

    published = harness.run(python(version), "-c", PUBLISH).stdout if minor >= 13 else b""
    results = harness.run(tmp_path / "layout", input=published).stdout.decode().splitlines()
    assert len(results) > len(checks)
    assert [line for line in results if not line.endswith(" 1")] == []
