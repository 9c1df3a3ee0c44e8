#include "target/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/proc.h"
#include "target/obstacles.h"
#include "target/segment_files.h"
#include "target/target.h"

enum {
    SPARE_DESCRIPTORS = 24,
};

enum verdict {
    UNDECIDED, /* new, or not readable yet */
    SETTLED,   /* taken, or never to be */
    STRANGER,  /* unless its parent turns out to be a member */
};

struct entry {
    ino_t inode;
    uint64_t parent_key;
    enum verdict verdict;
    bool seen_before;
    char name[64];
};

/* Takes the listing over. */
static struct folder *add_folder(struct ais_target *target, DIR *listing, const char *path)
{
    struct folder **link = &target->folders;
    struct stat directory = {0};

    fstat(dirfd(listing), &directory);
    while (*link && ((*link)->device != directory.st_dev || (*link)->inode != directory.st_ino))
        link = &(*link)->next;
    struct folder *folder = *link ? NULL : calloc(1, sizeof(*folder) + strlen(path) + 1);
    if (!folder) {
        closedir(listing);
        return *link;
    }
    folder->listing = listing;
    folder->device = directory.st_dev;
    folder->inode = directory.st_ino;
    folder->presence.fd = -1;
    folder->opened_ns = now_on(CLOCK_REALTIME_COARSE);
    memcpy(folder->path, path, strlen(path) + 1);
    return *link = folder;
}

struct folder *folder_open(struct ais_target *target, const char *path)
{
    DIR *listing = opendir(path);

    return listing ? add_folder(target, listing, path) : NULL;
}

struct folder *folder_holding(struct ais_target *target, const char *path, struct segment *segment,
                              const char *name)
{
    DIR *listing = opendir(path);

    if (listing && segment_has_name(segment, dirfd(listing), name))
        return add_folder(target, listing, path);
    if (listing)
        closedir(listing);
    return NULL;
}

static bool is_in_run(const struct rprof_header *header, uint64_t run_id)
{
    for (unsigned i = 0; i < RPROF_MAX_RUNS; i++)
        if (header->run_ids[i] == run_id)
            return true;
    return false;
}

static enum verdict judge(struct ais_target *target, struct segment *segment)
{
    const struct rprof_header *header = segment_header(segment);
    int pid;

    /* The descendants of root may become anyone. */
    if (target->user != 0 && !segment_is_trusted(segment, target->user))
        return SETTLED;
    if (target->everyone)
        return !target->polls && segment_owner_is_dead(segment, &pid) ? SETTLED : UNDECIDED;
    if (target->run_id)
        return is_in_run(header, target->run_id) ? UNDECIDED : SETTLED;
    if (member_find(target, &header->owner))
        return UNDECIDED;
    if (target->options.no_children)
        return SETTLED;
    return target_knows(target, identity_key(&header->parent)) ? UNDECIDED : STRANGER;
}

void folder_remove_unfinished(struct folder *folder, int pid, uint64_t least_age_ns)
{
    struct segment *segment;
    struct stat file;
    char name[32];

    snprintf(name, sizeof(name), RPROF_FILE_PREFIX "%d", pid);
    if (segment_open(folder_fd(folder), name, &segment) == AIS_TIMED_OUT && proc_has_ended(pid) &&
        !presence_is_locked(folder_fd(folder), name, RPROF_LOCK_OWNER) &&
        fstatat(folder_fd(folder), name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
        file.st_uid == geteuid() && timespec_ns(file.st_ctim) >= folder->opened_ns &&
        timespec_ns(file.st_ctim) + least_age_ns <= now_on(CLOCK_REALTIME))
        unlinkat(folder_fd(folder), name, 0);
    segment_close(segment);
}

/* A member's segment that cannot be read is worth a gap; anyone else's is not our business. */
static void note_unreadable(struct ais_target *target, const struct entry *entry)
{
    struct member *member = member_with_pid(target, segment_name_pid(entry->name));

    if (member && !member->files)
        gap_for_damage(target->ended);
}

/* Naming functions needs descriptors too, and an ended process soon gives its own back. */
static bool has_room_for(const struct ais_target *target, struct segment *segment)
{
    long limit = target->descriptor_limit, spare = limit - segment_fd(segment);
    long wanted = limit / 3 < SPARE_DESCRIPTORS ? limit / 3 : SPARE_DESCRIPTORS;

    return spare > wanted || (spare > wanted / 2 && !segment_is_locked(segment));
}

static void examine(struct ais_target *target, struct folder *folder, struct entry *entry)
{
    struct segment *segment;
    enum ais_status status = segment_open(folder_fd(folder), entry->name, &segment);

    if (status == AIS_DAMAGED || status == AIS_UNSUPPORTED)
        note_unreadable(target, entry);
    if (status == AIS_TIMED_OUT && target->run_id)
        folder_remove_unfinished(folder, segment_name_pid(entry->name), SECOND);
    if (status != AIS_OK) {
        bool may_pass = status == AIS_TIMED_OUT || status == AIS_SYSTEM_ERROR;
        target->deferred += status == AIS_SYSTEM_ERROR;
        entry->verdict = may_pass ? UNDECIDED : SETTLED;
        return;
    }
    entry->parent_key = identity_key(&segment_header(segment)->parent);
    entry->verdict = judge(target, segment);
    if (entry->verdict != UNDECIDED || !has_room_for(target, segment)) {
        target->deferred += entry->verdict == UNDECIDED;
        segment_close(segment);
        return;
    }
    entry->verdict = SETTLED;
    member_adopt(target, segment, folder, entry->name);
}

static void take_failure_note(struct ais_target *target, struct folder *folder, const char *name)
{
    int error;

    if (sscanf(name + strlen(folder->presence.prefix), "%*d.%d", &error) == 1 &&
        unlinkat(folder_fd(folder), name, 0) == 0) {
        gap_for_no_segment(target->ended, folder->path, error);
        target->agent_failed = true;
    }
}

/* Shorter names first: so by pid, and mostly in the order of their starts. */
static int by_name(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int longer = (int)strlen(a->name) - (int)strlen(b->name);

    return longer ? longer : strcmp(a->name, b->name);
}

static struct entry *find_entry(struct folder *folder, const struct entry *like)
{
    return folder->entries
               ? bsearch(like, folder->entries, folder->entry_count, sizeof(*like), by_name)
               : NULL;
}

static void list_entries(struct ais_target *target, struct folder *folder)
{
    struct entry *entries = NULL;
    size_t count = 0;

    rewinddir(folder->listing);
    for (struct dirent *file; (file = readdir(folder->listing));) {
        bool for_us = presence_owns(&folder->presence, file->d_name);
        struct entry entry = {.inode = file->d_ino};

        if (for_us && target->run_id) {
            take_failure_note(target, folder, file->d_name);
            continue;
        }
        if ((!for_us && !segment_name_pid(file->d_name)) ||
            !memccpy(entry.name, file->d_name, '\0', sizeof(entry.name)))
            continue;
        const struct entry *old = find_entry(folder, &entry);
        if (old && old->inode == entry.inode) {
            entry = *old;
            entry.seen_before = true;
        }
        if (!array_grow(&entries, count, sizeof(entry)))
            break;
        entries[count++] = entry;
    }
    if (entries)
        qsort(entries, count, sizeof(*entries), by_name);
    free(folder->entries);
    folder->entries = entries;
    folder->entry_count = count;
}

/* Someone has emptied or replaced the directory, as logind does at logout. */
static void renew_presence(struct ais_target *target, struct folder *folder)
{
    struct presence lost = folder->presence;
    struct folder *anew = target->run_id ? folder_open(target, folder->path) : folder;

    if (!folder->missing)
        profile_gap(target->ended, "segment-removed", 1,
                    "%s was emptied or removed in mid-run, so processes that began just before "
                    "that, or while it was missing, may not be counted; set --dir or AIS_STATS_DIR "
                    "to a directory that nothing cleans",
                    folder->path);
    target->agent_failed |= target->run_id != 0;
    folder->missing = !anew;
    if (!anew)
        return;
    /* An attached reader announces itself again at its next poll. */
    folder->presence = (struct presence){.fd = -1};
    if (target->run_id)
        presence_collect(&anew->presence, folder_fd(anew), folder->path, target->run_id);
    presence_leave(&lost, folder_fd(folder));
}

void folder_scan(struct ais_target *target, struct folder *folder)
{
    if (presence_is_lost(&folder->presence, target->run_id ? folder->path : NULL))
        renew_presence(target, folder);
    list_entries(target, folder);
    struct entry *end = folder->entries + folder->entry_count;

    for (struct entry *entry = folder->entries; entry < end; entry++)
        if (entry->verdict == UNDECIDED)
            examine(target, folder, entry);
    while (folder->arrivals_judged != target->arrivals) {
        folder->arrivals_judged = target->arrivals;
        for (struct entry *entry = folder->entries; entry < end; entry++)
            if (entry->verdict == STRANGER && target_knows(target, entry->parent_key))
                examine(target, folder, entry);
    }
    /* A stranger's link is kept for one more scan, which may bring its parent. */
    for (struct entry *entry = folder->entries; entry < end; entry++)
        if (presence_owns(&folder->presence, entry->name) &&
            (entry->verdict == SETTLED || (entry->verdict == STRANGER && entry->seen_before)))
            unlinkat(folder_fd(folder), entry->name, 0);
}

void folder_collect(struct ais_target *target, struct folder *folder, struct segment *segment,
                    const char *name)
{
    struct entry like = {0};

    if (!is_in_run(segment_header(segment), target->run_id) ||
        !segment_mark_collected(segment, folder_fd(folder), name, target->run_id) ||
        !segment_unlink(segment, folder_fd(folder), name))
        return;
    /* The next file of that name may get the same inode. */
    snprintf(like.name, sizeof(like.name), "%s", name);
    struct entry *entry = find_entry(folder, &like);
    if (entry)
        entry->inode = 0;
}

/* An agent that saw the launch's lock just before it went has left its segment for us. */
static void sweep_segment(struct ais_target *target, struct folder *folder, const char *name)
{
    struct segment *segment;

    if (segment_open(folder_fd(folder), name, &segment) != AIS_OK)
        return;
    if (segment_state(segment) == RPROF_EXITED)
        folder_collect(target, folder, segment, name);
    segment_close(segment);
}

struct folder *folder_close(struct ais_target *target, struct folder *folder)
{
    struct folder *next = folder->next;
    bool was_present = folder->presence.fd >= 0;

    presence_leave(&folder->presence, folder_fd(folder));
    rewinddir(folder->listing);
    for (struct dirent *file; was_present && (file = readdir(folder->listing));) {
        if (presence_owns(&folder->presence, file->d_name))
            presence_remove_if_stale(folder_fd(folder), file->d_name);
        else if (target->run_id && !target->options.keep && segment_name_pid(file->d_name))
            sweep_segment(target, folder, file->d_name);
    }
    closedir(folder->listing);
    free(folder->entries);
    free(folder);
    return next;
}
