/*
 * What each descriptor stands for. Lock-free, and safe in a signal handler. Everything here needs
 * agent_active(), keeps errno, and takes a writer when it needs one: better hold none.
 */
#pragma once

#include "thread/thread.h"

#define OFFSET_UNKNOWN UINT64_MAX

/* What duplicates of a descriptor share. */
struct cursor {
    uint64_t position; /* of the next read() or write(); OFFSET_UNKNOWN if it cannot seek */
    uint64_t end;      /* of the last one */
};

enum {
    DESCRIPTOR_BLOCK = 256,
    DESCRIPTOR_LIMIT = 1 << 22,
    DESCRIPTOR_SHORT_PATH = 176,
};

struct descriptor {
    uint32_t generation; /* the rest is valid while this equals descriptor_generation */
    uint32_t serial;     /* grows by two with each change of file, and is odd during one */
    rprof_ref file;
    uint32_t device; /* as st_dev */
    uint8_t kind;
    uint8_t flags;       /* RPROF_FILE_DIRECT, RPROF_FILE_SYNCHRONOUS */
    bool used_unchecked; /* a directory's path, since checked_ns */
    uint8_t socket;      /* enum socket_flags */
    int fd;
    uint64_t inode; /* 0 if the kernel has not been asked, and `kind` is assumed */
    struct cursor *cursor;
    struct cursor own_cursor;
    uint64_t checked_ns; /* when a directory was last found to be at its path */
    /* A forked child cannot read its parent's records, so the path is kept here too. */
    uint32_t path_length; /* 0 if it is not */
    char *long_path;
    char short_path[DESCRIPTOR_SHORT_PATH];
};

/* Never 0. It changes in a forked child, whose records are in another segment. */
extern INTERNAL uint32_t descriptor_generation;
extern INTERNAL struct descriptor *descriptor_blocks[DESCRIPTOR_LIMIT / DESCRIPTOR_BLOCK];

/* The entry, valid or not; NULL if there has been none near that number. */
ALWAYS_INLINE struct descriptor *descriptor_entry(int fd)
{
    if (unlikely((unsigned)fd >= DESCRIPTOR_LIMIT))
        return NULL;

    struct descriptor *block = rprof_acquire(&descriptor_blocks[(unsigned)fd / DESCRIPTOR_BLOCK]);

    return likely(block) ? &block[(unsigned)fd % DESCRIPTOR_BLOCK] : NULL;
}

/* NULL unless the descriptor has been seen. Makes no system call. */
ALWAYS_INLINE struct descriptor *descriptor_known(int fd)
{
    struct descriptor *entry = descriptor_entry(fd);

    return likely(entry && rprof_acquire(&entry->generation) == descriptor_generation) ? entry
                                                                                       : NULL;
}

/* The generation and the serial together: the entry is as it was for as long as this is. */
ALWAYS_INLINE uint64_t descriptor_stamp(const struct descriptor *entry)
{
    return rprof_acquire((const rprof_word *)entry);
}

/* The two halves of a stamp. */
struct stamp_parts {
    uint32_t generation;
    uint32_t serial;
};

ALWAYS_INLINE struct stamp_parts stamp_parts(uint64_t stamp)
{
    union {
        uint64_t stamp;
        struct stamp_parts parts;
    } both = {stamp};

    return both.parts;
}

/* Whether the entry was valid then, and no call was closing or replacing the descriptor. */
ALWAYS_INLINE bool stamp_is_settled(uint64_t stamp)
{
    return stamp_parts(stamp).generation && !(stamp_parts(stamp).serial & 1);
}

struct descriptor *descriptor_discover(int fd);

/* Asks the kernel about a descriptor that is new to the agent. NULL if it is not open. */
ALWAYS_INLINE struct descriptor *descriptor_find(int fd)
{
    struct descriptor *entry = descriptor_known(fd);

    return likely(entry) ? entry : descriptor_discover(fd);
}

/* `length` is entry->path_length, read once. */
ALWAYS_INLINE const char *descriptor_path(const struct descriptor *entry, size_t length)
{
    return length < DESCRIPTOR_SHORT_PATH ? entry->short_path : entry->long_path;
}

/* `file` comes from path_file(), `flags` are those of open(). Returns descriptor_find(fd). */
struct descriptor *descriptor_opened(int fd, rprof_ref file, int flags);

struct opening {
    int fd;
    int flags;
    rprof_ref file;
    int directory_fd;
    const char *path; /* may be NULL */
    uint64_t now_ns;
};

/* The same, for a caller that still has the path, which helps when `file` is a folded record. */
struct descriptor *descriptor_opened_by(const struct opening *opening);

/* Asks the kernel whether the entry still holds, and returns the right one. */
struct descriptor *descriptor_verify(struct descriptor *entry, uint64_t now_ns);

struct facts;

/* The same with an answer that the program got. */
struct descriptor *descriptor_confirm(struct descriptor *entry, const struct facts *facts);

/* After accept() has made `fd`. */
void descriptor_accepted(int fd);

/* After dup and its like have succeeded. */
void descriptor_duplicated(int from, int to);

/* The number has been closed, or given to something that has no path, as by socket(). */
void descriptor_forget(int fd);

/*
 * Around a call that replaces or closes descriptors, so that other threads can tell which of their
 * calls overlapped it. Closing forgets them first, since another thread may get their numbers.
 */
void descriptor_replacing(int fd);
void descriptors_closing(unsigned first, unsigned last);
void descriptors_changed(unsigned first, unsigned last);

/*
 * For a call that began on `file` when the stamp was `stamp` (0 for no entry), and has ended with
 * that unsettled or changed: whether the kernel may have found another file behind `fd`.
 */
bool descriptor_is_in_doubt(int fd, uint64_t stamp, rprof_ref file);

/* The flags of a file record that the flags of open() imply. */
unsigned descriptor_flags(int open_flags);

ALWAYS_INLINE bool kind_is_storage(unsigned kind)
{
    return kind == RPROF_KIND_FILE || kind == RPROF_KIND_BLOCK;
}
