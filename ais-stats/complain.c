#include "complain.h"

#include <stdarg.h>
#include <stdio.h>

#include <ais-stats/words.h>

bool complain(const char *format, ...)
{
    char line[8192], safe[8192];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    ais_printable(safe, sizeof(safe), line, 0);
    fprintf(stderr, "ais-stats: %s\n", safe);
    return false;
}

bool succeeded(int status)
{
    return status == AIS_OK || complain("%s", ais_error_message());
}
