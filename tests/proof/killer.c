/*
 * killer VICTIM PRELOAD ROUNDS SEED: has victims killed at random moments, takes snapshots of each
 * until then, and holds what it left against its ledger. PRELOAD is "LD_PRELOAD=AGENT".
 */
#include <ais-stats/target.h>

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "ledger.h"
#include "rprof/segment.h"

enum {
    LONGEST_LIFE_NS = 8 * 1000 * 1000,
    LONGEST_START_US = 1500,
    LAST_RESORT_NS = 999999999,
    MOST_STEPS_ON = 20,
};

enum death {
    BY_TIMER,
    IN_AN_UPDATE,
    AT_START,
};

static const struct ais_target_options options = {.size = sizeof(options), .no_stacks = true};
static struct ledger *ledger;
static char segment_path[PATH_MAX];
static uint64_t operations, snapshots, stepped, in_mid_update, before_any_call;

/* A call that the kill cut off between the agent's count and the ledger's is counted. */
static void check_count(const struct ais_io *io, uint64_t at_least, uint64_t at_most)
{
    if (io->ops < at_least || io->ops > at_most + 1 || io->bytes != io->ops * VICTIM_BYTES) {
        fprintf(stderr, "%" PRIu64 " calls of %" PRIu64 " bytes, for %" PRIu64 " to %" PRIu64 "\n",
                io->ops, io->bytes, at_least, at_most);
        require(false, "the counts differ from the ledger");
    }
}

/* `before` is the ledger from before the profile was taken. */
static void check(struct ais_profile *profile, struct ledger before)
{
    for (int thread = 0; thread < VICTIM_THREADS; thread++) {
        struct ais_file file = {0};

        for (ais_id id = 1; profile && id <= ais_profile_count(profile, AIS_FILES); id++) {
            const struct ais_file *row = ais_profile_row(profile, AIS_FILES, id);

            if (strcmp(basename(row->path), (char[]){(char)('0' + thread), '\0'}) == 0)
                file = *row;
        }
        check_count(&file.read, before.threads[thread].reads, ledger->threads[thread].reads);
        check_count(&file.write, before.threads[thread].writes, ledger->threads[thread].writes);
    }
    ais_profile_free(profile);
}

static void await_first_read(pid_t pid)
{
    for (siginfo_t end = {0}; !ledger->threads[0].reads && !end.si_pid;) {
        usleep(50);
        waitid(P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT);
    }
}

static const char *map_segment(void)
{
    int fd = open(segment_path, O_RDONLY);
    const char *segment = mmap(NULL, RPROF_DEFAULT_CAP, PROT_READ, MAP_SHARED, fd, 0);

    require(segment != MAP_FAILED, "cannot map the segment");
    close(fd);
    return segment;
}

static bool has_odd_sequence(const char *segment)
{
    const struct rprof_header *header = (const void *)segment;
    const struct rprof_chunk *chunk;

    for (size_t at = header->header_bytes; at < header->used_bytes; at += chunk->bytes) {
        chunk = (const void *)(segment + at);
        for (size_t i = 0; chunk->flags & RPROF_SEQLOCKED && i < chunk->count; i++) {
            if (*(const uint32_t *)(segment + at + chunk->first + i * chunk->stride) & 1)
                return true;
        }
    }
    return false;
}

static bool step(pid_t pid)
{
    siginfo_t event;

    return ptrace(PTRACE_SINGLESTEP, pid, 0, 0) == 0 && waitid(P_PID, pid, &event, WSTOPPED) == 0;
}

/* An update is too short for a timer to meet it, so this steps into one, and then a little on. */
static void kill_in_an_update(pid_t pid, int steps_on)
{
    siginfo_t event;

    await_first_read(pid);
    if (ptrace(PTRACE_SEIZE, pid, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, pid, 0, 0) == 0 &&
        waitid(P_PID, pid, &event, WSTOPPED) == 0) {
        const char *segment = map_segment();

        stepped++;
        while (!has_odd_sequence(segment) && step(pid))
            continue;
        while (steps_on-- > 0 && step(pid))
            continue;
        munmap((void *)segment, RPROF_DEFAULT_CAP);
    }
    kill(pid, SIGKILL);
}

static void follow_to_the_end(pid_t pid)
{
    struct ais_target *target;
    struct ais_profile *profile;

    await_first_read(pid);
    require(ais_target_attach(pid, &options, &target) == AIS_OK, ais_error_message());
    for (bool ended = false; !ended; snapshots++) {
        ended = ais_target_poll(target);

        struct ledger before = *ledger;

        require(ais_target_snapshot(target, &profile) == AIS_OK, ais_error_message());
        check(profile, before);
    }
    ais_target_close(target);
}

/* A victim that was killed as its agent started may have left no segment, or half of one. */
static void read_remains(void)
{
    struct ais_profile *profile = NULL;
    uint64_t completed = 0;

    if (ais_profile_read((const char *[]){segment_path}, 1, &options, &profile) == AIS_OK) {
        const char *segment = map_segment();

        in_mid_update += has_odd_sequence(segment);
        munmap((void *)segment, RPROF_DEFAULT_CAP);
    }
    check(profile, *ledger);
    unlink(segment_path);
    for (int thread = 0; thread < VICTIM_THREADS; thread++)
        completed += ledger->threads[thread].reads + ledger->threads[thread].writes;
    operations += completed;
    before_any_call += !completed;
}

int main(int argc, char **argv)
{
    require(argc == 5, "usage: killer VICTIM PRELOAD ROUNDS SEED");

    unsigned seed = strtoul(argv[4], NULL, 10);

    ledger = ledger_map();
    putenv(argv[2]);
    for (long round = strtol(argv[3], NULL, 10); round > 0; round--) {
        char life[16];
        pid_t pid;
        int status;
        enum death death = round % 10 == 0 ? AT_START : round % 10 == 1 ? IN_AN_UPDATE : BY_TIMER;

        *ledger = (struct ledger){0};
        snprintf(life, sizeof(life), "%d",
                 death == BY_TIMER ? 1 + rand_r(&seed) % LONGEST_LIFE_NS : LAST_RESORT_NS);
        require(!posix_spawn(&pid, argv[1], NULL, NULL, (char *[]){argv[1], life, NULL}, environ),
                "cannot start the victim");
        snprintf(segment_path, sizeof(segment_path), "%s/rprof.%d", getenv("AIS_STATS_DIR"), pid);
        if (death == BY_TIMER) {
            follow_to_the_end(pid);
        } else if (death == IN_AN_UPDATE) {
            kill_in_an_update(pid, rand_r(&seed) % MOST_STEPS_ON);
        } else {
            usleep(rand_r(&seed) % LONGEST_START_US);
            kill(pid, SIGKILL);
        }
        require(waitpid(pid, &status, 0) == pid && status == SIGKILL, "the victim died otherwise");
        read_remains();
    }
    printf("{\"operations\": %" PRIu64 ", \"snapshots\": %" PRIu64 ", \"in_mid_update\": %" PRIu64
           ", \"before_any_call\": %" PRIu64 ", \"stepped\": %" PRIu64 "}\n",
           operations, snapshots, in_mid_update, before_any_call, stepped);
    return 0;
}
