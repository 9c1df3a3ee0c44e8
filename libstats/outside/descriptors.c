#include "outside/descriptors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ais-stats/async.h>

#include "base/array.h"
#include "base/clocks.h"
#include "proc/proc.h"
#include "profile/builder.h"

enum {
    MOST_DESCRIPTORS = 16384,
};

/* One descriptor for as long as it stands for one file. */
struct watched {
    struct ais_open_file row; /* owns its path */
    uint64_t inode;
    uint64_t last_look;
    bool is_ring;
    uint32_t ring_head;
    uint64_t ring_entries;
    uint64_t ring_requests;
};

enum ais_kind descriptor_kind(const char *path, mode_t mode)
{
    if (strncmp(path, "anon_inode:", strlen("anon_inode:")) == 0)
        return AIS_KIND_OTHER;
    switch (mode & S_IFMT) {
    case S_IFREG:
        return AIS_KIND_FILE;
    case S_IFBLK:
        return AIS_KIND_BLOCK;
    case S_IFDIR:
        return AIS_KIND_DIRECTORY;
    case S_IFIFO:
        return AIS_KIND_PIPE;
    case S_IFSOCK:
        return AIS_KIND_SOCKET;
    case S_IFCHR:
        return strstr(path, "/pts/") || strstr(path, "/tty") ? AIS_KIND_TERMINAL : AIS_KIND_DEVICE;
    default:
        return AIS_KIND_UNKNOWN;
    }
}

/* The number after `label`, in C's notation; AIS_UNKNOWN if there is none. */
static uint64_t field(const char *info, const char *label)
{
    const char *at = strstr(info, label);

    return at ? strtoull(at + strlen(label), NULL, 0) : AIS_UNKNOWN;
}

static struct watched *find_or_add(struct descriptors *descriptors, int fd, uint64_t inode,
                                   const char *path)
{
    uint32_t hash = (uint32_t)hash_mix(hash_mix(0, fd), inode), probes = 0;

    for (uint32_t number; (number = index_next(&descriptors->index, hash, &probes));) {
        struct watched *known = &descriptors->all[number - 1];

        if (known->row.fd == fd && known->inode == inode && strcmp(known->row.path, path) == 0)
            return known;
    }
    if (descriptors->count == MOST_DESCRIPTORS ||
        !array_grow(&descriptors->all, descriptors->count, sizeof(struct watched)))
        return NULL;

    char *copy = strdup(path);

    if (!copy || !index_add(&descriptors->index, hash, descriptors->count + 1)) {
        free(copy);
        return NULL;
    }
    descriptors->all[descriptors->count] = (struct watched){
        .row = {.fd = fd, .path = copy, .position = AIS_UNKNOWN},
        .inode = inode,
        .is_ring = strcmp(path, "anon_inode:[io_uring]") == 0,
        .ring_requests = AIS_UNKNOWN,
    };
    return &descriptors->all[descriptors->count++];
}

/* Kernels before 5.16 give no counts, nor do later ones while the ring is busy. */
static void update_ring(struct watched *ring, const char *info)
{
    uint64_t head = field(info, "\nSqHead:"), mask = field(info, "\nSqMask:");

    if (head == AIS_UNKNOWN || mask == AIS_UNKNOWN)
        return;
    if (ring->ring_requests == AIS_UNKNOWN)
        ring->ring_requests = 0;
    ring->ring_requests += (uint32_t)(head - ring->ring_head);
    ring->ring_head = (uint32_t)head;
    ring->ring_entries = mask + 1;
}

static void update(struct watched *watched, const struct statx *status, const char *info)
{
    struct ais_open_file *row = &watched->row;
    uint64_t position = field(info, "pos:"), flags = field(info, "\nflags:");

    row->kind = descriptor_kind(row->path, status->stx_mode);
    row->size = row->kind == AIS_KIND_FILE ? status->stx_size : AIS_UNKNOWN;
    row->readable = !(flags & O_PATH) && (flags & O_ACCMODE) != O_WRONLY;
    row->writable = !(flags & O_PATH) && (flags & O_ACCMODE) != O_RDONLY;
    if (row->kind <= AIS_KIND_BLOCK && position > row->position)
        row->advanced += position - row->position;
    row->position = position;
    if (watched->is_ring)
        update_ring(watched, info);
}

static void look_at(struct descriptors *descriptors, int folder, const char *name)
{
    char path[PATH_MAX], again[PATH_MAX], info_name[32], info[512];
    ssize_t length = readlinkat(folder, name, path, sizeof(path) - 1);
    int fd = atoi(name);
    struct statx status;

    snprintf(info_name, sizeof(info_name), "fdinfo/%d", fd);
    /* A file server that hangs must not hang the reader too. */
    if (length <= 0 || proc_read(descriptors->pid, info_name, info, sizeof(info)) <= 0 ||
        statx(folder, name, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO | STATX_SIZE, &status) != 0)
        return;
    path[length] = '\0';

    /* The number may have gone to another file between the questions. */
    if (readlinkat(folder, name, again, sizeof(again)) != length ||
        memcmp(path, again, length) != 0)
        return;

    struct watched *watched = find_or_add(descriptors, fd, status.stx_ino, path);

    descriptors->too_many |= !watched;
    if (watched) {
        update(watched, &status, info);
        watched->last_look = descriptors->looks + 1;
    }
}

static void look(struct descriptors *descriptors)
{
    uint64_t start_ns = now_on(CLOCK_MONOTONIC);
    char path[32];
    bool any = false;

    snprintf(path, sizeof(path), "/proc/%d/fd", descriptors->pid);

    DIR *folder = opendir(path);

    descriptors->stale = false;
    if (!folder) {
        int error = errno;

        descriptors->error = descriptors->looks || proc_is_ending(descriptors->pid) ? 0 : error;
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] != '.') {
            look_at(descriptors, dirfd(folder), entry->d_name);
            any = true;
        }
    }
    closedir(folder);
    /* A process that has ended has none, and is best described as it was before. */
    descriptors->looks += any;
    descriptors->next_look_ns = pace_next_ns(start_ns);
}

void descriptors_poll(struct descriptors *descriptors)
{
    descriptors->stale = now_on(CLOCK_MONOTONIC) < descriptors->next_look_ns;
    if (!descriptors->stale)
        look(descriptors);
}

static void describe_ring(const struct watched *ring, struct ais_profile *profile, ais_id process)
{
    struct ais_queue row;

    memset(&row, 0xff, offsetof(struct ais_queue, file));
    row.file = 0;
    row.batch = row.depth = row.latency = (struct ais_histogram){0};
    row.process = process;
    row.interface = AIS_VIA_IO_URING;
    row.queues = 1;
    row.entries = ring->ring_entries ?: AIS_UNKNOWN;
    row.unobserved = ring->ring_requests;
    profile_add(profile, AIS_QUEUES, &row);
}

void descriptors_describe(struct descriptors *descriptors, struct ais_profile *profile,
                          ais_id process)
{
    const struct ais_process *owner = ais_profile_row(profile, AIS_PROCESSES, process);

    if (descriptors->stale && owner && owner->state == AIS_RUNNING)
        look(descriptors);
    for (uint32_t i = 0; i < descriptors->count; i++) {
        const struct watched *watched = &descriptors->all[i];
        struct ais_open_file row = watched->row;

        row.process = process;
        row.closed = watched->last_look != descriptors->looks;
        profile_add(profile, AIS_OPEN_FILES, &row);
        if (watched->is_ring)
            describe_ring(watched, profile, process);
    }
    if (descriptors->error == EACCES || descriptors->error == EPERM)
        profile_gap(
            profile, "outside-files-unknown", 1,
            "The open files of a process without the agent may not be listed. Run ais-stats "
            "as its user, or as root.");
    if (descriptors->too_many)
        profile_gap(profile, "outside-files-unknown", 1,
                    "A process without the agent had more than %d open files while it was watched; "
                    "the later ones are not listed.",
                    MOST_DESCRIPTORS);
}

void descriptors_free(struct descriptors *descriptors)
{
    for (uint32_t i = 0; i < descriptors->count; i++)
        free((char *)descriptors->all[i].row.path);
    free(descriptors->all);
    index_free(&descriptors->index);
}
