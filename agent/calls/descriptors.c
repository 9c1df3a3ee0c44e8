/* Finding out what a descriptor stands for: from the call that opened it, or from the kernel. */
#include "calls/descriptors.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "calls/facts.h"
#include "calls/inherit.h"
#include "calls/paths.h"
#include "calls/peers.h"
#include "calls/state.h"
#include "calls/table.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/nanoseconds.h"
#include "platform/token_bucket.h"
#include "publish/files.h"
#include "publish/gaps.h"

enum {
    DISTRUST_NS = SECOND_NS,
    MOST_PIPES = 256, /* for each writer, before they share a record */
};

static const struct token_bucket examine_allowance = {.interval_ns = 250000, .burst = 256};
static const struct token_bucket verify_allowance = {.interval_ns = 1000000, .burst = 32};

static struct gap replaced = {
    .id = "descriptor-replaced",
    .message = "The program closed and reopened a descriptor without libc, so calls made in the "
               "moment before this was noticed may be listed under the earlier file. Close "
               "descriptors through libc to have them exact.",
};

/* Whether any call has gone unverified, and until when every call is verified. */
static bool verifying_lapsed;
static uint64_t distrust_until_ns;

unsigned descriptor_flags(int open_flags)
{
    return (open_flags & O_DIRECT ? RPROF_FILE_DIRECT : 0) |
           (open_flags & O_DSYNC ? RPROF_FILE_SYNCHRONOUS : 0);
}

static void adopt(struct descriptor *entry, const struct facts *facts, enum rprof_kind kind)
{
    entry->kind = (uint8_t)kind;
    entry->device = facts->device;
    entry->inode = facts->inode;
    file_describe(entry->file, kind, facts->device,
                  kind == RPROF_KIND_FILE ? facts->size : SIZE_UNKNOWN);
}

static void fill(struct descriptor *entry, const struct facts *facts, enum rprof_kind kind,
                 int open_flags, uint64_t position)
{
    if (!kind_is_storage(kind))
        position = OFFSET_UNKNOWN;
    else if (open_flags & O_APPEND && facts->size != SIZE_UNKNOWN)
        position = facts->size;
    *entry->cursor = (struct cursor){.position = position, .end = position};
    entry->flags = (uint8_t)descriptor_flags(open_flags);
    if (entry->flags)
        file_add_flags(entry->file, entry->flags);
    adopt(entry, facts, kind);
    table_publish(entry);
}

static bool is_same_file(const struct descriptor *entry, const struct facts *facts)
{
    if (!entry->inode)
        return entry->kind == facts->kind;
    return entry->inode == facts->inode && entry->device == facts->device;
}

/* A path from before a fork or an exec is the one that was opened, and beats the kernel's name. */
static size_t best_name(int fd, const struct descriptor *before_fork, const struct facts *facts,
                        char name[PATH_MAX])
{
    size_t length = before_fork ? before_fork->path_length : 0;
    const char *path =
        length ? descriptor_path(before_fork, length) : inherited_path(facts, &length);

    if (!path)
        return facts_name(fd, facts, name);
    memcpy(name, path, length);
    name[length] = '\0';
    return length;
}

/* For the name in part->path. */
static rprof_ref record_for(struct writer *writer, struct io_part *part, struct descriptor *entry,
                            const struct facts *facts, size_t length)
{
    enum rprof_kind kind = facts_kind(facts, part->path);

    if (kind == RPROF_KIND_SOCKET)
        return peer_discover(writer, entry);
    if (kind == RPROF_KIND_PIPE && part->path[0] == '[' && part->pipes < MOST_PIPES) {
        part->pipes++;
        return file_with_end(writer, part->path, kind, (uint32_t)facts->inode);
    }
    return file_named(writer, part->path, length, kind);
}

/* `side` is that of a socket, if it is known. */
static struct descriptor *discover_with(int fd, const struct facts *facts, enum socket_flags side)
{
    struct descriptor *entry = descriptor_entry(fd);
    bool inherited = entry && entry->generation && is_same_file(entry, facts);

    /* An inherited entry keeps the cursor that it shares with its duplicates. */
    if (!inherited && !(entry = table_take(fd)))
        return NULL;
    if (!inherited)
        entry->socket = (uint8_t)side;

    struct writer *writer = agent_writer();
    struct io_part *part = io_part(writer);
    size_t length = part ? best_name(fd, inherited ? entry : NULL, facts, part->path) : 0;
    enum rprof_kind kind = part ? facts_kind(facts, part->path) : facts->kind;
    rprof_ref file = part ? record_for(writer, part, entry, facts, length) : 0;

    table_keep_path(entry, part ? part->path : "", length);
    io_leave(writer);

    long flags = kind_is_storage(kind) ? kernel(SYS_fcntl, fd, F_GETFL) : 0;
    long position = kind_is_storage(kind) ? kernel(SYS_lseek, fd, 0, SEEK_CUR) : -1;

    entry->file = file;
    fill(entry, facts, kind, flags < 0 ? 0 : (int)flags,
         position < 0 ? OFFSET_UNKNOWN : (uint64_t)position);
    return entry;
}

static uint32_t serial_of(int fd)
{
    const struct descriptor *entry = descriptor_entry(fd);

    return entry ? rprof_acquire(&entry->serial) : 0;
}

struct descriptor *descriptor_discover(int fd)
{
    uint32_t serial = serial_of(fd);
    struct facts facts;
    struct descriptor *entry = facts_ask(fd, &facts) ? discover_with(fd, &facts, 0) : NULL;

    /* Another thread has replaced the descriptor meanwhile, so the facts may be the old file's. */
    if (entry && serial_of(fd) != serial)
        descriptor_forget(fd);
    return entry;
}

void descriptor_accepted(int fd)
{
    struct facts facts;

    descriptor_forget(fd);
    if (facts_ask(fd, &facts))
        discover_with(fd, &facts, SOCKET_SERVER);
}

bool descriptor_is_in_doubt(int fd, uint64_t stamp, rprof_ref file)
{
    struct facts facts;

    /* It was not open as the call began, unless this is a number that the table cannot hold. */
    if (!stamp)
        return serial_of(fd) != 0;

    const struct descriptor *entry = descriptor_find(fd);
    bool is_open = facts_ask(fd, &facts);
    bool is_same = entry && is_open && entry->file == file && is_same_file(entry, &facts);
    uint32_t changes = (serial_of(fd) + 1) / 2 - stamp_parts(stamp).serial / 2;

    return changes > 1 || (is_open && !is_same);
}

/* Such a path names another descriptor, whose own name says more. */
static bool is_alias(const char *path)
{
    if (path[1] != 'p' && path[1] != 'd')
        return false;
    if (strncmp(path, "/proc/", 6) == 0)
        return strstr(path, "/fd/") != NULL;
    return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/dev/std", 8) == 0;
}

/*
 * Asking would add a fifth to the cost of reading a small cached file. So a thread that has run
 * out of its allowance takes a file to be like the last one that it examined in that directory.
 */
static bool assume_or_ask(struct io_part *part, const struct opening *opening, const char *path,
                          size_t length, struct facts *facts)
{
    const struct rprof_file *record = opening->file ? segment_at(opening->file) : NULL;
    bool may_assume = !(opening->flags & (O_APPEND | O_DIRECTORY | O_PATH | O_NONBLOCK)) &&
                      !(record && record->kind > RPROF_KIND_FILE);
    uint64_t now_ns = opening->now_ns;
    const char *slash = memrchr(path, '/', length);
    uint32_t hash = hash_bytes(path, slash ? (size_t)(slash - path) : 0);
    struct plain_directory *directory = &part->directories[hash % IO_DIRECTORIES];

    if (token_bucket_take(&this_io.examine_due_ns, examine_allowance, now_ns)) {
        /* Leaves the table, and its pages, alone until it may be needed. */
        if (this_io.examine_due_ns + examine_allowance.interval_ns * 128 < now_ns)
            return facts_ask(opening->fd, facts);
    } else if (directory->hash == hash && directory->device && may_assume) {
        *facts = (struct facts){
            .kind = RPROF_KIND_FILE, .device = directory->device, .size = SIZE_UNKNOWN};
        return true;
    }
    if (!facts_ask(opening->fd, facts))
        return false;
    if (facts->kind != RPROF_KIND_DIRECTORY) {
        bool plain = facts_kind(facts, path) == RPROF_KIND_FILE && strncmp(path, "/dev/", 5) != 0;

        plain |= facts->kind == RPROF_KIND_FILE && strncmp(path, "/dev/shm/", 9) == 0;
        *directory = (struct plain_directory){hash, plain ? facts->device : 0};
    }
    return true;
}

static struct descriptor *open_named(struct writer *writer, struct io_part *part,
                                     const struct opening *opening)
{
    const struct rprof_file *record = opening->file ? segment_at(opening->file) : NULL;
    bool has_own_record = record && !(record->flags & RPROF_FILE_FOLDED);
    const char *name = has_own_record ? segment_at(record->path) : part->path;
    size_t length = 0;
    struct facts facts;

    if (has_own_record)
        length = strlen(name);
    else if (opening->path)
        length = path_normalise(part, opening->directory_fd, opening->path, false);
    if (!length || is_alias(name) || !assume_or_ask(part, opening, name, length, &facts))
        return NULL;
    descriptor_forget(opening->fd);

    struct descriptor *entry = table_take(opening->fd);
    enum rprof_kind kind = facts_kind(&facts, name);

    if (entry) {
        entry->file = has_own_record ? opening->file : file_named(writer, name, length, kind);
        table_keep_path(entry, name, length);
        fill(entry, &facts, kind, opening->flags, 0);
    }
    return entry;
}

struct descriptor *descriptor_opened_by(const struct opening *opening)
{
    struct writer *writer = agent_writer();
    struct io_part *part = io_part(writer);
    struct descriptor *entry = NULL;

    if (part && (opening->flags & O_TMPFILE) != O_TMPFILE)
        entry = open_named(writer, part, opening);
    io_leave(writer);
    if (likely(entry))
        return entry;
    descriptor_forget(opening->fd);
    return descriptor_discover(opening->fd);
}

struct descriptor *descriptor_opened(int fd, rprof_ref file, int flags)
{
    return descriptor_opened_by(&(struct opening){fd, flags, file, .now_ns = clock_now()});
}

struct descriptor *descriptor_confirm(struct descriptor *entry, const struct facts *facts)
{
    if (!stamp_is_settled(descriptor_stamp(entry)))
        return entry;
    if (!entry->inode) {
        if (!kind_is_storage(facts->kind))
            entry->cursor->position = OFFSET_UNKNOWN;
        adopt(entry, facts, facts->kind);
        return entry;
    }
    if (is_same_file(entry, facts)) {
        if (entry->kind == RPROF_KIND_FILE)
            file_describe(entry->file, RPROF_KIND_FILE, facts->device, facts->size);
        return entry;
    }
    if (rprof_load(&verifying_lapsed) && clock_now() >= rprof_load(&distrust_until_ns))
        gap_add(&replaced, 1);
    rprof_store(&distrust_until_ns, clock_now() + DISTRUST_NS);
    this_io.verify_due_ns = 0;
    this_io.lanes = NULL;
    descriptor_forget(entry->fd);
    return discover_with(entry->fd, facts, 0);
}

struct descriptor *descriptor_verify(struct descriptor *entry, uint64_t now_ns)
{
    uint64_t stamp = descriptor_stamp(entry);
    struct facts facts;

    if (now_ns >= rprof_load(&distrust_until_ns)) {
        token_bucket_take(&this_io.verify_due_ns, verify_allowance, now_ns);
        if (this_io.verify_due_ns > now_ns && !rprof_load(&verifying_lapsed))
            rprof_store(&verifying_lapsed, true);
    }
    if (facts_ask(entry->fd, &facts))
        return descriptor_stamp(entry) == stamp ? descriptor_confirm(entry, &facts) : entry;
    descriptor_forget(entry->fd);
    return NULL;
}
