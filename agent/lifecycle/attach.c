/* The slow path of agent_active(): starting an image, a forked child or a thread. */
#include "lifecycle/attach.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "async/watch.h"
#include "calls/call.h"
#include "counters/names.h"
#include "gpu/events.h"
#include "lifecycle/children.h"
#include "lifecycle/exit.h"
#include "lifecycle/identity.h"
#include "lifecycle/image.h"
#include "lifecycle/ownership.h"
#include "lifecycle/sandbox.h"
#include "lifecycle/settings.h"
#include "lifecycle/threads.h"
#include "memory/heap.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/record_locks.h"
#include "sampling/events.h"
#include "sampling/sampler.h"
#include "sampling/usage.h"
#include "thread/descriptor_loan.h"
#include "unwind/unwind.h"
#include "wrappers/stdio_hook.h"

enum phase {
    UNSTARTED, /* also after a fork */
    STARTING,
    MEASURING,
    UNMEASURED,
};

struct process_state {
    uint64_t epoch;
    uint32_t phase;
};

/* Stands in until there is a page that forks wipe, and for good if the kernel has none. */
static struct process_state unwiped;
static struct process_state *state = &unwiped;
static uint64_t latest_epoch;
static uint32_t owner_pid;
static bool loaded;
static bool stood_down;

static __thread struct {
    uint64_t joined;       /* the epoch in which this thread was started */
    uint64_t forked_at_ns; /* CLOCK_BOOTTIME, from before the child that is being made */
    enum lending lending;
    bool borrower_seen;
    bool joining;
} local;

static void move_state_to_wiped_page(void)
{
    struct process_state *page = kernel_map(sizeof(*page));

    if (!page || kernel(SYS_madvise, page, sizeof(*page), MADV_WIPEONFORK) < 0)
        return;
    page->phase = STARTING;
    __atomic_store_n(&state, page, __ATOMIC_RELEASE);
    __atomic_store_n(&agent_epoch, &page->epoch, __ATOMIC_RELEASE);
}

/* A thread that must be asked for its id at every call stays off the fast path. */
static void open_fast_path(void)
{
    if (state != &unwiped && local.lending == LENT_TO_NOBODY)
        this_thread.epoch = local.joined;
}

static void claim_writer(void)
{
    this_thread.tid = kernel(SYS_gettid);
    this_thread.writer = writer_claim(this_thread.tid, clock_now());
    local.joined = state->epoch;
    open_fast_path();
}

/* A signal handler that forks may return into an update of the parent's segment: let it finish. */
static bool update_was_interrupted(void)
{
    if (!this_thread.writer || !this_thread.writer->held_by)
        return false;
    if (segment.limit_bytes)
        segment_leave_decoy();
    return true;
}

static void forget_parent(void)
{
    this_thread = (struct thread){.epoch = NO_EPOCH};
    local.lending = LENT_TO_NOBODY;
    local.joined = 0;
    writer_forget_all();
    segment = (struct segment){.generation = segment.generation + 1};
}

static struct thread_past past_of_first_thread(bool forked, enum ownership ownership)
{
    if (forked || ownership != OWNERSHIP_ADOPTED)
        return (struct thread_past){forked ? PAST_NONE : PAST_UNCOUNTED};
    if (received.kind != HANDOFF_SAME_PROCESS)
        return (struct thread_past){PAST_COUNTED};
    return (struct thread_past){PAST_COUNTED_UNTIL_EXEC, received.queued_ns};
}

/* With signals blocked, and perhaps before libc's and the program's constructors. */
static void start_parts(bool forked, enum ownership ownership)
{
    usage_process_starts(forked, !forked && received.kind == HANDOFF_NONE);
    if (forked)
        io_process_forked();
    else
        stdio_hook_install();
    async_process_starts(forked);
    unwind_process_starts(forked);
    gpu_process_starts(forked);
    counters_process_starts(forked);
    sampling_process_starts(past_of_first_thread(forked, ownership));
    heap_process_starts(forked, settings.memory);
}

static bool start_segment(const struct handoff *handoff, bool forked)
{
    enum ownership ownership = ownership_take(handoff);

    if (ownership == OWNERSHIP_FAILED)
        return false;

    /* The parts keep what they learnt in a parent only if that parent was measured. */
    bool inherited = forked && latest_epoch;

    state->epoch = ++latest_epoch;
    claim_writer();
    if (this_thread.writer)
        image_publish_own(this_thread.writer);
    rprof_release(&segment.process->state, RPROF_RUNNING);
    if (ownership == OWNERSHIP_CREATED) {
        segment.process->start_ns = clock_between(identity_age(handoff), clock_now());
        segment_publish();
    }
    threads_process_starts();
    children_process_starts();
    settings_report_faults();
    start_parts(inherited, ownership);
    return true;
}

static bool start_image(void)
{
    handoff_receive();
    settings_load();
    loaded = true;
    if (!settings.enabled)
        return false;
    sandbox_image_starts();
    if (!received.without_locks)
        record_locks_expect();
    time_namespace_follow(received.time_namespace);
    move_state_to_wiped_page();
    threads_prepare();
    if (received.traced)
        sampler_becomes_traced();
    if (go_runtime_replaces_tls())
        sampler_stays_off();
    return start_segment(&received, false);
}

static bool start_forked_child(void)
{
    time_namespace_follow(time_namespace);

    struct handoff handoff = ownership_handoff(HANDOFF_CHILD);

    handoff.boot_time_ns = local.forked_at_ns;
    local.forked_at_ns = 0;
    forget_parent();
    return settings.children && start_segment(&handoff, true);
}

/* With signals blocked, no handler meets half an agent, and only SIGKILL leaves half a segment. */
static void start_process(void)
{
    uint32_t expected = UNSTARTED;
    uint64_t all = UINT64_MAX, mask;

    kernel(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof(mask));

    bool first = __atomic_compare_exchange_n(&state->phase, &expected, STARTING, false,
                                             __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
    bool measuring = first && (loaded ? start_forked_child() : start_image());

    if (first) {
        owner_pid = state == &unwiped ? kernel(SYS_getpid) : 0;
        rprof_release(&state->phase, measuring ? MEASURING : UNMEASURED);
    }
    kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
    if (measuring) {
        threads_watch_for_end();
        sampling_thread_starts();
    }
}

static void start_thread(void)
{
    local.joining = true;
    signal_fence();
    claim_writer();
    signal_fence();
    local.joining = false;
    threads_watch_for_end();
    sampling_thread_starts();
}

bool attach_is_borrower(void)
{
    if (local.lending == LENT_TO_NOBODY || state->phase == UNSTARTED ||
        kernel(SYS_gettid) == this_thread.tid)
        return false;
    /* An exec will replace this note. */
    if (local.lending == LENT_UNTIL_EXEC && !local.borrower_seen && settings.children)
        children_leave_note("", RPROF_VFORK_WITHOUT_EXEC);
    local.borrower_seen = true;
    return true;
}

/* Not before the child has been seen: this may be a signal handler that runs ahead of the vfork. */
static void take_thread_back(void)
{
    if (local.lending != LENT_UNTIL_EXEC || !local.borrower_seen)
        return;
    local.lending = LENT_TO_NOBODY;
    local.forked_at_ns = 0;
    if (local.joined == state->epoch && local.joined) {
        open_fast_path();
        children_publish_note();
    }
}

static void notice_unwiped_fork(void)
{
    if (owner_pid != kernel(SYS_getpid)) {
        owner_pid = 0;
        unwiped = (struct process_state){0};
    }
}

static bool attach(void)
{
    if (attach_is_borrower() || local.joining)
        return false;
    if (owner_pid && settings.enabled)
        notice_unwiped_fork();
    if (rprof_acquire(&state->phase) == UNSTARTED && !update_was_interrupted())
        start_process();
    take_thread_back();
    if (local.joined && local.joined == state->epoch)
        return true;
    if (rprof_acquire(&state->phase) != MEASURING)
        return false;
    start_thread();
    return true;
}

bool agent_attach(void)
{
    if (stood_down || (state->phase == UNMEASURED && local.lending == LENT_TO_NOBODY))
        return false;

    int saved_errno = errno;
    bool active = attach();

    errno = saved_errno;
    return active;
}

bool agent_enabled(void)
{
    return agent_active() || (settings.enabled && !stood_down);
}

bool attach_has_begun(void)
{
    return loaded;
}

void attach_before_fork(void)
{
    async_forking();
    descriptors_change_begin();
    if (!agent_enabled() || attach_is_borrower())
        return;
    time_namespace_may_change();
    local.forked_at_ns = identity_boot_time();
}

void attach_in_parent(void)
{
    descriptors_change_end();
    if (local.lending == LENT_TO_NOBODY)
        local.forked_at_ns = 0;
}

void attach_in_child(void)
{
    /* Unless an atfork handler has started us. An emulator may have only pretended to wipe. */
    if (local.forked_at_ns)
        *state = (struct process_state){0};
    agent_active();
}

void attach_lend_thread(enum lending lending)
{
    if (!agent_enabled() || attach_is_borrower())
        return;
    if (!local.joined)
        this_thread.tid = kernel(SYS_gettid);
    local.forked_at_ns = identity_boot_time();
    local.borrower_seen = false;
    signal_fence();
    if (local.lending != LENT_FOR_GOOD)
        local.lending = lending;
    signal_fence();
    this_thread.epoch = NO_EPOCH;
}

uint64_t attach_lent_at(void)
{
    return local.forked_at_ns;
}

/* Calls that come later still count in the totals, which need no writer. */
void attach_thread_ends(void)
{
    if (!agent_active())
        return;
    sampling_thread_ends();

    struct writer *writer = this_thread.writer;

    this_thread.writer = NULL;
    signal_fence();
    io_thread_ends();
    if (writer)
        writer_release(writer, clock_now());
}

void attach_stand_down(void)
{
    rprof_store(&stood_down, true);
    rprof_store(&state->epoch, 0);
}

bool attach_has_stood_down(void)
{
    return stood_down;
}
