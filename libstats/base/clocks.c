#include "base/clocks.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ais-stats/base.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int (*read_clock)(clockid_t clock, struct timespec *time) = clock_gettime;
static struct rprof_clock_offsets offsets;

/* The file describes a process's future children, who may be bound for another namespace. */
static void read_offsets(void)
{
    struct stat own, childrens;
    char path[64], text[128] = "";

    if (stat("/proc/self/ns/time", &own) < 0 ||
        stat("/proc/self/ns/time_for_children", &childrens) < 0)
        return;
    snprintf(path, sizeof(path), "/proc/%d/timens_offsets", getppid());

    FILE *file = fopen(own.st_ino == childrens.st_ino ? "/proc/self/timens_offsets" : path, "re");

    if (!file)
        return;
    if (fread(text, 1, sizeof(text) - 1, file))
        offsets = rprof_parse_clock_offsets(text);
    fclose(file);
}

/* libc's own function, since a preloaded library that fakes the time replaces the usual one. */
static void find_clocks(void)
{
    void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);

    if (libc)
        read_clock = dlsym(libc, "clock_gettime");
    read_offsets();
}

struct rprof_clock_offsets clock_offsets(void)
{
    pthread_once(&once, find_clocks);
    return offsets;
}

uint64_t now_on(clockid_t clock)
{
    struct rprof_clock_offsets shift = clock_offsets();
    struct timespec now;

    if (read_clock(clock, &now) < 0)
        return 0;
    if (clock == CLOCK_MONOTONIC)
        return timespec_ns(now) - (uint64_t)shift.monotonic_ns;
    return timespec_ns(now) - (clock == CLOCK_BOOTTIME ? (uint64_t)shift.boot_ns : 0);
}

uint64_t ais_monotonic_ns(void)
{
    return now_on(CLOCK_MONOTONIC);
}

uint64_t ais_realtime_ns(void)
{
    return now_on(CLOCK_REALTIME);
}
