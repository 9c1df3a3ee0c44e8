/*
 * Each writer has one index, by the hash of a path, that leads to its list of cells for that file.
 * Naming a file and counting the first call on it thus touch the same entry.
 */
#include "publish/files.h"

#include <string.h>

#include "publish/room.h"
#include "rprof/folded.h"

enum {
    LONG_RUN = 256,
    LARGE_INDEX = 4096,
};

struct name {
    const char *path;
    size_t length;
    uint8_t kind;
    uint8_t folded; /* RPROF_FILE_FOLDED or 0 */
    uint32_t end;   /* see file_with_end(); or 0 */
};

static rprof_ref file_of_list(rprof_ref head)
{
    return head & FILE_ENDS_LIST ? head - FILE_ENDS_LIST
                                 : ((const struct rprof_cell *)segment_at(head))->file;
}

static bool list_has_name(rprof_ref head, const void *key)
{
    const struct name *name = key;
    const struct rprof_file *file = segment_at(file_of_list(head));
    const char *path = segment_at(file->path);
    uint8_t kind = rprof_load(&file->kind);

    return (rprof_load(&file->flags) & RPROF_FILE_FOLDED) == name->folded &&
           (file->has_end ? file->device : 0) == name->end &&
           (kind == name->kind || kind == RPROF_KIND_UNKNOWN || name->kind == RPROF_KIND_UNKNOWN) &&
           strncmp(path, name->path, name->length) == 0 && path[name->length] == '\0';
}

static bool list_has_file(rprof_ref head, const void *file)
{
    return file_of_list(head) == *(const rprof_ref *)file;
}

static rprof_ref add_file(struct writer *writer, const struct name *name, uint32_t hash,
                          enum need need)
{
    /* The open chunks may have been granted to a greater need. */
    if (!segment_has_room(need) && !room_reach(rprof_load(&segment.header->used_bytes), need))
        return 0;

    struct rprof_file *file = writer_append(writer, RPROF_FILES, 0, sizeof(*file), need);

    if (!file || !(file->path = writer_text(writer, name->path, name->length, need)))
        return 0;
    file->kind = name->kind;
    file->flags = name->folded;
    file->has_end = name->end != 0;
    file->device = name->end;
    file->path_hash = hash;
    return writer_publish(writer, RPROF_FILES);
}

static void set_latest(struct writer *writer, rprof_ref file, rprof_ref *cells)
{
    writer->latest.file = 0;
    signal_fence();
    writer->latest.cells = cells;
    signal_fence();
    writer->latest.file = file;
}

static struct index_entry *index_list(struct writer *writer, uint32_t hash, rprof_ref head)
{
    set_latest(writer, 0, NULL); /* the index may move */
    signal_fence();
    return index_insert(&writer->files, hash, head);
}

static bool any_list(rprof_ref head, const void *key)
{
    (void)head, (void)key;
    return true;
}

/* Together, so that their cache misses overlap. */
static void index_latest(struct writer *writer)
{
    struct latest_files *latest = &writer->latest;

    for (uint32_t i = 0; i < latest->unindexed_count; i++)
        index_prefetch(&writer->files, latest->unindexed[i].hash);
    while (latest->unindexed_count) {
        struct index_entry entry = latest->unindexed[--latest->unindexed_count];

        if (index_find(&writer->files, entry.hash, any_list, NULL))
            latest->new_in_a_row = 0;
        index_list(writer, entry.hash, entry.ref);
    }
}

/*
 * A large index is not in the cache. After a long run of new files, the next few are therefore
 * taken to be new as well. A wrong guess ends the run, and costs a second record of that path.
 */
static rprof_ref add_on_trust(struct writer *writer, const struct name *name, uint32_t hash)
{
    struct latest_files *latest = &writer->latest;

    if (latest->unindexed_count == WRITER_UNINDEXED_FILES)
        index_latest(writer);
    if (latest->new_in_a_row < LONG_RUN || writer->files.table->count < LARGE_INDEX)
        return 0;

    rprof_ref file = add_file(writer, name, hash, NEED_ROW);
    struct index_entry *entry = &latest->unindexed[latest->unindexed_count];

    if (file) {
        *entry = (struct index_entry){hash, file | FILE_ENDS_LIST};
        signal_fence();
        latest->unindexed_count++;
        set_latest(writer, file, &entry->ref);
    }
    return file;
}

static rprof_ref find_or_add(struct writer *writer, struct name name, enum need need)
{
    uint32_t hash = hash_bytes(name.path, name.length) ^ hash_word(name.end);
    rprof_ref file = name.folded ? 0 : add_on_trust(writer, &name, hash);

    if (file)
        return file;
    index_latest(writer);

    struct index_entry *entry = index_find(&writer->files, hash, list_has_name, &name);

    if (entry) {
        file = file_of_list(entry->ref);
        file_describe(file, name.kind, 0, UINT64_MAX);
        writer->latest.new_in_a_row = 0;
    } else {
        file = add_file(writer, &name, hash, need);
        if (!file || !(entry = index_list(writer, hash, file | FILE_ENDS_LIST)))
            return 0;
        writer->latest.new_in_a_row++;
    }
    if (!name.folded)
        set_latest(writer, file, &entry->ref);
    return file;
}

static bool folds_into_directory(enum rprof_kind kind)
{
    return kind == RPROF_KIND_UNKNOWN || kind == RPROF_KIND_FILE || kind == RPROF_KIND_DIRECTORY;
}

static rprof_ref all_of_kind(struct writer *writer, enum rprof_kind kind)
{
    if (folds_into_directory(kind))
        kind = RPROF_KIND_FILE;

    const char *path = rprof_folded_names[kind];

    return find_or_add(writer, (struct name){path, strlen(path), kind, RPROF_FILE_FOLDED},
                       NEED_ESSENTIAL);
}

rprof_ref file_named(struct writer *writer, const char *path, size_t length, enum rprof_kind kind)
{
    rprof_ref file = find_or_add(writer, (struct name){path, length, kind}, NEED_ROW);

    if (likely(file))
        return file;
    if (path[0] == '/' && folds_into_directory(kind)) {
        while (path[length - 1] != '/')
            length--;
        file = find_or_add(writer, (struct name){path, length, RPROF_KIND_FILE, RPROF_FILE_FOLDED},
                           NEED_SUMMARY);
    }
    return file ? file : all_of_kind(writer, kind);
}

rprof_ref file_with_end(struct writer *writer, const char *name, enum rprof_kind kind, uint32_t end)
{
    size_t length = strlen(name);
    rprof_ref file = find_or_add(writer, (struct name){name, length, kind, .end = end}, NEED_ROW);

    return file ? file : file_named(writer, name, length, kind);
}

static bool is_folded(const struct rprof_file *file)
{
    return rprof_load(&file->flags) & RPROF_FILE_FOLDED;
}

rprof_ref file_of_kind(struct writer *writer, rprof_ref file, enum rprof_kind kind)
{
    static const char no_file[] = "[unknown]";
    const struct rprof_file *record = segment_at(file);

    if (unlikely(!file) && kind == RPROF_KIND_UNKNOWN)
        return file_named(writer, no_file, sizeof(no_file) - 1, kind);
    if (unlikely(!file))
        return all_of_kind(writer, kind);
    if (likely(!is_folded(record)) || record->kind == kind || folds_into_directory(kind))
        return file;
    return all_of_kind(writer, kind);
}

/* The kernel's own encoding, 12 bits of major and 20 of minor, from that of st_dev. */
static uint32_t compact_device(uint64_t device)
{
    return (device >> 8 & 0xfff) << 20 | (device >> 12 & 0xfff00) | (device & 0xff);
}

void file_describe(rprof_ref file, enum rprof_kind kind, uint64_t device, uint64_t size)
{
    struct rprof_file *record = segment_at(file);

    if (!file || record->has_end)
        return;
    if (device)
        rprof_store(&record->device, compact_device(device));
    if (is_folded(record))
        return;
    if (kind != RPROF_KIND_UNKNOWN)
        rprof_store(&record->kind, kind);
    for (uint64_t known = rprof_load(&record->size); known < size + 1;) {
        if (__atomic_compare_exchange_n(&record->size, &known, size + 1, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            break;
    }
}

void file_add_flags(rprof_ref file, unsigned flags)
{
    struct rprof_file *record = segment_at(file);

    if (file && (rprof_load(&record->flags) & flags) != flags)
        __atomic_fetch_or(&record->flags, flags, __ATOMIC_RELAXED);
}

rprof_ref *file_cells(struct writer *writer, rprof_ref file)
{
    uint32_t hash = ((const struct rprof_file *)segment_at(file))->path_hash;

    index_latest(writer);

    struct index_entry *entry = index_find(&writer->files, hash, list_has_file, &file);

    if (!entry)
        entry = index_list(writer, hash, file | FILE_ENDS_LIST);
    return entry ? &entry->ref : NULL;
}
