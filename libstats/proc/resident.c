#include "proc/resident.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "proc/proc.h"

enum {
    STATUS_BYTES = 16384, /* room for a long list of groups */
};

static uint64_t bytes_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);

    return found ? strtoull(found + strlen(label), NULL, 10) * 1024 : AIS_UNKNOWN;
}

static bool has_pending_kill(const char *status)
{
    const char *found = strstr(status, "\nShdPnd:");

    return found && strtoull(found + strlen("\nShdPnd:"), NULL, 16) >> (SIGKILL - 1) & 1;
}

bool proc_resident(int pid, struct ais_resident *resident)
{
    char text[STATUS_BYTES];

    proc_read(pid, "status", text, sizeof(text));
    *resident = (struct ais_resident){
        bytes_after(text, "\nRssAnon:"),
        bytes_after(text, "\nRssFile:"),
        bytes_after(text, "\nRssShmem:"),
        bytes_after(text, "\nVmSwap:"),
    };
    return resident->anonymous_bytes != AIS_UNKNOWN && !has_pending_kill(text);
}

bool proc_is_being_killed(int pid)
{
    char text[STATUS_BYTES];

    proc_read(pid, "status", text, sizeof(text));
    return has_pending_kill(text);
}

bool proc_sharing(int pid, struct proc_sharing *sharing)
{
    /* No count is of private anonymous pages, but each of these includes them all. */
    static const char *const bounds[] = {"\nPrivate_Dirty:", "\nPss_Anon:", "\nAnonymous:"};
    char text[2048];

    proc_read(pid, "smaps_rollup", text, sizeof(text));
    *sharing = (struct proc_sharing){bytes_after(text, "\nPss:"), bytes_after(text, "\nAnonymous:"),
                                     AIS_UNKNOWN};
    for (size_t i = 0; i < sizeof(bounds) / sizeof(*bounds); i++)
        if (bytes_after(text, bounds[i]) < sharing->private_bytes)
            sharing->private_bytes = bytes_after(text, bounds[i]);
    return sharing->proportional_bytes != AIS_UNKNOWN && sharing->anonymous_bytes != AIS_UNKNOWN;
}
