/* Numbers and names as a person wants to read them. The same in every locale. */
#ifndef AIS_STATS_WORDS_H
#define AIS_STATS_WORDS_H

#include <ais-stats/rows.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returned by value, so that printf("%s", ais_bytes(n).text) works. AIS_UNKNOWN gives "?". */
struct ais_words {
    char text[32];
};

AIS_API struct ais_words ais_bytes(uint64_t bytes);                  /* 1.50 MiB */
AIS_API struct ais_words ais_duration(uint64_t time_ns);             /* 12.3 ms, 4m 05s */
AIS_API struct ais_words ais_count(uint64_t count);                  /* 1,234,567 */
AIS_API struct ais_words ais_rate(uint64_t bytes, uint64_t time_ns); /* 812 MiB/s */
AIS_API struct ais_words ais_percent(uint64_t part, uint64_t whole); /* 61%, <1% */

/*
 * Copies any bytes as text that cannot steer a terminal: control characters and what is not UTF-8
 * become escapes such as \n and \xff. Text wider than `columns`, unless that is 0, or longer than
 * the buffer loses its middle to "...". Returns the copy's width in columns.
 */
AIS_API unsigned ais_printable(char *buffer, size_t capacity, const char *text, unsigned columns);

#ifdef __cplusplus
}
#endif
#endif
