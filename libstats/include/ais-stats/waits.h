/* All of a thread's time: what it waited for, and on which line. */
#ifndef AIS_STATS_WAITS_H
#define AIS_STATS_WAITS_H

#include <ais-stats/profile.h>

enum {
    AIS_WAITS = AIS_WAIT_TABLES, /* struct ais_wait */
    AIS_BLOCKED,                 /* struct ais_blocked */
    AIS_THREAD_CAUSES            /* struct ais_thread_cause */
};

/* The time that one line waited for one thing, in I/O calls too. Summed from the samples. */
struct ais_wait {
    uint32_t cause; /* enum ais_time_cause */
    const char *object;
    ais_id location;
    bool estimated; /* no wrapper timed some of it */
    uint64_t time_ns;
    uint64_t blamed_ns; /* the part that is taken to have held the job up; the rest is idleness */
};

/* As the kernel showed it. */
enum ais_thread_state {
    AIS_THREAD_UNKNOWN,
    AIS_THREAD_RUNNING,
    AIS_THREAD_SLEEPING,
    AIS_THREAD_UNINTERRUPTIBLE,
    AIS_THREAD_STOPPED
};

/*
 * A thread at the snapshot, or one that was waiting when its process died. One that is running has
 * the cause AIS_TIME_CPU, and the stack of its latest sample.
 */
struct ais_blocked {
    ais_id process;
    int32_t tid;
    uint32_t cause;
    const char *object;
    int32_t holder_tid; /* -1 if there is none, or it is not known */
    ais_id stack;
    uint64_t elapsed_ns;
    const char *name;
    uint32_t state;       /* enum ais_thread_state */
    int32_t holder_pid;   /* -1 if it is not known */
    bool estimated;       /* no wrapper saw the wait: `elapsed_ns` is the time since it last ran */
    bool estimated_stack; /* a caller was found by searching the stack */
    bool inspected;       /* the reader has checked the wait from outside, so `stuck` is known */
    bool stuck;           /* it slept throughout the look, and only its holder can end the wait */
};

/* A part of a thread's lifetime. A thread's parts do not overlap, and add up to its thread_ns. */
struct ais_thread_cause {
    ais_id thread;
    uint32_t cause;
    bool estimated;
    uint64_t recorded_ns; /* the library's own */
    uint64_t time_ns;
};

enum {
    AIS_CRITICAL_PATH = AIS_WAIT_TABLES + 4, /* struct ais_path_part */
    AIS_VERDICT                              /* struct ais_verdict_line */
};

/* How the critical path came to a thread. */
enum ais_path_link {
    AIS_LINK_NONE,
    AIS_LINK_WAITED,   /* another waited for it */
    AIS_LINK_POLLED,   /* another slept in a loop, until it had finished */
    AIS_LINK_HELD,     /* it held the lock that another waited for */
    AIS_LINK_MEANWHILE /* it worked while the path was in a wait that nobody is known to end */
};

/* The elapsed time that one line spent on one thing. The rows add up to the totals' elapsed_ns. */
struct ais_path_part {
    uint32_t cause;     /* enum ais_time_cause */
    const char *object; /* a file, folder, peer or lock; failing that, `command` */
    ais_id location;
    const char *command; /* "" in the launched program and in its workers */
    uint64_t time_ns;
    bool idle; /* a wait for more work, while no thread had any */
    /* The rest is true of most of that time. */
    ais_id process;
    ais_id sample;
    uint32_t link; /* enum ais_path_link */
    ais_id waiter; /* the sample of the wait that led here, or 0 */
    ais_id waiter_stack;
};

/* The largest parts of the critical path, in words. */
struct ais_verdict_line {
    const char *text;
    uint64_t time_ns;
    uint64_t whole_ns; /* the elapsed time, or as much of it as an outside view watched */
    bool idle;
};

enum {
    AIS_HOLDS = AIS_WAIT_TABLES + 6 /* struct ais_hold */
};

/* What the holder of a lock, or of the GIL, did while other threads waited for it. */
struct ais_hold {
    ais_id process;
    const char *object; /* as in their waits */
    uint32_t cause;     /* of the holder's own time */
    ais_id stack;       /* the holder's */
    ais_id location;    /* the line of that stack that is to blame */
    uint64_t time_ns;   /* that they waited meanwhile, summed over them */
};

#endif
