#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

/* A build id, or else the checksum of the whole file. */
struct wanted {
    const struct access *access;
    const struct build_id *id;
    GElf_Word checksum;
    struct elf_file *found;
};

static uint32_t checksum_of(const struct elf_file *file)
{
    uint8_t block[16 * 1024];
    uLong checksum = 0;
    ssize_t bytes;

    for (off_t at = 0; (bytes = pread(file->fd, block, sizeof(block), at)) > 0; at += bytes)
        checksum = crc32(checksum, block, bytes);
    return checksum;
}

static bool try_in(const struct wanted *wanted, const struct access *access, const char *path)
{
    struct stat status;

    if (!elf_file_open(wanted->found, access_open(access, path, &status), &status))
        return false;
    if (wanted->id->length ? build_id_equal(wanted->id, &wanted->found->build_id)
                           : wanted->checksum == checksum_of(wanted->found))
        return true;
    elf_file_close(wanted->found);
    return false;
}

/* A container seldom has debug files, so its host is asked too. */
__attribute__((format(printf, 2, 3))) static bool try_path(const struct wanted *wanted,
                                                           const char *format, ...)
{
    struct access host = access_on_host(wanted->access);
    char path[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);

    return length < (int)sizeof(path) && (try_in(wanted, wanted->access, path) ||
                                          (wanted->access->root[0] && try_in(wanted, &host, path)));
}

/* Tries `tail` under each of the search's folders. */
static bool try_folders(const struct debug_search *search, const struct wanted *wanted,
                        const char *tail)
{
    for (const char *folder = search->folders; *folder; folder += strspn(folder, ":")) {
        int length = (int)strcspn(folder, ":");

        if (try_path(wanted, "%.*s%s", length, folder, tail))
            return true;
        folder += length;
    }
    return false;
}

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? (int)(slash - path) : 0;
}

bool debug_file_by_id(struct debug_search *search, const struct access *access,
                      const struct build_id *id, struct elf_file *found)
{
    char digits[2 * sizeof(id->bytes) + 1], tail[sizeof(digits) + 32];

    if (id->length < 2)
        return false;
    for (size_t i = 0; i < id->length; i++)
        snprintf(digits + 2 * i, 3, "%02x", id->bytes[i]);
    snprintf(tail, sizeof(tail), "/.build-id/%.2s/%s.debug", digits, digits + 2);
    return try_folders(search, &(struct wanted){access, id, 0, found}, tail);
}

bool debug_file_by_link(struct debug_search *search, const struct access *access,
                        const struct elf_file *binary, const char *path, struct elf_file *found)
{
    struct wanted wanted = {access, &binary->build_id, 0, found};
    const char *name = binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &wanted.checksum) : NULL;
    int length = folder_length(path);
    char tail[PATH_MAX];

    if (!name || snprintf(tail, sizeof(tail), "%.*s/%s", length, path, name) >= (int)sizeof(tail))
        return false;
    /* A debug file may have the very name of its binary, in another folder. */
    return (strcmp(tail, path) != 0 && try_path(&wanted, "%s", tail)) ||
           try_path(&wanted, "%.*s/.debug/%s", length, path, name) ||
           try_folders(search, &wanted, tail) || try_folders(search, &wanted, tail + length);
}

bool debug_file_shared(struct debug_search *search, const struct access *access, const char *name,
                       const struct build_id *id, const char *path, struct elf_file *found)
{
    struct wanted wanted = {access, id, 0, found};

    if (name[0] == '/' ? try_path(&wanted, "%s", name)
                       : try_path(&wanted, "%.*s/%s", folder_length(path), path, name))
        return true;
    return debug_file_by_id(search, access, id, found) || debug_file_download(search, id, found);
}
