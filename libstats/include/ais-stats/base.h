/* What every part of libais-stats shares: errors and the version. */
#ifndef AIS_STATS_BASE_H
#define AIS_STATS_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AIS_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A function that can fail returns one of these, and gives its result through a pointer. The
 * library never prints, exits or raises SIGPIPE.
 */
enum ais_status {
    AIS_OK = 0,
    AIS_INVALID_ARGUMENT,
    AIS_NO_MEMORY,
    AIS_NOT_FOUND,
    AIS_NOT_PERMITTED,
    AIS_DAMAGED,     /* a segment or profile is cut short, inconsistent or past a limit */
    AIS_UNSUPPORTED, /* a newer format, or something that this machine lacks */
    AIS_TIMED_OUT,
    AIS_BUSY, /* someone else holds it; the message names them */
    AIS_BROKEN_PIPE,
    AIS_SYSTEM_ERROR
};

/* One line on this thread's latest failure: the cause and, where there is one, the next step. */
AIS_API const char *ais_error_message(void);

AIS_API const char *ais_version(void);

/*
 * The present, for spans and as the instants of a profile count it. Neither a time namespace nor a
 * library that fakes the time shifts these.
 */
AIS_API uint64_t ais_monotonic_ns(void);
AIS_API uint64_t ais_realtime_ns(void);

#ifdef __cplusplus
}
#endif
#endif
