#include "python/layouts.h"

#include <stddef.h>

#define NO ABSENT

/* tests/stacks/test_python_layouts.py holds each row against that version's own headers. */
/* clang-format off */
static const struct python_layout layouts[] = {
    /*   thread        call      frame                 code                          string */
    {10, 176, 24, 48,   8, NO,   24, 32, 96, NO, NO,   112, 104, 40, 120,  NO,  NO,  48, 72},
    {11, 152, NO, 56,  16,  8,   48, 32, 56, 68, 69,   128, 112, 72, 136, 168, 184,  48, 72},
    {12, 136, NO, 56,   8,  0,    8,  0, 56, NO, 70,   128, 112, 68, 136, 176, 192,  40, 56},
    {13, 152, 72, NO,  NO, NO,    8,  0, 56, NO, 70,   128, 112, 68, 136, 184, 200,  40, 56},
};
/* clang-format on */

const struct python_layout *python_layout(unsigned minor)
{
    for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++) {
        if (layouts[i].minor == minor)
            return &layouts[i];
    }
    return NULL;
}
