#include <ais-stats/words.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct ais_words unknown = {"?"};
static const struct ais_words zero = {"0"};

/* Three significant digits, in the largest unit of which there is at least one. */
static struct ais_words scaled(double value, double step, const char *const *unit)
{
    struct ais_words words;
    bool exact = value < step - 0.5;

    for (; value >= step - 0.5 && unit[1]; unit++)
        value /= step;

    uint64_t hundredths = (uint64_t)(value * 100 + 0.5), tenths = (uint64_t)(value * 10 + 0.5);

    if (exact || tenths >= 1000)
        snprintf(words.text, sizeof(words.text), "%.0f %s", value, *unit);
    else if (hundredths >= 1000)
        snprintf(words.text, sizeof(words.text), "%u.%u %s", (unsigned)tenths / 10,
                 (unsigned)tenths % 10, *unit);
    else
        snprintf(words.text, sizeof(words.text), "%u.%02u %s", (unsigned)hundredths / 100,
                 (unsigned)hundredths % 100, *unit);
    return words;
}

struct ais_words ais_bytes(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB", NULL};

    return bytes == AIS_UNKNOWN ? unknown : bytes ? scaled((double)bytes, 1024, units) : zero;
}

struct ais_words ais_rate(uint64_t bytes, uint64_t time_ns)
{
    static const char *const units[] = {"B/s", "KiB/s", "MiB/s", "GiB/s", "TiB/s", "PiB/s", NULL};

    if (!bytes)
        return zero;
    if (bytes == AIS_UNKNOWN || time_ns == AIS_UNKNOWN || !time_ns)
        return unknown;
    return scaled((double)bytes * 1e9 / (double)time_ns, 1024, units);
}

struct ais_words ais_duration(uint64_t time_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s", NULL};
    uint64_t seconds = time_ns / 1000000000, minutes = seconds / 60;
    struct ais_words words;

    if (time_ns == AIS_UNKNOWN || !time_ns)
        return time_ns ? unknown : zero;
    if (minutes < 2)
        return scaled((double)time_ns, 1000, units);
    if (minutes < 60)
        snprintf(words.text, sizeof(words.text), "%" PRIu64 "m %02" PRIu64 "s", minutes,
                 seconds % 60);
    else
        snprintf(words.text, sizeof(words.text), "%" PRIu64 "h %02" PRIu64 "m", minutes / 60,
                 minutes % 60);
    return words;
}

struct ais_words ais_count(uint64_t count)
{
    struct ais_words words = {""};
    char digits[24], *next = words.text;

    if (count == AIS_UNKNOWN)
        return unknown;
    for (int i = 0, length = snprintf(digits, sizeof(digits), "%" PRIu64, count); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return words;
}

struct ais_words ais_percent(uint64_t part, uint64_t whole)
{
    struct ais_words words = {"<1%"};

    if (!part)
        return zero;
    if (part == AIS_UNKNOWN || whole == AIS_UNKNOWN || !whole)
        return unknown;

    double percent = 100 * (double)part / (double)whole;

    if (percent >= 0.95)
        snprintf(words.text, sizeof(words.text), "%.0f%%", percent);
    return words;
}
