/* AddressSanitizer's shared runtime refuses to start behind a preloaded library, unless told. */
#include "platform/compiler.h"

const char *__asan_default_options(void);

EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
