/* Reading what people type. Each gives false unless all of the text is such a value. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool parse_number(const char *text, unsigned *number);

/* 10ms, 1.5s, 2m, 1h; seconds if there is no unit. */
bool parse_duration(const char *text, uint64_t *ns);

/* 64M, 64MiB, 1.5g: powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

/* 12000, 12,000, 12k, 1.5M: powers of 1000. */
bool parse_count(const char *text, uint64_t *count);

/* The position of `text` among words that `|` separates, in either case. */
bool parse_choice(const char *text, const char *choices, unsigned *position);

/* Several such words, with commas between, as a bit for each position. */
bool parse_choices(const char *text, const char *choices, unsigned *set);

/* An on/off variable, as the agent reads it. */
bool switch_is_on(const char *variable, bool otherwise);
