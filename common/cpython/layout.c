#include "cpython/layout.h"

#define NO ABSENT

enum {
    OLDEST = 8,
    NEWEST = 12,
};

/* tests/stacks/test_python_layouts.py holds each column against that version's own headers. */
bool cpython_fixed_layout(struct cpython_layout *layout, unsigned minor)
{
    if (minor < OLDEST || minor > NEWEST)
        return false;

#define OF(...) ((const uint16_t[NEWEST - OLDEST + 1]){__VA_ARGS__})[minor - OLDEST]
    /* clang-format off */
    *layout = (struct cpython_layout){
        .minor = (uint8_t)minor,
        .object_header = 16,
        .frame_copy_index = NO,
        .code_copies = NO,
        .thread_bytes = NO,
        .string_width_shift = 2,
        /*                          3.8  3.9 3.10 3.11 3.12 */
        .runtime_interpreters = OF(  32,  32,  32,  40,  40),
        .runtime_gil          = OF(1152, 352, 352, 360,  NO),
        .interpreter_threads  = OF(   8,   8,   8,  16,  72),
        .interpreter_gil      = OF(  NO,  NO,  NO,  NO, 384),
        .thread_id            = OF( 176, 176, 176, 152, 136),
        .thread_native_id     = OF(  NO,  NO,  NO, 160, 144),
        .thread_frame         = OF(  24,  24,  24,  NO,  NO),
        .thread_call          = OF(  NO,  NO,  48,  56,  56),
        .call_previous        = OF(  NO,  NO,   8,  16,   8),
        .call_frame           = OF(  NO,  NO,  NO,   8,   0),
        .frame_previous       = OF(  24,  24,  24,  48,   8),
        .frame_code           = OF(  32,  32,  32,  32,   0),
        .frame_globals        = OF(  48,  48,  48,   8,  24),
        .frame_instruction    = OF( 104, 104,  96,  56,  56),
        .frame_is_entry       = OF(  NO,  NO,  NO,  68,  NO),
        .frame_owner          = OF(  NO,  NO,  NO,  69,  70),
        .frame_stack_top      = OF(  72,  72,  80,  64,  64),
        .frame_locals         = OF( 360, 360, 352,  72,  72),
        .frame_bytes          = OF( 112, 112, 112,  72,  72),
        .code_name            = OF( 112, 112, 112, 128, 128),
        .code_file            = OF( 104, 104, 104, 112, 112),
        .code_first_line      = OF(  40,  40,  40,  72,  68),
        .code_line_table      = OF( 120, 120, 120, 136, 136),
        .code_first_traceable = OF(  NO,  NO,  NO, 168, 176),
        .code_instructions    = OF(  NO,  NO,  NO, 184, 192),
        .code_bytes           = OF( 128, 128, 128, 184, 192),
        .generator_frame      = OF(  16,  16,  16,  80,  72),
        .generator_state      = OF(  NO,  NO,  NO,  75,  67),
        .type_shared_keys     = OF(  NO,  NO,  NO, 872, 880),
        .ascii_content        = OF(  48,  48,  48,  48,  40),
        .wide_content         = OF(  72,  72,  72,  72,  56),
    };
    /* clang-format on */
    return true;
}
