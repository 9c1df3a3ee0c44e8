#include "lifecycle/exec.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lifecycle/attach.h"
#include "lifecycle/children.h"
#include "lifecycle/environment.h"
#include "lifecycle/exit.h"
#include "lifecycle/image.h"
#include "lifecycle/inspection.h"
#include "lifecycle/ownership.h"
#include "lifecycle/settings.h"
#include "platform/kernel.h"
#include "platform/memory.h"
#include "rprof/program.h"
#include "sampling/events.h"
#include "sampling/stalls.h"
#include "signals/tick_signal.h"

enum {
    MOST_STACK_BYTES = 8192,
};

enum role {
    REPLACING, /* a measured image */
    SPAWNING,
    BORROWING, /* in a vfork child */
    UNMEASURED,
};

struct plan {
    const struct launch *launch;
    enum role role;
    const char *executable; /* NULL if the call is expected to fail */
    enum rprof_obstacle obstacle;
};

/* For a large environment. A vfork child cannot unmap it, so it waits here for the next launch. */
static __thread struct {
    void *pages;
    size_t bytes;
} large_room;

static struct handoff handoff_for(enum role role)
{
    static const enum handoff_kind kinds[] = {
        [REPLACING] = HANDOFF_SAME_PROCESS,
        [SPAWNING] = HANDOFF_CHILD,
        [BORROWING] = HANDOFF_CHILD,
        [UNMEASURED] = HANDOFF_NONE,
    };
    struct handoff handoff = ownership_handoff(kinds[role]);

    if (role == BORROWING)
        handoff.boot_time_ns = attach_lent_at();
    if (role == REPLACING)
        handoff.queued_ns = stalls_queued_ns();
    return handoff;
}

static int call_in_room(const struct plan *plan, void *room, size_t bytes)
{
    const struct launch *launch = plan->launch;
    char *const *original = launch->environment;

    if (rprof_obstacle_refuses_preload(plan->obstacle))
        return launch->call(launch, environment_without_agent(room, bytes, original));
    /* With no agent to hide them, additions would show. */
    if (plan->obstacle)
        return launch->call(launch, original);

    int error = launch->call(
        launch, environment_with_agent(room, bytes, original, handoff_for(plan->role)));

    return error == E2BIG ? launch->call(launch, original) : error;
}

static void free_large_room(void)
{
    if (large_room.pages)
        kernel_unmap(large_room.pages, large_room.bytes);
    large_room.pages = NULL;
}

static int call(const struct plan *plan)
{
    const struct launch *launch = plan->launch;
    size_t bytes = environment_bytes(launch->environment);

    if (bytes <= MOST_STACK_BYTES) {
        char *room[bytes / sizeof(char *) + 1];

        return call_in_room(plan, room, bytes);
    }
    free_large_room();
    large_room.bytes = bytes;
    large_room.pages = kernel_map(bytes);

    int error = large_room.pages ? call_in_room(plan, large_room.pages, bytes)
                                 : launch->call(launch, launch->environment);

    free_large_room();
    return error;
}

static int call_with_signals(const struct plan *plan)
{
    sampling_before_exec(plan->role == REPLACING);

    int error = call(plan);

    tick_signal_after_exec();
    return error;
}

static int replace_image(const struct plan *plan)
{
    const struct launch *launch = plan->launch;
    struct rprof_process *process = segment.process;
    uint32_t state = rprof_load(&process->state);
    rprof_ref image = rprof_load(&process->image);
    struct writer *writer;

    image_ends();
    if (plan->obstacle && strings_are_readable(launch->arguments) && (writer = agent_writer())) {
        image_publish_unmeasured(writer, plan->executable, launch->arguments, launch->environment,
                                 plan->obstacle);
        writer_leave(writer);
    }
    rprof_release(&process->state, RPROF_EXECUTING);
    /* No agent would come to remove it. */
    if (plan->obstacle || environment_leaves_segment(launch->environment) ||
        !ownership_outlasts_exec())
        ownership_give_up();

    int error = call_with_signals(plan);

    rprof_store(&process->image, image);
    rprof_release(&process->state, state);
    return error;
}

static bool is_excluded(const struct launch *launch, enum role role)
{
    /* Under ldd the loader only lists the libraries, and tools copy whatever it lists. */
    return (role != REPLACING && !settings.children) ||
           environment_find(launch->environment, "LD_TRACE_LOADED_OBJECTS");
}

static int carry_out(const struct plan *plan)
{
    const struct launch *launch = plan->launch;

    if (plan->role == REPLACING && plan->executable)
        return replace_image(plan);
    if (plan->role == BORROWING)
        children_leave_note(plan->executable, plan->obstacle);

    int error = call_with_signals(plan);

    if (plan->role == BORROWING)
        children_leave_note(NULL, RPROF_NO_OBSTACLE);
    if (launch->child && !error)
        children_started(*launch->child, plan->executable ? plan->executable : launch->path,
                         plan->obstacle);
    return error;
}

static enum role find_role(const struct launch *launch)
{
    if (agent_active())
        return launch->child ? SPAWNING : REPLACING;
    return attach_is_borrower() && !launch->child ? BORROWING : UNMEASURED;
}

static int launch_from(const struct launch *launch, const char *path)
{
    struct inspection program = inspect_program(launch->directory_fd, path);
    struct plan plan = {launch, find_role(launch), program.executable, program.obstacle};

    if (is_excluded(launch, plan.role))
        plan.obstacle = RPROF_CHILDREN_EXCLUDED;
    return carry_out(&plan);
}

static bool is_well_formed(const struct launch *launch)
{
    return launch->path &&
           (launch->environment == environ || strings_are_readable(launch->environment));
}

int launch_program(const struct launch *launch)
{
    /* The filter outlives an exec, and would kill the next agent. */
    if (attach_has_stood_down() && settings.agent_path)
        return call(&(struct plan){launch, UNMEASURED, NULL, RPROF_AGENT_UNREACHABLE});
    if (!agent_enabled() || !settings.agent_path || !is_well_formed(launch))
        return launch->call(launch, launch->environment);

    if (!launch->search || strchr(launch->path, '/'))
        return launch_from(launch, launch->path);

    char found[search_bytes(launch->path)];

    return launch_from(launch, search_for_program(text_in(found, sizeof(found)), launch->path));
}
