#include "unwind/origins.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "platform/clock.h"
#include "platform/kernel.h"
#include "platform/text.h"
#include "unwind/walker.h"

rprof_ref origin_publish(struct writer *writer, const struct rprof_origin *origin)
{
    enum need need = origin->kind == RPROF_ORIGIN_MARKER ? NEED_SUMMARY : NEED_ROW;
    struct rprof_origin *record = writer_append(writer, RPROF_ORIGINS, 0, sizeof(*record), need);

    if (!record)
        return 0;
    *record = *origin;
    writer_publish(writer, RPROF_ORIGINS);
    return segment_ref(record);
}

rprof_ref origin_marker(struct writer *writer, const char *name)
{
    struct unwind_cache *cache = unwind_cache_of_process();
    uint64_t key = memo_mix_text(RPROF_ORIGIN_MARKER, name);
    struct rprof_origin marker = {.kind = RPROF_ORIGIN_MARKER};
    rprof_ref ref = 0;

    if (!cache || memo_get(&cache->memo, key, &ref, sizeof(ref)))
        return ref;
    marker.name = writer_text(writer, name, strlen(name), NEED_SUMMARY);
    ref = marker.name ? origin_publish(writer, &marker) : 0;
    if (ref)
        memo_put(&cache->memo, key, &ref, sizeof(ref));
    return ref;
}

static bool read_link(const char *link, char *path)
{
    static const char deleted[] = " (deleted)";
    const long suffix = sizeof(deleted) - 1;
    long length = kernel(SYS_readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);

    if (length <= 0)
        return false;
    if (length > suffix && memcmp(path + length - suffix, deleted, suffix) == 0)
        length -= suffix;
    path[length] = '\0';
    return true;
}

/* The kernel takes no leading zeros here. */
static void add_address(struct text *text, uintptr_t address)
{
    char digits[17];
    struct text padded = text_in(digits, sizeof(digits));

    text_add_hex(&padded, address);
    text_add(text, digits + __builtin_clzll(address | 1) / 4);
}

/* The kernel's name is right even if the library was opened by a relative path, before a chdir. */
static bool path_from_kernel(const struct module *module, char *path)
{
    uintptr_t page_mask = getauxval(AT_PAGESZ) - 1;
    char link[64];
    struct text text = text_in(link, sizeof(link));

    text_add(&text, "/proc/self/map_files/");
    add_address(&text, module->start);
    text_add(&text, "-");
    add_address(&text, (module->first_mapping_end + page_mask) & ~page_mask);
    return read_link(link, path);
}

/* `path` has room for three paths. */
static void path_from_loader(const struct module *module, char *path)
{
    char *name = path + 2 * PATH_MAX;

    name[memory_read_some(name, module->name, PATH_MAX - 1)] = '\0';
    if (!name[0] && read_link("/proc/self/exe", path))
        return;
    if (!name[0])
        name[memory_read_some(name, getauxval(AT_EXECFN), PATH_MAX - 1)] = '\0';

    long length = name[0] == '/' ? 0 : kernel(SYS_getcwd, path, PATH_MAX);

    if (length > 0)
        path[length - 1] = '/';
    memcpy(path + (length > 0 ? length : 0), name, strlen(name) + 1);
}

/* Once the code has been moved to huge pages, the kernel knows only the file that holds those. */
static rprof_ref publish_loader_path(struct writer *writer, const struct module *module, char *path)
{
    char *other = path + PATH_MAX;

    if (path[0] != '/')
        return 0;
    path_from_loader(module, other);
    return strcmp(other, path) == 0 ? 0 : writer_text(writer, other, strlen(other), NEED_ROW);
}

rprof_ref origin_of_module(struct walker *walker, struct module *module)
{
    char *path = (char *)walker->search.buffer;
    struct rprof_origin origin = {
        .kind = RPROF_ORIGIN_NATIVE,
        .build_id_bytes = module->build_id_bytes,
        .fingerprint = module->fingerprint,
        .seen_ns = clock_now(),
    };
    rprof_ref ref;

    if (!segment_has_room(NEED_ROW))
        return 0;
    if (module->start == getauxval(AT_SYSINFO_EHDR))
        memcpy(path, RPROF_VDSO_PATH, sizeof(RPROF_VDSO_PATH));
    else if (!path_from_kernel(module, path))
        path_from_loader(module, path);
    memcpy(origin.build_id, module->build_id, sizeof(origin.build_id));

    /* A library that comes back at another address keeps its origin, and so its stacks. */
    uint64_t key = memo_mix_text(module->fingerprint, path);

    for (unsigned i = 0; i < module->build_id_bytes; i++)
        key = memo_mix(key, module->build_id[i]);
    if (!memo_get(&walker->cache->memo, key, &ref, sizeof(ref))) {
        origin.path = writer_text(walker->writer, path, strlen(path), NEED_ROW);
        origin.name = publish_loader_path(walker->writer, module, path);
        ref = origin.path ? origin_publish(walker->writer, &origin) : 0;
        if (ref)
            memo_put(&walker->cache->memo, key, &ref, sizeof(ref));
    }
    rprof_release(&module->origin, ref);
    return ref;
}
