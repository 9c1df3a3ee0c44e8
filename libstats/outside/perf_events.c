#include "outside/perf_events.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "proc/proc.h"
#include "proc/sandbox.h"
#include "rprof/seqlock.h"

/* A user may lock 512 KiB of buffers for each CPU, so only the first threads get deep copies. */
enum {
    DEEP_EVENTS = 8,
    DEEP_COPY_BYTES = 32 << 10,
    SHALLOW_COPY_BYTES = 8 << 10,
    COPIES_IN_BUFFER = 16,
    RECORD_WORDS = DEEP_COPY_BYTES / 8 + 32,
};

/* A sample has the chosen registers in the order of their numbers. */
#ifdef __x86_64__
#define REGISTERS                                                                                \
    (1 << PERF_REG_X86_CX | 1 << PERF_REG_X86_DI | 1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | \
     1 << PERF_REG_X86_IP)

struct registers {
    uint64_t cx, first_argument, fp, sp, pc;
};

static struct position position_of(const struct registers *registers)
{
    return (struct position){registers->pc, registers->sp, registers->fp};
}

/* The instruction leaves its return address in rcx. */
static bool may_be_in_system_call(const struct registers *registers)
{
    return registers->cx == registers->pc;
}
#else
#define REGISTERS                                                                         \
    (1ULL << PERF_REG_ARM64_X0 | 1ULL << PERF_REG_ARM64_X29 | 1ULL << PERF_REG_ARM64_LR | \
     1ULL << PERF_REG_ARM64_SP | 1ULL << PERF_REG_ARM64_PC)

struct registers {
    uint64_t first_argument, fp, link, sp, pc;
};

static struct position position_of(const struct registers *registers)
{
    return (struct position){registers->pc, registers->sp, registers->fp, registers->link};
}

static bool may_be_in_system_call(const struct registers *registers)
{
    (void)registers;
    return true;
}
#endif

struct sample_record {
    uint64_t abi;
    struct registers registers;
    uint64_t room; /* after which stands how much of it was filled */
    uint64_t stack[];
};

struct mapping_record {
    uint32_t pid, tid;
    uint64_t start, bytes, offset;
    char path[];
};

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int open_event(int tid, bool user_mode_only, uint32_t copy_bytes)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER5,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = PERF_INTERVAL_NS,
        .sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = REGISTERS,
        .sample_stack_user = copy_bytes,
        .exclude_kernel = user_mode_only,
        .exclude_hv = true,
        .mmap = true,
    };

    return (int)sandbox_syscall(SYS_perf_event_open, (long)&attributes, tid, -1, -1,
                                PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno. Time in the kernel goes to its caller, where that is allowed. */
static int start(struct perf_events *events, struct perf_event *event, int tid, uint32_t copy_bytes)
{
    int fd = open_event(tid, events->user_mode_only, copy_bytes);

    if (fd < 0 && errno == EACCES && !events->user_mode_only)
        fd = open_event(tid, events->user_mode_only = true, copy_bytes);
    if (fd < 0)
        return errno == ESRCH ? 0 : errno;
    event->buffer_bytes = (size_t)copy_bytes * COPIES_IN_BUFFER;

    void *pages =
        mmap(NULL, page_bytes() + event->buffer_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    close(fd); /* the mapping keeps the event */
    if (pages == MAP_FAILED)
        return ENOMEM;
    event->pages = pages;
    events->allowed = true;
    events->count++;
    return 0;
}

void perf_event_start(struct perf_events *events, struct perf_event *event, int pid, int tid)
{
    if (event->was_tried || (events->error && !events->allowed))
        return;
    event->was_tried = true;

    int error = events->count < DEEP_EVENTS ? start(events, event, tid, DEEP_COPY_BYTES) : ENOMEM;

    if (error == ENOMEM)
        error = start(events, event, tid, SHALLOW_COPY_BYTES);
    if (error && (error != EACCES || !events->allowed) && !proc_is_ending(pid))
        events->error = error;
}

void perf_event_stop(struct perf_events *events, struct perf_event *event)
{
    if (event->pages) {
        munmap(event->pages, page_bytes() + event->buffer_bytes);
        events->count--;
    }
    *event = (struct perf_event){0};
}

static bool parse_sample(const struct perf_event_header *header, struct perf_sample *sample)
{
    const struct sample_record *record = (const void *)(header + 1);
    bool in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

    if (header->type != PERF_RECORD_SAMPLE || record->abi == PERF_SAMPLE_REGS_ABI_NONE)
        return false;
    *sample = (struct perf_sample){
        .at = position_of(&record->registers),
        .in_system_call = in_kernel && may_be_in_system_call(&record->registers),
        .first_argument = record->registers.first_argument,
        .stack = record->stack,
        .stack_bytes = record->room && record->abi == PERF_SAMPLE_REGS_ABI_64
                           ? record->stack[record->room / 8]
                           : 0,
    };
    sample->at.pc -= sample->in_system_call;
    return true;
}

/* In place, unless it goes round the buffer's end. */
static const struct perf_event_header *record_at(const struct perf_event *event, uint64_t tail,
                                                 uint64_t room[static RECORD_WORDS])
{
    const char *data = (const char *)event->pages + page_bytes();
    size_t offset = tail % event->buffer_bytes, before_end = event->buffer_bytes - offset;
    const struct perf_event_header *header = (const void *)(data + offset);

    if (header->size <= before_end)
        return header;
    memcpy(room, header, before_end);
    memcpy((char *)room + before_end, data, header->size - before_end);
    return (const void *)room;
}

void perf_event_drain(struct perf_events *events, const struct perf_event *event,
                      struct code_map *code,
                      void (*visit)(const struct perf_sample *sample, void *context), void *context)
{
    struct perf_event_mmap_page *control = event->pages;
    uint64_t room[RECORD_WORDS];
    struct perf_sample sample;

    if (!control)
        return;
    for (uint64_t head = rprof_acquire(&control->data_head); control->data_tail < head;) {
        const struct perf_event_header *header = record_at(event, control->data_tail, room);
        const struct mapping_record *mapping = (const void *)(header + 1);

        if (parse_sample(header, &sample))
            visit(&sample, context);
        else if (header->type == PERF_RECORD_MMAP)
            code_map_add(code, mapping->start, mapping->start + mapping->bytes, mapping->offset,
                         mapping->path);
        else if (header->type == PERF_RECORD_LOST)
            events->lost += ((const uint64_t *)(header + 1))[1];
        rprof_release(&control->data_tail, control->data_tail + header->size);
    }
}
