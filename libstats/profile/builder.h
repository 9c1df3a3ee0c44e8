/*
 * Building a profile. Running out of memory is remembered, and reported by profile_seal(): until
 * then every call still returns something that may be used, so builders need not check.
 */
#pragma once

#include <ais-stats/profile.h>

/* NULL if memory ran out. */
struct ais_profile *profile_new(void);

/* Never 0, and never that of another profile, even one that has since been freed. */
uint64_t profile_serial(const struct ais_profile *profile);

/* The profile's one copy of a string: equal strings have equal addresses. */
const char *profile_text(struct ais_profile *profile, const char *string);
const char *profile_format(struct ais_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/*
 * The id of the row whose key columns equal those of `row`, which is added, as it is, if there is
 * none. Its strings and histograms are copied; NULL stands for "".
 */
ais_id profile_intern(struct ais_profile *profile, unsigned table, const void *row);

/* The same, but a row that is there is combined with `row` by its columns' rules. */
ais_id profile_add(struct ais_profile *profile, unsigned table, const void *row);

/* 0 if there is no such row. */
ais_id profile_find(const struct ais_profile *profile, unsigned table, const void *row);

/* NULL if there is no such location, or it has no function. */
const struct ais_function *location_function(const struct ais_profile *profile, ais_id location);

/* A row to change, key columns excepted. Rows never move. Its strings must outlive it. */
void *profile_edit(struct ais_profile *profile, unsigned table, ais_id id);

/* Adds `count` values to a bucket of a histogram in one of the profile's rows. */
void profile_count(struct ais_profile *profile, struct ais_histogram *histogram, unsigned bucket,
                   uint64_t count);

/* The message gets a capital and a full stop. Gaps with the same id and message add up. */
void profile_gap(struct ais_profile *profile, const char *id, uint64_t count, const char *format,
                 ...) __attribute__((format(printf, 4, 5)));

/* Adds every row of `other`, which need not be sealed. */
void profile_merge(struct ais_profile *profile, const struct ais_profile *other);

/* The same, but it frees `other` as it goes, so that the rows are never all held twice. */
void profile_absorb(struct ais_profile *profile, struct ais_profile *other);

/* For a part whose own allocation failed: sealing will report it. */
void profile_out_of_memory(struct ais_profile *profile);

/* Whether memory has sufficed so far. */
bool profile_is_whole(const struct ais_profile *profile);

/* Sets each process's `parent`, which is otherwise done by profile_derive(). */
void profile_link_parents(struct ais_profile *profile);

/* The first step of sealing: derives the totals and the functions' times. */
void profile_derive(struct ais_profile *profile);
