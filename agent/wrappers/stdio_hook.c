#include "wrappers/stdio_hook.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "calls/transfer.h"
#include "platform/loaded.h"
#include "platform/next.h"
#include "publish/gaps.h"
#include "rprof/waits.h"
#include "sampling/usage.h"
#include "wrappers/operations.h"

/* The entries of glibc's struct _IO_jump_t that make system calls. */
struct system_entries {
    ssize_t (*read)(FILE *stream, void *buffer, ssize_t size);
    ssize_t (*write)(FILE *stream, const void *buffer, ssize_t size);
    off64_t (*seek)(FILE *stream, off64_t offset, int whence);
    int (*close)(FILE *stream);
    int (*stat)(FILE *stream, void *status);
};

struct stream_table {
    void *before[14];
    struct system_entries entries;
};

/* glibc's struct _IO_FILE_plus. */
struct full_stream {
    char file[sizeof(FILE)];
    const struct stream_table *table;
};

#define WEAK __attribute__((weak))
extern WEAK struct stream_table _IO_file_jumps, _IO_wfile_jumps;
extern struct full_stream _IO_2_1_stdin_;
WEAK ssize_t _IO_file_read(FILE *stream, void *buffer, ssize_t size);
WEAK ssize_t _IO_file_write(FILE *stream, const void *buffer, ssize_t size);
WEAK off64_t _IO_file_seek(FILE *stream, off64_t offset, int whence);
WEAK int _IO_file_stat(FILE *stream, void *status);

enum {
    MOST_TABLES = 12,
    NEIGHBOURS = 18,
};

static struct gap unhooked = {
    .id = "stdio-unseen",
    .message = "This libc's stdio could not be observed, so what fread, fwrite, printf and their "
               "like moved may be missing. It needs glibc, with no other tool hooking its streams.",
};

/* Each sort of stream has its own way to close. */
static struct {
    const struct stream_table *table;
    int (*close)(FILE *stream);
} closers[MOST_TABLES];

static ssize_t hooked_read(FILE *stream, void *buffer, ssize_t size)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_READ, RPROF_VIA_STDIO, stream->_fileno, CALLER);
    return transfer_finish(&call, _IO_file_read(stream, buffer, size), (size_t)size, AT_POSITION);
}

/* libc writes until all is written or a write fails, and returns how far it got. */
static ssize_t hooked_write(FILE *stream, const void *buffer, ssize_t size)
{
    struct io_call call;

    io_call_begin_on(&call, RPROF_OP_WRITE, RPROF_VIA_STDIO, stream->_fileno, CALLER);

    ssize_t written = _IO_file_write(stream, buffer, size);

    transfer_finish(&call, written || !size ? written : -1, (size_t)size, AT_POSITION);
    if (written > 0 && call.generation == descriptor_generation && agent_attached())
        usage_add_late_write((uint64_t)written);
    if (unlikely(written > 0 && written < size) && call.generation == descriptor_generation) {
        call.time_ns = 0;
        io_count_call(&call, errno);
    }
    return written;
}

static bool is_opening(void)
{
    return this_io.call && agent_active() && this_thread.writer &&
           this_thread.writer->slot->call_op == RPROF_OP_OPEN &&
           this_thread.writer->slot->call_interface == RPROF_VIA_STDIO;
}

static off64_t hooked_seek(FILE *stream, off64_t offset, int whence)
{
    struct io_call call;

    /* To append, fopen seeks before the agent knows the descriptor's path. */
    if (is_opening())
        return _IO_file_seek(stream, offset, whence);
    io_call_begin_on(&call, RPROF_OP_SEEK, RPROF_VIA_STDIO, stream->_fileno, CALLER);
    return seek_finish(&call, _IO_file_seek(stream, offset, whence));
}

/* Each stream comes here once, to size its buffer: a good time to see that the hook is whole. */
static int hooked_stat(FILE *stream, void *status)
{
    const struct system_entries *entries = &((struct full_stream *)stream)->table->entries;
    struct io_call call;

    if ((entries->read != hooked_read || entries->write != hooked_write) && agent_active())
        gap_note(&unhooked);
    io_call_begin_on(&call, RPROF_OP_STAT, RPROF_VIA_STDIO, stream->_fileno, CALLER);
    return stat_finish(&call, _IO_file_stat(stream, status), status);
}

static int hooked_close(FILE *stream)
{
    const struct stream_table *table = ((struct full_stream *)stream)->table;
    size_t which = MOST_TABLES - 1;
    struct io_call call;

    /* The first is the plain one, which also serves a table that the program has copied. */
    while (which && closers[which].table != table)
        which--;
    close_begin(&call, RPROF_VIA_STDIO, stream->_fileno, CALLER);
    /* Under pclose, the time is that of the wait for the child. */
    if (call.generation && call.outer.call && !call.outer.op &&
        call.outer.interface == RPROF_TIME_CHILD) {
        close_finish(&call, 0);
        return closers[which].close(stream);
    }

    int result = closers[which].close(stream);

    close_finish(&call, result == -1 ? -1 : 0); /* pclose gets its child's status */
    return result;
}

static bool is_untouched(const struct stream_table *table)
{
    return table->entries.read == _IO_file_read && table->entries.write == _IO_file_write &&
           table->entries.seek == _IO_file_seek && table->entries.stat == _IO_file_stat;
}

struct span {
    uintptr_t start;
    uintptr_t end;
};

struct table_spans {
    struct span writable; /* the part of libc's data that holds the tables */
    struct span sealed; /* what of it the loader has made read-only, but for a last partial page */
};

static struct span span_of_tables(const struct dl_phdr_info *object, unsigned type, unsigned flags)
{
    const Elf64_Phdr *part = loaded_part(object, type, (uintptr_t)&_IO_file_jumps);

    if (!part || (part->p_flags & flags) != flags)
        return (struct span){0};
    return (struct span){object->dlpi_addr + part->p_vaddr,
                         object->dlpi_addr + part->p_vaddr + part->p_memsz};
}

static int find_spans(struct dl_phdr_info *object, size_t size, void *context)
{
    struct table_spans *found = context;

    (void)size;
    found->writable = span_of_tables(object, PT_LOAD, PF_W);
    found->sealed = span_of_tables(object, PT_GNU_RELRO, 0);
    return found->writable.end != 0;
}

/* Were the exported tables mere copies, hooking them would count nothing and say nothing. */
static bool streams_use_tables(void)
{
    const struct stream_table *table = _IO_2_1_stdin_.table;

    return table == &_IO_file_jumps || table == &_IO_wfile_jumps;
}

static bool protect(struct span pages, int protection)
{
    return pages.start >= pages.end ||
           kernel(SYS_mprotect, pages.start, pages.end - pages.start, protection) == 0;
}

static void hook(struct stream_table *table, size_t which)
{
    closers[which].table = table;
    closers[which].close = table->entries.close;
    rprof_release(&table->entries.close, hooked_close);
    rprof_store(&table->entries.read, hooked_read);
    rprof_store(&table->entries.write, hooked_write);
    rprof_store(&table->entries.seek, hooked_seek);
    rprof_store(&table->entries.stat, hooked_stat);
}

/*
 * glibc keeps its tables in one array, and exports two. The others that reach the kernel, those of
 * popen's streams and of mapped ones, are known by their entries.
 */
static void hook_tables(struct span span)
{
    static const intptr_t strides[] = {168, 192}; /* since glibc 2.38, and before */
    size_t count = 0;

    hook(&_IO_file_jumps, count++);
    hook(&_IO_wfile_jumps, count++);
    for (size_t i = 0; i < countof(strides); i++) {
        for (intptr_t step = -NEIGHBOURS; step <= NEIGHBOURS && count < MOST_TABLES; step++) {
            uintptr_t at = (uintptr_t)&_IO_file_jumps + step * strides[i];

            if (at >= span.start && at + sizeof(struct stream_table) <= span.end &&
                is_untouched((struct stream_table *)at))
                hook((struct stream_table *)at, count++);
        }
    }
}

static bool install(void)
{
    uintptr_t page_mask = ~(getauxval(AT_PAGESZ) - 1);
    struct table_spans around = {0};

    if (!&_IO_file_jumps || !&_IO_wfile_jumps || !_IO_file_read || !is_untouched(&_IO_file_jumps) ||
        !is_untouched(&_IO_wfile_jumps) || !streams_use_tables() ||
        !NEXT(dl_iterate_phdr)(find_spans, &around))
        return false;

    /* All of it, so that the kernel need not split the mapping. */
    struct span pages = {around.sealed.start & page_mask, around.sealed.end & page_mask};
    struct span span = around.sealed.end ? around.sealed : around.writable;
    uintptr_t wide = (uintptr_t)&_IO_wfile_jumps;

    if (wide < span.start || wide >= span.end || !protect(pages, PROT_READ | PROT_WRITE))
        return false;
    hook_tables(span);
    protect(pages, PROT_READ);
    return true;
}

void stdio_hook_install(void)
{
    if (!install())
        gap_note(&unhooked);
}
