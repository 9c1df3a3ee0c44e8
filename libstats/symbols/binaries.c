#include "symbols/binaries.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clocks.h"
#include "rprof/code.h"

struct request {
    struct binaries *binaries;
    const struct access *access;
    const struct wanted_binary *wanted;
    char file[PATH_MAX]; /* the path, without the part that says where in the file */
    uint64_t offset;
    uint64_t size; /* 0 for the whole file */
    int error;
};

/* A binary that one user could read is not thereby another's to see. */
static bool was_found_as(const struct binary *binary, const struct request *request)
{
    return binary && binary->uid == request->access->uid &&
           build_id_equal(&binary->build_id, &request->wanted->build_id) &&
           strcmp(binary->path, request->wanted->path) == 0 && binary_is_intact(binary);
}

/* By build id alone, or else by the file's status and its fingerprint. */
static struct binary *find_kept(const struct request *request, const struct stat *status,
                                uint64_t fingerprint)
{
    for (unsigned i = 0; i < KEPT_BINARIES; i++) {
        struct binary *binary = request->binaries->kept[i];

        if (was_found_as(binary, request) && (!status || (binary->fingerprint == fingerprint &&
                                                          same_file(&binary->file.status, status))))
            return binary;
    }
    return NULL;
}

/* Takes over `file`, which may be closed: a debug file alone can name the code. */
static struct binary *keep(struct request *request, struct elf_file *file, uint64_t fingerprint)
{
    struct binaries *binaries = request->binaries;
    const struct wanted_binary *wanted = request->wanted;

    if (file->elf && wanted->build_id.length &&
        !build_id_equal(&wanted->build_id, &file->build_id)) {
        request->error = ESTALE;
        elf_file_close(file);
        return NULL;
    }

    struct binary *binary = calloc(1, sizeof(*binary));

    if (!binary) {
        elf_file_close(file);
        return NULL;
    }
    binary->uid = request->access->uid;
    binary->path = strdup(wanted->path);
    binary->build_id = wanted->build_id;
    binary->fingerprint = fingerprint;
    binary->file = *file;
    if (!binary->path ||
        !binary_load(binary, &binaries->search, request->access, binaries->lines)) {
        binary_free(binary);
        return NULL;
    }
    binary->serial = ++binaries->last_serial;
    binary_free(binaries->kept[binary->serial % KEPT_BINARIES]);
    binaries->kept[binary->serial % KEPT_BINARIES] = binary;
    return binary;
}

static struct binary *from_memory(struct request *request, const void *image, size_t bytes)
{
    uint64_t checksum = crc32_z(0, image, bytes) | (uint64_t)bytes << 32;
    struct binary *binary = find_kept(request, &(struct stat){0}, checksum);
    void *copy = binary || !bytes ? NULL : malloc(bytes);
    struct elf_file file;

    request->error = ENOEXEC;
    if (!copy || !elf_file_from_memory(&file, memcpy(copy, image, bytes), bytes))
        return binary;
    return keep(request, &file, checksum);
}

/* Every process on one kernel has the same, and the build id shows if this is that kernel. */
static struct binary *from_own_vdso(struct request *request)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    if (!header)
        return NULL;
    return from_memory(request, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
}

/* Without a build id, the file must have the same headers, and be older than its use. */
static bool is_unchanged(const struct wanted_binary *wanted, const struct stat *status,
                         uint64_t fingerprint, bool still_mapped)
{
    uint64_t written_ns = timespec_ns(status->st_mtim);

    return wanted->build_id.length ||
           ((!wanted->fingerprint || wanted->fingerprint == fingerprint) &&
            (!wanted->seen_ns || written_ns <= wanted->seen_ns || still_mapped));
}

/* Takes over the descriptor. */
static bool open_part(const struct request *request, struct elf_file *file, int fd,
                      const struct stat *status)
{
    bool inside = request->offset < (uint64_t)status->st_size &&
                  request->size <= status->st_size - request->offset;
    void *part = inside ? malloc(request->size) : NULL;

    if (part && pread(fd, part, request->size, (off_t)request->offset) != (ssize_t)request->size) {
        free(part);
        part = NULL;
    }
    close(fd);
    if (!elf_file_from_memory(file, part, request->size))
        return false;
    file->status = *status;
    return true;
}

/* `fd` may be a negative errno. The first reason for failing is the one to report. */
static struct binary *from_file(struct request *request, int fd, const struct stat *status,
                                bool still_mapped)
{
    uint8_t start[RPROF_FINGERPRINT_BYTES];
    struct elf_file file;

    if (fd < 0) {
        request->error = request->error ? request->error : -fd;
        return NULL;
    }

    ssize_t bytes = pread(fd, start, sizeof(start), 0);
    uint64_t fingerprint = rprof_fingerprint(start, bytes > 0 ? bytes : 0);
    bool unchanged = is_unchanged(request->wanted, status, fingerprint, still_mapped);
    struct binary *binary = unchanged ? find_kept(request, status, fingerprint) : NULL;

    request->error = unchanged ? ENOEXEC : ESTALE;
    if (binary || !unchanged) {
        close(fd);
        return binary;
    }
    if (request->size ? !open_part(request, &file, fd, status) : !elf_file_open(&file, fd, status))
        return NULL;
    return keep(request, &file, fingerprint);
}

static struct binary *from_files(struct request *request)
{
    const struct wanted_binary *wanted = request->wanted;
    const struct access *access = request->access;
    struct access host = access_on_host(access);
    const char *path = request->file;
    struct binary *binary = NULL;
    struct stat status;

    if (!wanted->deleted)
        binary = from_file(request, access_open(access, path, &status), &status, false);
    if (!binary)
        binary = from_file(request, access_open_mapped(access, path, &status), &status, true);
    /* The owner's root went with it, if it has just ended. */
    if (!binary && !wanted->deleted && access->root[0] &&
        (wanted->build_id.length || wanted->fingerprint))
        binary = from_file(request, access_open(&host, path, &status), &status, false);
    return binary;
}

static void split_path(struct request *request)
{
    snprintf(request->file, sizeof(request->file), "%s", request->wanted->path);

    char *mark = strrchr(request->file, '#');

    if (mark &&
        sscanf(mark, "#offset=%" SCNu64 "&size=%" SCNu64, &request->offset, &request->size) == 2)
        *mark = '\0';
}

static struct binary *find_by_path(struct binaries *binaries, const struct access *access,
                                   const struct wanted_binary *wanted, int *error)
{
    struct request request = {.binaries = binaries, .access = access, .wanted = wanted};
    struct binary *binary = wanted->build_id.length ? find_kept(&request, NULL, 0) : NULL;

    if (binary)
        return binary;
    split_path(&request);
    if (wanted->image)
        binary = from_memory(&request, wanted->image, wanted->image_bytes);
    else if (strcmp(wanted->path, RPROF_VDSO_PATH) == 0)
        binary = from_own_vdso(&request);
    else
        binary = from_files(&request);
    if (!binary && wanted->build_id.length)
        binary = keep(&request, &(struct elf_file){0}, 0);
    *error = request.error ? request.error : ENOENT;
    return binary;
}

/* A copy of a binary's code, made to put it on huge pages, has its headers but no sections. */
static bool is_whole_file(const struct binary *binary)
{
    return binary && elf_file_next_section(&binary->file, &(struct elf_section){0});
}

struct binary *binaries_find(struct binaries *binaries, const struct access *access,
                             const struct wanted_binary *wanted, int *error)
{
    struct binary *binary = find_by_path(binaries, access, wanted, error);
    struct wanted_binary original = *wanted;

    if (!wanted->loader_path || !*wanted->loader_path || is_whole_file(binary))
        return binary;
    original.path = wanted->loader_path;
    binary = find_by_path(binaries, access, &original, error);
    /* The second search may have pushed out what the first one found. */
    return is_whole_file(binary) ? binary : find_by_path(binaries, access, wanted, error);
}

struct binary *binaries_by_serial(const struct binaries *binaries, uint32_t serial)
{
    struct binary *binary = binaries->kept[serial % KEPT_BINARIES];

    return binary && binary->serial == serial ? binary : NULL;
}

void binaries_free(struct binaries *binaries)
{
    for (unsigned i = 0; i < KEPT_BINARIES; i++)
        binary_free(binaries->kept[i]);
    debug_search_end(&binaries->search);
}
