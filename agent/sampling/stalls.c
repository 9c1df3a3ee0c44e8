#include "sampling/stalls.h"

#include <sys/resource.h>

#include "interrupted.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/text.h"
#include "sampling/faults.h"
#include "sampling/mappings.h"
#include "sampling/usage.h"
#include "sampling/waits.h"
#include "thread/descriptor_loan.h"

enum {
    /* The two clocks are not read at one instant. */
    CLOCK_NOISE_NS = 50 * 1000,
    /* So much is put down to preemptions before the kernel is asked whether that was right. */
    MOST_PRESUMED_NS = 32 * 1000 * 1000,
    /* More time than this for each fault suggests that something else held the thread. */
    LONGEST_FAULT_NS = 20 * 1000 * 1000,
    /* Reading /proc costs a hundredth of the least of these. */
    WORTH_ASKING_NS = 4 * 1000 * 1000,
    WORTH_ASKING_AT_END_NS = 1000 * 1000,
    LIGHTEST_SAMPLE_NS = 500 * 1000,
    SITE_LIFE_NS = 500 * 1000 * 1000, /* of CPU time */
    MEMORY_NS = 100 * 1000 * 1000,    /* of the running means */
    SMALLEST_PAGE_BYTES = 4096,
};

/* A thread's counts so far, or their growth. */
struct reading {
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t called_ns; /* in calls and waits */
    uint64_t blocks;
    uint64_t preemptions;
    uint64_t yields;
    uint64_t faults;
    uint64_t minor_faults;
    uint64_t storage_bytes;
    uint64_t read_bytes; /* by calls */
};

/* A ratio that forgets its past. */
struct mean {
    uint64_t sum_ns;
    uint64_t per;
};

enum stall_kind {
    QUEUED,
    FAULTED,
    BLOCKED, /* its cause is known only once a tick has met a futex call */
    STALL_KINDS
};

static const uint16_t causes[] = {RPROF_TIME_RUN_QUEUE, RPROF_TIME_FAULT, RPROF_TIME_THREAD};

/* The latest place where the thread was seen to stall in one way. */
struct site {
    bool known;
    bool is_here; /* and awaits the stack of the present tick */
    rprof_ref stack;
    uint64_t cpu_ns;      /* when that was */
    uint64_t unplaced_ns; /* in no sample yet */
};

static __thread struct stalls {
    struct reading last;
    struct mean cpu_outside_calls;
    struct mean fault_length;
    uint64_t
        overdrawn_ns; /* by which estimates of CPU time have exceeded the time that there was */
    uint64_t doubtful_ns[STALL_KINDS]; /* of that kind, or else queued */
    uint64_t presumed_ns; /* of stalls beside blocking calls, since the kernel bore one out */
    uint64_t queued_ns;   /* the kernel's count at the last asking, and what was counted since */
    struct site sites[STALL_KINDS];
    bool in_fault;                 /* the present tick stands for CPU time spent on major faults */
    struct rprof_mapping *mapping; /* of the latest fault, or NULL */
    uint64_t unplaced_bytes;
} stalls;

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t scaled(uint64_t amount, uint64_t part, uint64_t whole)
{
    return whole ? (uint64_t)((unsigned __int128)amount * part / whole) : 0;
}

static void mean_add(struct mean *mean, uint64_t time_ns, uint64_t per)
{
    if (mean->sum_ns > MEMORY_NS || mean->per > MEMORY_NS)
        *mean = (struct mean){mean->sum_ns / 2, mean->per / 2};
    mean->sum_ns += time_ns;
    mean->per += per;
}

static struct reading take_reading(uint64_t cpu_ns, bool is_new)
{
    uint64_t since_ns = this_thread.writer->slot->call_start_ns, now_ns = clock_now();
    struct rusage usage = {0};

    if (!is_new)
        kernel(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (struct reading){
        .wall_ns = now_ns,
        .cpu_ns = cpu_ns,
        .called_ns = this_waits.called_ns + (since_ns ? clock_between(since_ns, now_ns) : 0),
        .blocks = usage.ru_nvcsw,
        .preemptions = usage.ru_nivcsw,
        .yields = this_waits.yields,
        .faults = usage.ru_majflt,
        .minor_faults = usage.ru_minflt,
        .storage_bytes = usage.ru_inblock * USAGE_BLOCK_BYTES,
        .read_bytes = this_thread.writer->read_bytes,
    };
}

/* The time in calls falls back while one that has ended is yet to be counted. */
static struct reading advance(uint64_t cpu_ns)
{
    struct reading growth = take_reading(cpu_ns, false);
    uint64_t *counts = (uint64_t *)&growth, *last = (uint64_t *)&stalls.last;

    for (size_t i = 0; i < sizeof(growth) / sizeof(*counts); i++) {
        counts[i] = clock_between(last[i], counts[i]);
        last[i] += counts[i];
    }
    return growth;
}

void stalls_thread_starts(uint64_t cpu_ns, bool is_new)
{
    stalls = (struct stalls){.last = take_reading(cpu_ns, is_new)};
    stalls.last.wall_ns = this_thread.writer->slot->since_ns;
    faults_thread_starts();
}

uint64_t stalls_queued_ns(void)
{
    return stalls.queued_ns;
}

/* The exec has ended the other threads, so what the process's counts have gained is this one's. */
void stalls_include_exec(uint64_t cpu_ns, uint64_t queued_ns)
{
    const struct rprof_usage *before = &segment.process->usage;
    struct reading *last = &stalls.last;
    struct rprof_usage now;

    usage_read(&now, USAGE_CHEAP);
    stalls.queued_ns = queued_ns;
    last->wall_ns = before->time_ns;
    last->cpu_ns = cpu_ns;
    last->blocks -= least(last->blocks, now.voluntary_switches - before->voluntary_switches);
    last->preemptions -=
        least(last->preemptions, now.involuntary_switches - before->involuntary_switches);
    last->faults -= least(last->faults, now.major_faults - before->major_faults);
}

bool stalls_are_possible(uint64_t cpu_ns)
{
    uint64_t wall_ns = clock_between(stalls.last.wall_ns, clock_now());

    return wall_ns > CLOCK_NOISE_NS + clock_between(stalls.last.cpu_ns, cpu_ns) &&
           wall_ns > CLOCK_NOISE_NS + clock_between(stalls.last.called_ns, this_waits.called_ns);
}

static void publish_time(struct writer *writer, enum stall_kind kind, uint64_t time_ns)
{
    waits_add_time(writer,
                   &(struct sample){.weight = time_ns, .cause = causes[kind], .estimated = true});
}

static void add(struct writer *writer, enum stall_kind kind, uint64_t time_ns)
{
    stalls.sites[kind].unplaced_ns += time_ns;
    if (kind == QUEUED)
        stalls.queued_ns += time_ns;
    if (time_ns && kind != BLOCKED)
        publish_time(writer, kind, time_ns);
}

/* The second field of schedstat is the time that the thread has waited for a CPU. */
static void resolve_doubt(struct writer *writer)
{
    char text[80] = "";
    const char *at = text;
    bool harmless = descriptor_loan_begin();

    if (harmless)
        kernel_read_file("/proc/thread-self/schedstat", text, sizeof(text));
    descriptor_loan_end();
    usage_publish_own_reads();
    if (!harmless)
        return;
    text_parse_number(&at, 10);
    at += *at == ' ';

    uint64_t queued_ns = *text ? text_parse_number(&at, 10) : stalls.queued_ns;

    /* Without an answer, nothing says that faults held a thread that was also preempted. */
    if (!*text)
        stalls.doubtful_ns[FAULTED] = 0;
    for (enum stall_kind kind = FAULTED; kind < STALL_KINDS; kind++) {
        uint64_t doubtful_ns = stalls.doubtful_ns[kind];
        uint64_t share_ns = least(doubtful_ns, clock_between(stalls.queued_ns, queued_ns));

        add(writer, QUEUED, share_ns);
        add(writer, kind, doubtful_ns - share_ns);
        if (kind == BLOCKED && share_ns && share_ns == doubtful_ns)
            stalls.presumed_ns = 0;
        stalls.doubtful_ns[kind] = 0;
    }
    stalls.queued_ns = queued_ns;
}

/* Only the CPU time inside calls is not known. A span without a stall shows it exactly. */
static uint64_t length_of_stall(const struct reading *span)
{
    uint64_t off_ns = clock_between(span->cpu_ns, span->wall_ns);
    uint64_t outside_ns = clock_between(span->called_ns, span->wall_ns);
    uint64_t least_ns = clock_between(span->cpu_ns, outside_ns);
    struct mean *share = &stalls.cpu_outside_calls;

    if (!span->preemptions && !span->faults) {
        mean_add(share, outside_ns - least_ns, span->cpu_ns);
        return least_ns > CLOCK_NOISE_NS ? least_ns : 0;
    }
    /* A preemption may come anywhere, but the kernel counts a yield as one, and that is a call. */
    if (!span->blocks && !span->yields)
        return scaled(off_ns, outside_ns, span->wall_ns);
    if (!span->called_ns)
        return off_ns;
    mean_add(share, this_thread.writer->slot->call_start_ns ? 0 : least(span->cpu_ns, outside_ns),
             span->cpu_ns);

    uint64_t computing_ns = stalls.overdrawn_ns + scaled(span->cpu_ns, share->sum_ns, share->per);
    uint64_t stall_ns = least(clock_between(computing_ns, outside_ns), off_ns);

    stalls.overdrawn_ns = least(clock_between(outside_ns, computing_ns), span->cpu_ns);
    return stall_ns > least_ns ? stall_ns : least_ns;
}

/* A fault need not block: a hypervisor may serve it in time that it takes from the thread. */
static bool only_faults_blocked(const struct reading *span, uint64_t stall_ns)
{
    if (span->blocks && span->blocks <= span->faults)
        return true;
    return span->faults && stall_ns <= span->faults * LONGEST_FAULT_NS &&
           (span->called_ns || span->blocks <= 2 * span->faults);
}

static bool presume_only_calls_blocked(const struct reading *span, uint64_t stall_ns)
{
    if (!span->called_ns || !span->preemptions || stalls.sites[BLOCKED].known)
        return false;
    stalls.presumed_ns += stall_ns;
    return stalls.presumed_ns <= MOST_PRESUMED_NS;
}

static void divide(struct writer *writer, const struct reading *span, uint64_t stall_ns)
{
    struct mean *length = &stalls.fault_length;
    bool faulted = only_faults_blocked(span, stall_ns);

    if (faulted && !span->preemptions) {
        if (span->blocks)
            mean_add(length, stall_ns, span->faults);
        add(writer, FAULTED, stall_ns);
        return;
    }

    uint64_t fault_ns =
        least(stall_ns, scaled(least(span->faults, span->blocks), length->sum_ns, length->per));
    uint64_t rest_ns = stall_ns - fault_ns;

    add(writer, FAULTED, fault_ns);
    if (faulted)
        stalls.doubtful_ns[FAULTED] += rest_ns;
    else if (!span->blocks || presume_only_calls_blocked(span, rest_ns))
        add(writer, QUEUED, rest_ns);
    else
        stalls.doubtful_ns[BLOCKED] += rest_ns;
}

/* Calls may have been served from the cache, but each fault has read a page at least. */
static uint64_t faulted_bytes(const struct reading *span)
{
    uint64_t least_bytes = least(span->storage_bytes, span->faults * SMALLEST_PAGE_BYTES);
    uint64_t bytes = clock_between(span->read_bytes, span->storage_bytes);

    if (!span->faults && !(span->minor_faults && stalls.mapping))
        return 0;
    return bytes > least_bytes ? bytes : least_bytes;
}

static struct reading count(struct writer *writer, uint64_t cpu_ns, uint64_t worth_asking_ns)
{
    struct reading span = advance(cpu_ns);

    divide(writer, &span, length_of_stall(&span));
    if (stalls.doubtful_ns[FAULTED] + stalls.doubtful_ns[BLOCKED] >= worth_asking_ns)
        resolve_doubt(writer);
    stalls.unplaced_bytes += faulted_bytes(&span);
    return span;
}

/* An instruction that has faulted has the address, or one near it, in a register. */
static struct rprof_mapping *mapping_in_registers(struct writer *writer, const ucontext_t *context)
{
    struct rprof_mapping *mapping = NULL;

    for (unsigned i = 0; !mapping && i < CPU_GENERAL_REGISTERS; i++)
        mapping = mapping_at(writer, interrupted_register(context, i));
    return mapping;
}

/* A tick that lands in a fault is delivered at the instruction that took it. */
static bool is_at_fault(struct writer *writer, const struct interruption *tick,
                        const struct reading *span)
{
    bool mostly_major = span->faults >= span->minor_faults;

    if (tick->fault_address) {
        stalls.mapping = mapping_at(writer, tick->fault_address);
        stalls.in_fault = tick->in_kernel;
        return true;
    }
    if (!tick->in_kernel || !span->faults || interrupted_system_call(tick->context))
        return false;

    struct rprof_mapping *mapping = mapping_in_registers(writer, tick->context);

    if (!mapping && !mostly_major)
        return false;
    stalls.in_fault = mostly_major;
    if (!faults_are_signalled())
        stalls.mapping = mapping;
    return !faults_are_signalled();
}

static void forget_stale_sites(uint64_t cpu_ns)
{
    for (enum stall_kind kind = FAULTED; kind < STALL_KINDS; kind++) {
        struct site *site = &stalls.sites[kind];

        if (site->is_here || clock_between(site->cpu_ns, cpu_ns) < SITE_LIFE_NS)
            continue;
        *site = (struct site){.cpu_ns = cpu_ns};
        if (kind == FAULTED) {
            stalls.mapping = NULL;
            stalls.unplaced_bytes = 0;
        }
    }
}

bool stalls_count(struct writer *writer, const struct interruption *tick)
{
    struct reading span = count(writer, tick->cpu_ns, WORTH_ASKING_NS);
    bool outside = !this_thread.writer->slot->call_start_ns;
    struct site *sites = stalls.sites;

    stalls.in_fault = false;
    /* A thread is preempted wherever it computes. */
    sites[QUEUED].is_here = outside && (!tick->fault_address || !sites[QUEUED].known);
    sites[FAULTED].is_here = outside && is_at_fault(writer, tick, &span);
    sites[BLOCKED].is_here = outside && interrupted_futex(tick->context);
    forget_stale_sites(tick->cpu_ns);
    faults_counted(span.faults);
    return sites[FAULTED].is_here || sites[BLOCKED].is_here || stalls.in_fault;
}

static void charge_mapping(uint64_t time_ns)
{
    if (stalls.mapping) {
        rprof_add_shared(&stalls.mapping->fault_ns, time_ns);
        rprof_add_shared(&stalls.mapping->storage_bytes, stalls.unplaced_bytes);
    }
    stalls.unplaced_bytes = 0;
}

static void record(struct writer *writer, enum stall_kind kind)
{
    struct site *site = &stalls.sites[kind];
    bool on_file = kind == FAULTED && stalls.mapping;

    if (site->known && kind == FAULTED)
        charge_mapping(site->unplaced_ns);
    if (!site->known || site->unplaced_ns < (kind == FAULTED ? 1 : LIGHTEST_SAMPLE_NS))
        return;
    if (kind == BLOCKED)
        publish_time(writer, kind, site->unplaced_ns);
    sample_record(writer, (struct sample){
                              RPROF_SAMPLE_WAIT,
                              .stack = site->stack,
                              .object = on_file ? stalls.mapping->file : 0,
                              .count = 1,
                              .weight = site->unplaced_ns,
                              .end_ns = stalls.last.wall_ns,
                              .cause = causes[kind],
                              .estimated = true,
                          });
    site->unplaced_ns = 0;
}

void stalls_place(struct writer *writer, struct sample *cpu)
{
    /* Like a call, a fault includes the CPU time that the kernel spends on it. */
    if (stalls.in_fault) {
        add(writer, FAULTED, cpu->weight);
        cpu->cause = RPROF_TIME_FAULT;
        cpu->estimated = true;
        cpu->object = stalls.mapping ? stalls.mapping->file : 0;
    }
    for (enum stall_kind kind = 0; kind < STALL_KINDS; kind++) {
        struct site *site = &stalls.sites[kind];

        if (site->is_here)
            *site = (struct site){true, false, cpu->stack, stalls.last.cpu_ns, site->unplaced_ns};
        record(writer, kind);
    }
}

void stalls_thread_ends(struct writer *writer, uint64_t cpu_ns)
{
    count(writer, cpu_ns, WORTH_ASKING_AT_END_NS);
    for (enum stall_kind kind = 0; kind < STALL_KINDS; kind++)
        record(writer, kind);
}
