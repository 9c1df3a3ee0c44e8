#include "base/utf8.h"

size_t utf8_length(const char *text)
{
    static const unsigned smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned first = (unsigned char)text[0];

    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first >= 0xf8)
        return 0;

    size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    unsigned code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}
