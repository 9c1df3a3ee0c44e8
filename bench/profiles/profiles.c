/* How the time and memory of reports and merges grow. Each is measured in a process of its own. */
#include "analysis/seal.h"
#include "profile/builder.h"

#include <ais-stats/report.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 5,
    MANY_FILES = 200000,
    MANY_RANKS = 1000,
    RANK_FILES = 1000, /* the same in every rank, so that the result hardly grows */
};

struct job {
    int *inputs;
    size_t count;
    enum ais_format format;
};

struct cost {
    double ms[ROUNDS]; /* sorted */
    double mib;
};

static void check(bool is_well)
{
    if (is_well)
        return;
    fprintf(stderr, "failed: %s\n", ais_error_message());
    exit(1);
}

/* Each file is opened, read once and closed. */
static struct ais_profile *dataset_run(unsigned rank, unsigned files)
{
    struct ais_profile *profile = profile_new();
    struct ais_run run = {rank + 1, "node", "train", rank, 1, 1, 1000000000};
    struct ais_process process = {rank + 1, 0, profile_add(profile, AIS_RUNS, &run),
                                  .state = AIS_EXITED};
    char path[64];

    profile_add(profile, AIS_PROCESSES, &process);
    for (unsigned i = 0; i < files; i++) {
        struct ais_io read = {1, 4096 + i * 7919 % 100000, 0, 2000 + i * 104729ULL % 50000};
        struct ais_file file = {path,
                                0,
                                AIS_KIND_FILE,
                                0,
                                read.bytes,
                                read,
                                .metadata = {{1, 0, 3000 + i % 999}, {1, 0, 500 + i % 99}}};

        snprintf(path, sizeof path, "/datasets/images/train/n%04u/image_%07u.jpg", i % 1000, i);
        profile_add(profile, AIS_TRANSFERS,
                    &(struct ais_transfer){profile_add(profile, AIS_FILES, &file), .read = read});
    }
    check(profile_seal(profile) == AIS_OK);
    return profile;
}

static struct rusage wait_for(pid_t child)
{
    struct rusage usage;
    int status;

    check(wait4(child, &status, 0, &usage) == child && status == 0);
    return usage;
}

/* Made by a child, so that its memory counts against nothing that is measured. */
static int saved_run(unsigned rank, unsigned files)
{
    struct ais_report_options options = {sizeof options, AIS_FORMAT_RPROF};
    int fd = memfd_create("profile", 0);
    pid_t child = fork();

    if (!child)
        _exit(ais_report_write(dataset_run(rank, files), fd, &options));
    wait_for(child);
    return fd;
}

static enum ais_status load_input(void *job, size_t index, struct ais_profile **profile)
{
    int fd = ((const struct job *)job)->inputs[index];

    lseek(fd, 0, SEEK_SET);
    return ais_profile_load_fd(fd, profile);
}

static enum ais_status do_job(struct job *job)
{
    struct ais_report_options options = {sizeof options, job->format};
    struct ais_profile *profile;

    check(ais_profile_merge(load_input, job, job->count, &profile) == AIS_OK);
    check(ais_profile_count(profile, AIS_PROCESSES) == job->count);
    return ais_report_write(profile, open("/dev/null", O_WRONLY), &options);
}

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void measure(struct job job, struct cost *cost, int round)
{
    double start_ms = now_ms();
    pid_t child = fork();

    if (!child)
        _exit(do_job(&job));

    struct rusage usage = wait_for(child);
    double ms = now_ms() - start_ms;

    cost->mib = (double)usage.ru_maxrss / 1024;
    for (; round && cost->ms[round - 1] > ms; round--)
        cost->ms[round] = cost->ms[round - 1];
    cost->ms[round] = ms;
}

static void compare(const char *what, struct job tenth, struct job whole, const char *target)
{
    struct cost small;
    struct cost large;

    for (int round = 0; round < ROUNDS; round++) {
        measure(tenth, &small, round);
        measure(whole, &large, round);
    }
    printf("%s: %.0f ms (%.0f-%.0f), %.0f MiB; %.1f x the time and %.1f x the memory of a tenth; "
           "target: %s\n",
           what, large.ms[ROUNDS / 2], large.ms[0], large.ms[ROUNDS - 1], large.mib,
           large.ms[ROUNDS / 2] / small.ms[ROUNDS / 2], large.mib / small.mib, target);
    fflush(stdout);
}

int main(void)
{
    static const char *const formats[] = {"text",       "json",  "csv", "html",
                                          "prometheus", "rprof", NULL};
    static int ranks[MANY_RANKS];
    int few = saved_run(0, MANY_FILES / 10);
    int many = saved_run(0, MANY_FILES);
    char what[64];

    for (const char *const *name = formats; *name; name++) {
        enum ais_format format;

        check(ais_format_named(*name, &format) == AIS_OK);
        snprintf(what, sizeof what, "load 200,000 files and write %s", *name);
        compare(what, (struct job){&few, 1, format}, (struct job){&many, 1, format},
                "under 1000 ms and 200 MiB, about 10 x the time");
    }
    for (unsigned rank = 0; rank < MANY_RANKS; rank++)
        ranks[rank] = saved_run(rank, RANK_FILES);
    compare("merge 1,000 profiles of 1,000 files", (struct job){ranks, MANY_RANKS / 10},
            (struct job){ranks, MANY_RANKS}, "about 10 x the time, about 1 x the memory");
    return 0;
}
