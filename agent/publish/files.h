/* File records. Safe in a signal handler; the writer must be held. */
#pragma once

#include "publish/writer.h"

/*
 * The record of an absolute, normalised path, or of a name such as "[pipe]". When room is short it
 * is a record for the whole directory, then one for all files of that kind, and at last 0. A path
 * that comes again after a long run of new ones may get a second record.
 */
rprof_ref file_named(struct writer *writer, const char *path, size_t length, enum rprof_kind kind);

/* The same for "[socket]" or "[pipe]", with a record for each peer or inode in `end`, or for 0. */
rprof_ref file_with_end(struct writer *writer, const char *name, enum rprof_kind kind,
                        uint32_t end);

/* Any thread may add what it learns of a file, which may be 0. An unknown size is UINT64_MAX. */
void file_describe(rprof_ref file, enum rprof_kind kind, uint64_t device, uint64_t size);
void file_add_flags(rprof_ref file, unsigned flags);

/* `file`, unless that is 0 or stands for many files of another kind: then a stand-in, or 0. */
rprof_ref file_of_kind(struct writer *writer, rprof_ref file, enum rprof_kind kind);

/* A list of cells ends in its file's record, marked with this bit. */
enum {
    FILE_ENDS_LIST = 1,
};

/* The head of the writer's list of cells for a file, good until the next call here; or NULL. */
rprof_ref *file_cells(struct writer *writer, rprof_ref file);
