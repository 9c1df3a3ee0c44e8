#include "publish/objects.h"

#include <string.h>

enum {
    MOST_OBJECTS = 4096, /* for each writer, before they go by their sort */
    /* Ids never come again, so a stream of threads or children would leave no room for locks. */
    MOST_WITH_IDS = 1024,
};

static bool matches(rprof_ref ref, const void *key)
{
    const struct rprof_object *record = segment_at(ref);
    const struct object *object = key;

    return record->kind == object->kind && record->number == object->number &&
           record->origin == object->origin && strcmp(segment_at(record->name), object->name) == 0;
}

static rprof_ref add(struct writer *writer, uint32_t hash, struct rprof_object object)
{
    struct rprof_object *record =
        object.name ? writer_append(writer, RPROF_OBJECTS, 0, sizeof(*record), NEED_ROW) : NULL;

    if (!record)
        return 0;
    *record = object;

    rprof_ref ref = writer_publish(writer, RPROF_OBJECTS);

    index_insert(&writer->objects, hash, ref);
    return ref;
}

static bool is_full(const struct writer *writer, enum rprof_object_kind kind)
{
    const struct index_table *table = writer->objects.table;

    return table && table->count >= (kind == RPROF_OBJECT_NUMBERED ? MOST_WITH_IDS : MOST_OBJECTS);
}

static rprof_ref find_named(struct writer *writer, const char *name, bool is_sort)
{
    size_t length = strlen(name);
    uint32_t hash = hash_bytes(name, length);
    const struct index_entry *known =
        index_find(&writer->objects, hash, matches, &(struct object){RPROF_OBJECT_NAMED, name});

    if (known)
        return known->ref;
    if (is_full(writer, RPROF_OBJECT_NAMED) && !is_sort)
        return 0;
    return add(
        writer, hash,
        (struct rprof_object){RPROF_OBJECT_NAMED, writer_text(writer, name, length, NEED_ROW)});
}

rprof_ref object_known(struct writer *writer, struct object object)
{
    const struct index_entry *known =
        index_find(&writer->objects, hash_word(object.number), matches, &object);

    if (known)
        return known->ref;
    return is_full(writer, object.kind) ? find_named(writer, object.name, true) : 0;
}

rprof_ref object_find(struct writer *writer, struct object object)
{
    if (!object.kind)
        return 0;
    if (object.kind == RPROF_OBJECT_NAMED)
        return find_named(writer, object.name, false);

    rprof_ref known = object_known(writer, object);

    if (known)
        return known;

    rprof_ref sort = find_named(writer, object.name, true);

    if (!sort || is_full(writer, object.kind))
        return sort;

    rprof_ref name = ((const struct rprof_object *)segment_at(sort))->name;

    return add(writer, hash_word(object.number),
               (struct rprof_object){object.kind, name, object.number, object.holder_offset,
                                     object.origin, object.origin_address});
}
