#include "calls/paths.h"

#include <fcntl.h>
#include <string.h>

#include "calls/descriptors.h"
#include "calls/facts.h"
#include "calls/readable.h"
#include "calls/state.h"
#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/token_bucket.h"
#include "publish/files.h"
#include "publish/gaps.h"

enum {
    /* Asking where a directory is costs as much as a stat, so a busy one is asked this often. */
    DIRECTORY_TRUST_NS = 20000,
};

static const struct token_bucket path_allowance = {.interval_ns = 500000, .burst = 64};

static struct gap moved = {
    .id = "directory-moved",
    .message =
        "Another process renamed a directory that the program was busily using, so the files "
        "of the last few microseconds before this was noticed may be listed under its old "
        "name. Rename it while the program leaves it alone.",
};

static uint64_t last_move_ns;
static bool cwd_changes_unseen;

void paths_note_move(void)
{
    rprof_store(&last_move_ns, clock_now());
}

void paths_distrust_cwd(void)
{
    rprof_store(&cwd_changes_unseen, true);
}

static bool moved_by_program(uint64_t checked_ns)
{
    return checked_ns <= rprof_load(&last_move_ns);
}

static bool is_fresh(uint64_t checked_ns, uint64_t now_ns)
{
    return !moved_by_program(checked_ns) && now_ns < checked_ns + DIRECTORY_TRUST_NS;
}

static size_t copy_cwd(struct io_part *part, bool careful)
{
    struct known_cwd *cwd = &part->cwd;
    uint64_t now_ns = clock_now();
    bool watched = !rprof_load(&cwd_changes_unseen);

    if (!careful && watched && is_fresh(cwd->checked_ns, now_ns)) {
        cwd->used_unchecked = true;
        memcpy(part->path, cwd->path, cwd->length);
        return cwd->length;
    }

    long bytes = kernel(SYS_getcwd, part->path, sizeof(part->path));
    size_t length = bytes > 1 && part->path[0] == '/' ? (size_t)bytes - 1 : 0;

    if (length != cwd->length || memcmp(cwd->path, part->path, length) != 0) {
        if (length && watched && cwd->used_unchecked && !moved_by_program(cwd->checked_ns))
            gap_add(&moved, 1);
        memcpy(cwd->path, part->path, length);
        cwd->length = length;
    }
    cwd->checked_ns = now_ns;
    cwd->used_unchecked = false;
    return length;
}

/* `scratch` is overwritten. A directory that has been removed keeps its last path. */
static bool has_moved(int fd, const char *path, char scratch[PATH_MAX])
{
    struct stat status = {0};
    struct facts held;

    if ((facts_link(fd, scratch, PATH_MAX) && strcmp(scratch, path) == 0) ||
        !facts_ask(fd, &held) || held.unlinked)
        return false;
    /* The path may differ from the kernel's only because it leads through a link. */
    return kernel(SYS_newfstatat, AT_FDCWD, path, &status, 0) != 0 || status.st_ino != held.inode ||
           (uint32_t)status.st_dev != held.device;
}

/* The length of the path by which a directory was opened; 0 once that no longer leads to it. */
static size_t check_directory(struct io_part *part, struct descriptor *directory, bool careful)
{
    size_t length = directory->path_length;
    uint64_t now_ns = clock_now(), checked_ns = rprof_load(&directory->checked_ns);
    bool used_unchecked = rprof_load(&directory->used_unchecked);
    bool trusted = !careful && is_fresh(checked_ns, now_ns);

    if (trusted != used_unchecked)
        rprof_store(&directory->used_unchecked, trusted);
    if (trusted || !length)
        return length;
    if (!has_moved(directory->fd, descriptor_path(directory, length), part->path)) {
        rprof_store(&directory->checked_ns, now_ns);
        return length;
    }
    if (used_unchecked && !moved_by_program(checked_ns))
        gap_add(&moved, 1);
    rprof_store(&directory->path_length, 0);
    return 0;
}

static size_t copy_directory(struct io_part *part, int fd, bool careful)
{
    struct descriptor *directory = descriptor_known(fd);
    size_t length = directory ? check_directory(part, directory, careful) : 0;

    if (length)
        memcpy(part->path, descriptor_path(directory, length), length);
    else
        length = facts_link(fd, part->path, PATH_MAX);
    return part->path[0] == '/' ? length : 0;
}

/* The parent of a symbolic link is its target's, so the link is replaced before ".." drops it. */
static COLD size_t follow_link(char path[PATH_MAX], size_t length)
{
    char ignored;

    path[length] = '\0';
    if (kernel(SYS_readlinkat, AT_FDCWD, path, &ignored, 1) < 0)
        return length;

    long fd = kernel(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);

    if (fd < 0)
        return length;
    length = facts_link((int)fd, path, PATH_MAX);
    kernel(SYS_close, fd);
    return path[0] == '/' ? length : 0;
}

/* `out` has `length` bytes and no slash at its end. Its first `physical` bytes hold no link. */
static size_t add_components(char out[PATH_MAX], size_t length, size_t physical, const char *path)
{
    for (const char *end; *path; path = end + (*end == '/')) {
        end = strchrnul(path, '/');

        size_t bytes = (size_t)(end - path);

        if (bytes == 2 && path[0] == '.' && path[1] == '.') {
            if (length > physical && !(length = follow_link(out, length)))
                return 0;
            while (length && out[--length] != '/')
                ;
            physical = physical < length ? physical : length;
        } else if (bytes > 1 || (bytes == 1 && path[0] != '.')) {
            if (length + 1 + bytes >= PATH_MAX)
                return 0;
            out[length] = '/';
            memcpy(out + length + 1, path, bytes);
            length += 1 + bytes;
        }
    }
    if (!length)
        out[length++] = '/';
    out[length] = '\0';
    return length;
}

/* Most paths have no "//" and no "/." in them, and can be copied as they are. */
static bool is_normal(const char *path, size_t length)
{
    typedef char letters __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t halves __attribute__((vector_size(16)));
    letters odd = {0};

    if (length < sizeof(letters))
        return false;
    for (size_t at = 0; at < length; at += sizeof(letters)) {
        const char *here = path + (length - at < sizeof(letters) ? length - sizeof(letters) : at);

        /* '.' is '/' without its lowest bit. */
        odd |= (*(const letters *)here == '/') & ((*(const letters *)(here + 1) | 1) == '/');
    }
    return !(((halves)odd)[0] | ((halves)odd)[1]) && path[length - 1] != '/';
}

size_t path_normalise(struct io_part *part, int directory_fd, const char *path, bool careful)
{
    size_t length;

    if (path[0] == '/') {
        length = strlen(path);
        if (length >= PATH_MAX || !is_normal(path, length))
            return add_components(part->path, 0, 0, path);
        memcpy(part->path, path, length + 1);
        return length;
    }
    if (!path[0])
        return 0;
    length = directory_fd == AT_FDCWD ? copy_cwd(part, careful)
                                      : copy_directory(part, directory_fd, careful);
    if (!length)
        return 0;
    if (length == 1)
        length = 0;
    return add_components(part->path, length, directory_fd == AT_FDCWD ? length : 0, path);
}

rprof_ref path_file(int directory_fd, const char *path)
{
    bool careful = token_bucket_take(&this_io.path_due_ns, path_allowance, clock_now());

    if (!path_is_readable(path, careful))
        return 0;
    if (directory_fd != AT_FDCWD && path[0] != '/' && !descriptor_find(directory_fd))
        return 0;

    struct writer *writer = agent_writer();
    struct io_part *part = io_part(writer);
    size_t length = part ? path_normalise(part, directory_fd, path, careful) : 0;
    rprof_ref file = length ? file_named(writer, part->path, length, RPROF_KIND_UNKNOWN) : 0;

    io_leave(writer);
    return file;
}
