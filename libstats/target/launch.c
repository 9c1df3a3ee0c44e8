/* Targets that the caller starts, and whose segments it collects. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/failure.h"
#include "decode/parts.h"
#include "outside/outside.h"
#include "proc/proc.h"
#include "proc/sandbox.h"
#include "rprof/program.h"
#include "target/obstacles.h"
#include "target/target.h"

#define AGENT_NAME "libais-agent.so"

static uint64_t new_run_id(void)
{
    uint64_t id;

    if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
        id = now_on(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    return id | 1;
}

/* Ours, then the nearest launches around it. */
static char *run_setting(uint64_t run_id)
{
    const int outer_length = (RPROF_MAX_RUNS - 1) * (int)sizeof("0123456789abcdef") - 1;
    const char *outer = getenv("AIS_STATS_RUN");
    char *setting;

    outer = outer ? outer : "";
    return asprintf(&setting, "AIS_STATS_RUN=%016" PRIx64 "%s%.*s", run_id, *outer ? ":" : "",
                    outer_length, outer) < 0
               ? NULL
               : setting;
}

/* The agent comes last, after a sanitizer that must be first, and replaces any other copy. */
static char *preload_setting(const char *agent)
{
    const char *rest = getenv("LD_PRELOAD");
    char *setting = NULL;
    size_t size;
    FILE *text = open_memstream(&setting, &size);

    if (!text)
        return NULL;
    fputs("LD_PRELOAD=", text);
    for (size_t length; rest && *(rest += strspn(rest, ": ")); rest += length) {
        length = strcspn(rest, ": ");
        const char *slash = memrchr(rest, '/', length);
        if (strncmp(slash ? slash + 1 : rest, AGENT_NAME, strlen(AGENT_NAME)) != 0)
            fprintf(text, "%.*s:", (int)length, rest);
    }
    fputs(agent, text);
    fclose(text);
    return setting;
}

static char *forbidden_setting(uint32_t calls)
{
    char *setting;

    return asprintf(&setting, RPROF_FORBIDDEN_VARIABLE "=%" PRIu32, calls) < 0 ? NULL : setting;
}

static bool make_environment(struct ais_target *target, const char *agent)
{
    char *absolute = realpath(target->options.directory, NULL);
    char **setting = target->environment;
    uint32_t forbidden = 0;

    if (asprintf(setting, "AIS_STATS_DIR=%s", absolute ? absolute : target->options.directory) < 0)
        *setting = NULL;
    free(absolute);
    if (!*setting || !(*++setting = run_setting(target->run_id)))
        return false;
    if ((target->names_jit = jit_names_are_wanted())) {
        if (!jit_names_make_settings(setting + 1))
            return false;
        setting += JIT_SETTINGS;
    }
    if (!sandbox_admits_agent(&forbidden))
        target->root->obstacle = RPROF_INHERITED_FILTER;
    if (rprof_obstacle_refuses_preload(target->root->obstacle))
        return true;
    if (!(*++setting = preload_setting(agent)) ||
        (forbidden && !(*++setting = forbidden_setting(forbidden))))
        return false;
    bool needs_deep = !getenv("AIS_STATS_DEEP") && !target->root->obstacle &&
                      outside_enters_rings_itself(target->program);
    return !needs_deep || (*++setting = strdup("AIS_STATS_DEEP=1"));
}

static char *quote_arguments(char *const arguments[])
{
    char words[PATH_MAX];
    size_t length = 0;

    for (; *arguments && length < sizeof(words); arguments++)
        length += (size_t)snprintf(words + length, sizeof(words) - length, "%s", *arguments) + 1;
    return quote_command(words, length < sizeof(words) ? length : sizeof(words));
}

/* Without the directory the program still runs, and is seen from outside. */
static void start_collecting(struct ais_target *target)
{
    const char *directory = strchr(target->environment[0], '=') + 1; /* as the agents name it */
    struct folder *folder = folder_open(target, directory);
    int error =
        folder ? presence_collect(&folder->presence, folder_fd(folder), directory, target->run_id)
               : errno;

    if (error) {
        gap_for_no_segment(target->ended, target->options.directory, error);
        target->agent_failed = true;
    }
}

enum ais_status ais_launch_prepare(const char *program, char *const arguments[], const char *agent,
                                   const struct ais_target_options *options,
                                   struct ais_target **result)
{
    if (!program || !arguments || !agent)
        return fail(AIS_INVALID_ARGUMENT, "a launch needs a program, its arguments and the agent");
    if (strpbrk(agent, ": "))
        return fail(AIS_INVALID_ARGUMENT,
                    "LD_PRELOAD cannot carry the space or colon in %s; move ais-stats elsewhere",
                    agent);
    enum ais_status status = target_new(options, result);
    if (status != AIS_OK)
        return status;

    struct ais_target *target = *result;
    target->run.key = target->run_id = new_run_id();
    struct member *root = target->root = member_add(target, &(struct rprof_identity){0}, 0);
    target->program = strdup(program);
    if (root) {
        root->obstacle = program_obstacle(program);
        root->command = quote_arguments(arguments);
        root->executable = strdup(program);
        root->rank = rprof_rank_in(environ);
    }
    if (!root || !target->program || !make_environment(target, agent)) {
        ais_target_close(target);
        *result = NULL;
        return fail(AIS_NO_MEMORY, "out of memory");
    }
    start_collecting(target);
    memory_watch_find_cgroup(&target->memory, &root->watch, getpid());
    target->announced_ns = target->attached_ns;
    root->start_ns = now_on(CLOCK_REALTIME);
    return AIS_OK;
}

char *const *ais_launch_environment(const struct ais_target *target)
{
    return target->environment;
}

void ais_launch_started(struct ais_target *target, int pid)
{
    struct member *root = target->root;
    uid_t user;

    proc_identify(pid, &root->identity, &user, &root->pid);
    root->ppid = getpid();
    target_open_pidfd(target);
    if (root->obstacle || target->agent_failed)
        member_look_from_outside(target, root);
    else
        target->next_walk_ns = now_on(CLOCK_MONOTONIC) + AGENT_START_TIME;
    namespace_mounts(root->mount_ns, pid); /* now, while we have nothing else to do */
}

int ais_launch_rank(void)
{
    return rprof_rank_number(rprof_rank_in(environ));
}
