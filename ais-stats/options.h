/* The command line. */
#pragma once

#include <ais-stats/report.h>
#include <ais-stats/sampling.h>
#include <ais-stats/target.h>

enum mode {
    LAUNCH = 1 << 0,
    ATTACH = 1 << 1,
    WATCH_ALL = 1 << 2,
    READ = 1 << 3,
    DIFF = 1 << 4,
    LIST = 1 << 5,
    CLEAN = 1 << 6,
    SERVE = 1 << 7,
};

enum color {
    COLOR_AUTO,
    COLOR_ALWAYS,
    COLOR_NEVER,
};

/* Ends at NULL, unless it is empty. */
struct words {
    const char **items;
    size_t count;
};

struct options {
    enum mode mode;
    char **command;     /* of a launch */
    struct words files; /* to read or compare */
    unsigned pid;
    const char *address;
    bool immediately, read, diff, list, clean, watch, help, version, table;

    struct words outputs;
    struct words descriptors;
    const char *format;
    unsigned color; /* enum color */
    unsigned sort;  /* enum ais_sort */
    unsigned top;
    unsigned group_by; /* 1 for directories */
    unsigned stacks;   /* a set of enum ais_stacks */
    bool by_rank;
    struct words include;
    struct words exclude;
    uint64_t from_ns;
    uint64_t to_ns;
    const char *phase;
    struct words rules; /* of --fail-on */

    uint64_t duration_ns;
    uint64_t every_ns;
    uint64_t checkpoint_ns;
    unsigned max_ended;
    unsigned ready_fd; /* 0 for none */
    bool wait_all;
    bool debuginfod;

    /* These are also in the environment, where the agent finds them. */
    const char *interval;
    const char *method;
    const char *gpu_sampling;
};

/* Complains and returns false if the command line makes no sense. */
bool options_parse(int argc, char **argv, struct options *options);

struct ais_target_options options_for_target(const struct options *options);

/* For a report that goes to `fd`, in the format of --format, else of `path`, else as text. */
struct ais_report_options options_for_report(const struct options *options, int fd,
                                             const char *path);
