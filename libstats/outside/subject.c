#include "outside/subject.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clocks.h"
#include "outside/python.h"
#include "proc/sandbox.h"
#include "rprof/names.h"

/* The maps are read again after so many times what that takes. */
enum {
    STALE_REST_FACTOR = 100,
    USUAL_REST_FACTOR = 1000, /* another library may have taken the place of one that was there */
};

void subject_list(struct subject *subject)
{
    free(subject->tasks);
    subject->tasks = tasks_list(subject->pid, &subject->count);
}

/*
 * Unlike process_vm_readv(), this descriptor stays with the image that it was opened for. A first
 * thread that has ended has neither memory nor descriptors, so a living one stands for the process.
 */
static void read_image(struct subject *subject)
{
    uint64_t cpu_ns = now_on(CLOCK_THREAD_CPUTIME_ID);
    char path[32];

    subject->code.pid = subject->tasks[0].tid;
    snprintf(path, sizeof(path), "/proc/%d/mem", subject->code.pid);
    subject->memory = open(path, O_RDONLY | O_CLOEXEC);
    subject->is_open = true;
    code_map_read(&subject->code);
    subject->renewal_ns = now_on(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    subject->renewed_ns = now_on(CLOCK_MONOTONIC);
}

void subject_open(struct subject *subject)
{
    if (!subject->is_open && subject->count)
        read_image(subject);
}

static void close_memory(struct subject *subject)
{
    if (subject->is_open && subject->memory >= 0)
        close(subject->memory);
    subject->is_open = false;
}

/* Where nothing is mapped a read fails, but once the image is gone it finds the end of the file. */
static bool image_is_gone(const struct subject *subject)
{
    char byte;

    return pread(subject->memory, &byte, 1, 0) == 0;
}

void subject_renew(struct subject *subject)
{
    uint64_t age_ns = now_on(CLOCK_MONOTONIC) - subject->renewed_ns;

    if (!subject->count)
        return;
    if (subject->is_open && !image_is_gone(subject) &&
        (subject->code.is_stale ? age_ns < subject->renewal_ns * STALE_REST_FACTOR
                                : age_ns < subject->renewal_ns * USUAL_REST_FACTOR))
        return;
    if (subject->is_open && image_is_gone(subject))
        python_forget_image(subject->python);
    close_memory(subject);
    read_image(subject);
}

void subject_close(struct subject *subject)
{
    close_memory(subject);
    python_free(subject->python);
    subject->python = NULL;
    code_map_free(&subject->code);
    sockets_free(&subject->sockets);
    free(subject->rules);
    subject->code = (struct code_map){0};
    subject->sockets = (struct sockets){0};
    subject->rules = NULL;
}

size_t subject_read(const struct subject *subject, uint64_t address, void *to, size_t bytes)
{
    ssize_t length = subject->is_open ? pread(subject->memory, to, bytes, (off_t)address) : 0;

    return length > 0 ? (size_t)length : 0;
}

uint64_t subject_word(const struct subject *subject, uint64_t address)
{
    uint64_t word;

    return subject_read(subject, address, &word, sizeof(word)) == sizeof(word) ? word : 0;
}

/* The list of robust mutexes is in the thread's descriptor, which for the first is elsewhere. */
uint64_t subject_stack_base(const struct subject *subject, int tid)
{
    uint64_t list = 0, bytes;

    if (tid != subject->pid)
        sandbox_syscall(SYS_get_robust_list, tid, (long)&list, (long)&bytes, 0, 0);
    return list;
}

const struct task *subject_task(const struct subject *subject, int inner_tid)
{
    for (size_t i = 0; i < subject->count; i++) {
        if (subject->tasks[i].inner_tid == inner_tid)
            return &subject->tasks[i];
    }
    return NULL;
}

bool subject_add_scripts(struct subject *subject, const struct task *task, bool is_running,
                         struct raw_stack *stack)
{
    struct task seen = *task;

    seen.state = is_running ? AIS_THREAD_RUNNING : AIS_THREAD_SLEEPING;
    stack->count = python_merge(subject, &seen, stack->frames, stack->count, RAW_STACK_FRAMES);
    if (stack->count == RAW_STACK_FRAMES)
        stack->marker = MARKER_TRUNCATED;
    return raw_stack_scripts_end(stack);
}

static bool is_agent(struct mapped_code code)
{
    return starts_with(base_name(code.path), "libais-agent.so");
}

static struct mapped_code code_at(struct subject *subject, uint64_t address)
{
    return code_map_code(&subject->code, code_map_find(&subject->code, address));
}

bool subject_is_agent(struct subject *subject, uint64_t address)
{
    return is_agent(code_at(subject, address));
}

bool subject_is_libc(struct subject *subject, uint64_t address)
{
    const char *name = base_name(code_at(subject, address).path);

    /* Before glibc 2.34 its files had the version in their names, and threads had their own. */
    return starts_with(name, "libc.so") || starts_with(name, "libc-") ||
           starts_with(name, "libpthread");
}

ais_id subject_push(const struct subject *subject, struct ais_profile *profile, ais_id caller,
                    const struct raw_frame *frame, uint32_t region)
{
    struct mapped_code code = code_map_code(&subject->code, region);

    if (frame->script)
        return python_push(subject->python, profile, caller, frame->script, frame->address);
    if (is_agent(code))
        return caller;
    return symbolizer_push_mapped(subject->symbolizer, profile, subject->code.pid, caller, &code,
                                  frame->address);
}
