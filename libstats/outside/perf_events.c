#include "outside/perf_events.h"

#include <dirent.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc/proc.h"
#include "proc/sandbox.h"
#include "rprof/seqlock.h"

enum {
    /* About 2 ms, in a golden ratio to the round periods that a loop may keep. */
    INTERVAL_NS = 1904508,
    BUFFER_BYTES = 64 << 10,
    RECORD_WORDS = 1024,
};

static size_t mapping_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE) + BUFFER_BYTES;
}

static int open_event(int tid, bool user_mode_only)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER5,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = INTERVAL_NS,
        .sample_type = PERF_SAMPLE_CALLCHAIN,
        .exclude_kernel = user_mode_only,
        .exclude_hv = true,
        .exclude_callchain_kernel = true,
        .mmap = true,
    };

    return (int)sandbox_syscall(SYS_perf_event_open, (long)&attributes, tid, -1, -1,
                                PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno. Time in the kernel goes to the code that called it, where that is allowed.
 */
static int start_thread(struct perf_events *events, int tid)
{
    if (events->count == EVENTS_MOST_THREADS)
        return EMFILE;

    int fd = open_event(tid, events->user_mode_only);

    if (fd < 0 && errno == EACCES && !events->user_mode_only)
        fd = open_event(tid, events->user_mode_only = true);
    if (fd < 0)
        return errno == ESRCH ? 0 : errno;

    void *pages = mmap(NULL, mapping_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (pages == MAP_FAILED) {
        close(fd);
        return ENOMEM;
    }
    events->threads[events->count++] = (struct thread_event){tid, fd, pages};
    return 0;
}

static bool is_sampled(const struct perf_events *events, int tid)
{
    for (unsigned i = 0; i < events->count; i++) {
        if (events->threads[i].tid == tid)
            return true;
    }
    return false;
}

/* Returns whether there were any. */
static bool start_new_threads(struct perf_events *events)
{
    unsigned before = events->count;
    char path[32];
    int error = 0;

    snprintf(path, sizeof(path), "/proc/%d/task", events->pid);

    DIR *threads = opendir(path);

    for (const struct dirent *entry; threads && !error && (entry = readdir(threads));) {
        int tid = atoi(entry->d_name);

        if (tid > 0 && !is_sampled(events, tid))
            error = start_thread(events, tid);
    }
    if (threads)
        closedir(threads);
    if (error && (error != EACCES || !events->allowed) && !proc_is_ending(events->pid))
        events->error = error;
    events->allowed |= events->count > 0;
    return events->count > before;
}

/* `words` follow the record's header. */
static void take_record(struct perf_events *events, struct stacks *stacks, uint32_t type,
                        const uint64_t *words, size_t count)
{
    /* The number of addresses, a mark for user mode, then the addresses. */
    if (type == PERF_RECORD_SAMPLE && count > 2 && words[1] == PERF_CONTEXT_USER)
        events->lost += !stacks_add(stacks, words + 2, count - 2, INTERVAL_NS);
    /* The process and thread, the address, the length, the offset, then the path. */
    if (type == PERF_RECORD_MMAP && count > 4)
        code_map_add(&stacks->code, words[1], words[1] + words[2], words[3],
                     (const char *)&words[4]);
    if (type == PERF_RECORD_LOST && count > 1)
        events->lost += words[1];
}

/* With `mappings`, reads those alone and leaves the records there for a second pass. */
static void drain(struct perf_events *events, struct stacks *stacks,
                  const struct thread_event *thread, bool mappings)
{
    struct perf_event_mmap_page *control = thread->pages;
    const uint64_t *data = (const uint64_t *)((char *)control + mapping_bytes() - BUFFER_BYTES);
    uint64_t head = rprof_acquire(&control->data_head), tail = control->data_tail;

    while (tail < head) {
        uint64_t words[RECORD_WORDS + 1];
        struct perf_event_header header;

        memcpy(&header, &data[tail % BUFFER_BYTES / 8], sizeof(header));

        size_t count = header.size / 8 - 1;

        if (count <= RECORD_WORDS && (header.type == PERF_RECORD_MMAP) == mappings) {
            for (size_t i = 0; i < count; i++)
                words[i] = data[(tail / 8 + 1 + i) % (BUFFER_BYTES / 8)];
            words[count] = 0;
            take_record(events, stacks, header.type, words, count);
        }
        tail += header.size ?: BUFFER_BYTES;
    }
    if (!mappings)
        rprof_release(&control->data_tail, head);
}

static void stop_thread(const struct thread_event *thread)
{
    munmap(thread->pages, mapping_bytes());
    close(thread->fd);
}

static bool has_ended(const struct thread_event *thread)
{
    struct pollfd end = {.fd = thread->fd};

    return poll(&end, 1, 0) == 1 && (end.revents & POLLHUP);
}

void perf_events_poll(struct perf_events *events, struct stacks *stacks)
{
    /* One thread may run what another has just mapped. */
    for (unsigned i = 0; i < events->count; i++)
        drain(events, stacks, &events->threads[i], true);
    if (stacks->code.is_stale)
        code_map_read(&stacks->code);
    for (unsigned i = events->count; i-- > 0;) {
        bool ended = has_ended(&events->threads[i]);

        drain(events, stacks, &events->threads[i], false);
        if (ended) {
            stop_thread(&events->threads[i]);
            events->threads[i] = events->threads[--events->count];
        }
    }
    if ((events->allowed || !events->error) && start_new_threads(events))
        code_map_read(&stacks->code);
}

void perf_events_close(struct perf_events *events)
{
    while (events->count)
        stop_thread(&events->threads[--events->count]);
}
