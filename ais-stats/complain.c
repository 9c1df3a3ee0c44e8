#include "complain.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include <ais-stats/base.h>

bool complain(const char *format, ...)
{
    char line[8192];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    for (char *at = line; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    fprintf(stderr, "ais-stats: %s\n", line);
    return false;
}

bool succeeded(int status)
{
    return status == AIS_OK || complain("%s", ais_error_message());
}
