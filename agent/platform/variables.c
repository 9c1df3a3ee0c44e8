#include "platform/variables.h"

#include <string.h>

struct text setting_copies;

const char *variable_value(const char *variable, const char *name)
{
    for (; *name && *name != '='; name++, variable++) {
        if (*variable != *name)
            return NULL;
    }
    return *variable == '=' ? variable + 1 : NULL;
}

const char *settings_next(const char *variable)
{
    const char *next = variable ? variable + strlen(variable) + 1 : setting_copies.bytes;

    return next < setting_copies.bytes + setting_copies.length ? next : NULL;
}

const char *agent_setting(const char *name)
{
    for (const char *variable = NULL; (variable = settings_next(variable));) {
        const char *value = variable_value(variable, name);

        if (value)
            return value;
    }
    return NULL;
}
