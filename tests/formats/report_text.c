#include "analysis/seal.h"
#include "support.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct ais_profile *sealed(struct ais_profile *profile)
{
    assert_int_equal(profile_seal(profile), AIS_OK);
    return profile;
}

int report_file(const struct ais_profile *profile, enum ais_format format)
{
    struct ais_report_options options = {sizeof options, format};
    int fd = memfd_create("report", 0);

    assert_int_equal(ais_report_write(profile, fd, &options), AIS_OK);
    lseek(fd, 0, SEEK_SET);
    return fd;
}

static char *report_bytes(const struct ais_profile *profile, enum ais_format format, size_t *length)
{
    int fd = report_file(profile, format);

    *length = lseek(fd, 0, SEEK_END);

    char *bytes = calloc(*length + 1, 1);
    assert_int_equal(pread(fd, bytes, *length, 0), *length);
    close(fd);
    return bytes;
}

static void assert_same_report(const struct ais_profile *a, const struct ais_profile *b,
                               enum ais_format format)
{
    size_t a_length;
    size_t b_length;
    char *a_bytes = report_bytes(a, format, &a_length);
    char *b_bytes = report_bytes(b, format, &b_length);

    assert_string_equal(a_bytes, b_bytes);
    assert_int_equal(a_length, b_length);
    assert_memory_equal(a_bytes, b_bytes, a_length);
    free(a_bytes);
    free(b_bytes);
}

void assert_same_profile(const struct ais_profile *a, const struct ais_profile *b)
{
    assert_same_report(a, b, AIS_FORMAT_JSON);
    assert_same_report(a, b, AIS_FORMAT_RPROF);
}
