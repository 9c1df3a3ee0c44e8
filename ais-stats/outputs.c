#include "outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "complain.h"
#include "values.h"

enum output_kind {
    DESCRIPTOR, /* one of ours, which keeps its position */
    STREAM,     /* a device or a FIFO */
    FILE_TO_REPLACE,
};

struct output {
    enum output_kind kind;
    int fd;
    char path[PATH_MAX];
};

static bool expand(const char *pattern, int pid, char *path, size_t size)
{
    char host[HOST_NAME_MAX + 1] = "";
    int rank = ais_launch_rank();
    size_t length = 0;

    gethostname(host, sizeof(host) - 1);
    for (const char *at = pattern; *at && length < size; at++) {
        int escape = *at == '%' && at[1] && strchr("hpr%", at[1]) ? *++at : 0;

        if (escape == 'h')
            length += (size_t)snprintf(path + length, size - length, "%s", host);
        else if (escape == 'p')
            length += (size_t)snprintf(path + length, size - length, "%d", pid);
        else if (escape == 'r')
            length += (size_t)snprintf(path + length, size - length, "%d", rank < 0 ? 0 : rank);
        else
            length += (size_t)snprintf(path + length, size - length, "%c", *at);
    }
    return length < size || complain("the name of an output is too long: %.60s...", pattern);
}

static int descriptor_named(const char *path)
{
    int fd, length = 0;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    if (sscanf(path, "/dev/fd/%d%n", &fd, &length) == 1 ||
        sscanf(path, "/proc/self/fd/%d%n", &fd, &length) == 1)
        return path[length] ? -1 : fd;
    return -1;
}

bool outputs_has_ticker(const struct options *options)
{
    return options->every_ns || (options->watch && !isatty(STDOUT_FILENO));
}

static size_t count_outputs(const struct options *options)
{
    size_t named = options->outputs.count + options->descriptors.count;

    return named || outputs_has_ticker(options) || options->mode == WATCH_ALL ? named : 1;
}

static bool get_output(const struct options *options, size_t index, int pid, struct output *output)
{
    struct stat file;
    unsigned fd = STDOUT_FILENO;

    if (index < options->outputs.count) {
        if (!expand(options->outputs.items[index], pid, output->path, sizeof(output->path)))
            return false;
        output->fd = descriptor_named(output->path);
        output->kind = output->fd >= 0                                            ? DESCRIPTOR
                       : stat(output->path, &file) == 0 && !S_ISREG(file.st_mode) ? STREAM
                                                                                  : FILE_TO_REPLACE;
        return true;
    }
    index -= options->outputs.count;
    if (index < options->descriptors.count && !parse_number(options->descriptors.items[index], &fd))
        return complain("--fd needs a descriptor's number, not '%s'",
                        options->descriptors.items[index]);
    output->kind = DESCRIPTOR;
    output->fd = (int)fd;
    if (fd == STDOUT_FILENO)
        strcpy(output->path, "the standard output");
    else
        snprintf(output->path, sizeof(output->path), "descriptor %u", fd);
    return true;
}

static bool cannot_write(const struct output *output, int error)
{
    return complain("cannot write %s: %s; choose another place for the report", output->path,
                    strerror(error));
}

/* The next contents of a file, beside it. */
struct draft {
    char target[PATH_MAX]; /* with symbolic links resolved */
    char name[PATH_MAX];
    bool is_named;
    int fd;
};

/* Where the file system allows, it has no name, so that nothing is left of it after a kill. */
static bool draft_open(struct draft *draft, const char *path)
{
    struct stat file;
    mode_t mask = umask(0);

    umask(mask);
    if (!realpath(path, draft->target)) {
        if (errno != ENOENT || lstat(path, &file) == 0) /* a dangling link is written through */
            return false;
        snprintf(draft->target, PATH_MAX, "%s", path);
    }
    const char *slash = strrchr(draft->target, '/');
    int folder_length = slash ? (int)(slash + 1 - draft->target) : 0;

    snprintf(draft->name, PATH_MAX, "%.*s.", folder_length, draft->target);
    draft->fd = open(draft->name, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    snprintf(draft->name, PATH_MAX, "%.*s.ais-stats.XXXXXX", folder_length, draft->target);
    draft->is_named = draft->fd < 0;
    if (draft->is_named && (draft->fd = mkostemp(draft->name, O_CLOEXEC)) < 0)
        return false;
    fchmod(draft->fd, stat(draft->target, &file) == 0 ? file.st_mode & 0777 : 0666 & ~mask);
    return true;
}

/* A link cannot replace a file, so the draft needs a name for an instant. Its inode's is unique. */
static bool draft_name(struct draft *draft)
{
    char link[32], *suffix = strrchr(draft->name, '.');
    struct stat file;

    if (draft->is_named || fstat(draft->fd, &file) < 0)
        return draft->is_named;
    snprintf(link, sizeof(link), "/proc/self/fd/%d", draft->fd);
    snprintf(suffix, PATH_MAX - (suffix - draft->name), ".%jx", (uintmax_t)file.st_ino);
    draft->is_named = linkat(AT_FDCWD, link, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) == 0;
    return draft->is_named;
}

static void draft_remove(const struct draft *draft)
{
    if (draft->is_named)
        unlink(draft->name);
}

/* Returns 0, or why it cannot be written. */
static int probe(const struct output *output)
{
    struct draft draft;
    struct stat file;

    if (output->kind == DESCRIPTOR) {
        int flags = fcntl(output->fd, F_GETFL);
        return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? EBADF : 0;
    }
    if (stat(output->path, &file) == 0)
        return S_ISDIR(file.st_mode) ? EISDIR : eaccess(output->path, W_OK) < 0 ? errno : 0;
    if (lstat(output->path, &file) == 0) {
        int fd = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        return fd < 0 ? errno : close(fd);
    }
    if (!draft_open(&draft, output->path))
        return errno;
    draft_remove(&draft);
    return close(draft.fd);
}

bool outputs_check(const struct options *options, int pid)
{
    struct output output = {0};

    for (size_t i = 0; i < count_outputs(options); i++) {
        if (!get_output(options, i, pid, &output))
            return false;
        int error = probe(&output);
        if (error)
            return cannot_write(&output, error);
    }
    return true;
}

static bool write_to(const struct options *options, const struct report *report,
                     const struct output *output, int fd)
{
    struct ais_report_options how = options_for_report(options, fd, output->path);
    enum ais_status status = report->before
                                 ? ais_report_diff(report->before, report->profile, fd, &how)
                                 : ais_report_write(report->profile, fd, &how);

    return status == AIS_OK || complain("%s: %s", output->path, ais_error_message());
}

static bool write_in_place(const struct options *options, const struct report *report,
                           const struct output *output)
{
    int fd = open(output->path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);

    if (fd < 0)
        return cannot_write(output, errno);
    bool written = write_to(options, report, output, fd);
    return close(fd) == 0 ? written : written && cannot_write(output, errno);
}

/* A file in a closed directory, or one that is a mount point, can only be overwritten. */
static bool replace(const struct options *options, const struct report *report,
                    const struct output *output)
{
    struct draft draft;

    if (!draft_open(&draft, output->path))
        return errno == ENOSPC || errno == EDQUOT ? cannot_write(output, errno)
                                                  : write_in_place(options, report, output);
    bool written = write_to(options, report, output, draft.fd);
    if (written && report->durable && fsync(draft.fd) < 0 && errno != EINVAL)
        written = cannot_write(output, errno);
    bool is_ready = written && draft_name(&draft);
    if (close(draft.fd) < 0 && written)
        written = cannot_write(output, errno);
    if (written && is_ready && rename(draft.name, draft.target) == 0)
        return true;
    draft_remove(&draft);
    return written && write_in_place(options, report, output);
}

static bool write_outputs(const struct options *options, const struct report *report, bool files)
{
    struct output output = {0};
    bool all = true;

    for (size_t i = 0; i < count_outputs(options); i++) {
        if (!get_output(options, i, report->pid, &output))
            all = false;
        else if (files && output.kind == FILE_TO_REPLACE)
            all = replace(options, report, &output) && all;
        else if (!files && output.kind == STREAM)
            all = write_in_place(options, report, &output) && all;
        else if (!files && output.kind == DESCRIPTOR)
            all = write_to(options, report, &output, output.fd) && all;
    }
    return all;
}

bool outputs_write_files(const struct options *options, const struct report *report)
{
    return write_outputs(options, report, true);
}

bool outputs_write_streams(const struct options *options, const struct report *report)
{
    return write_outputs(options, report, false);
}
