/* What must hold of any profile, tried on seeded random ones. */
#include "support.h"

#include "derive/saved.h"

#include <ais-stats/log.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

enum {
    SEEDS = 100
};

/* Frees both. */
static struct ais_profile *sum_of(struct ais_profile *a, struct ais_profile *b)
{
    struct ais_profile *sum = profile_new();

    profile_merge(sum, a);
    ais_profile_free(a);
    profile_absorb(sum, b);
    return sum;
}

static void merging_is_associative(void **state)
{
    (void)state;
    for (unsigned a = 0; a < SEEDS; a++) {
        unsigned b = a + SEEDS;
        unsigned c = b + SEEDS;
        struct ais_profile *left =
            sum_of(sealed(sum_of(random_profile(a), random_profile(b))), random_profile(c));
        struct ais_profile *right =
            sum_of(random_profile(a), sealed(sum_of(random_profile(b), random_profile(c))));

        assert_same_profile(sealed(left), sealed(right));
        ais_profile_free(left);
        ais_profile_free(right);
    }
}

static void loading_gives_back_what_was_saved(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct ais_profile *profile = sealed(random_profile(seed));
        struct ais_profile *loaded;
        int fd = report_file(profile, AIS_FORMAT_RPROF);

        assert_int_equal(ais_profile_load_fd(fd, &loaded), AIS_OK);
        assert_same_profile(profile, loaded);
        ais_profile_free(profile);
        ais_profile_free(loaded);
        close(fd);
    }
}

static void a_window_undoes_a_merge(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct ais_profile *earlier = sealed(random_profile(seed));
        struct ais_profile *added = sealed(random_profile(seed + SEEDS));
        struct ais_profile *later =
            sealed(sum_of(random_profile(seed), random_profile(seed + SEEDS)));
        struct ais_profile *window;

        assert_int_equal(ais_profile_window(earlier, later, &window), AIS_OK);
        for (ais_id id = 1; id <= ais_profile_count(added, AIS_FILES); id++) {
            const struct ais_file *file = ais_profile_row(added, AIS_FILES, id);
            const struct ais_file *change =
                ais_profile_row(window, AIS_FILES, profile_find(window, AIS_FILES, file));

            if (file->read.bytes != AIS_UNKNOWN && change->read.bytes != AIS_UNKNOWN)
                assert_int_equal(change->read.bytes, file->read.bytes);
        }
        ais_profile_free(earlier);
        ais_profile_free(added);
        ais_profile_free(later);
        ais_profile_free(window);
    }
}

static void write_every_report(const struct ais_profile *profile, bool is_shaped)
{
    struct ais_report_options options = {sizeof options, .group_by_directory = is_shaped,
                                         .exclude = (const char *[]){is_shaped ? "b" : NULL, NULL}};
    int fd = open("/dev/null", O_WRONLY);

    for (options.format = 0; options.format <= AIS_FORMAT_RPROF; options.format++)
        assert_int_equal(ais_report_write(profile, fd, &options), AIS_OK);
    close(fd);
}

static void every_format_takes_any_profile(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct ais_profile *profile = sealed(seed ? random_profile(seed) : profile_new());

        write_every_report(profile, seed % 2);
        ais_profile_free(profile);
    }
}

static void any_cut_can_be_reported(void **state)
{
    unsigned made = 0;

    (void)state;
    for (unsigned seed = 0; seed < SEEDS / 4; seed++) {
        struct ais_profile *profile = sealed(random_profile(seed)), *part;
        const struct ais_totals *totals = ais_profile_totals(profile);
        struct ais_cut_options options = {sizeof options, totals->start_ns - totals->origin_ns +
                                                              totals->elapsed_ns / 1000};

        if (ais_profile_cut(profile, &options, &part) == AIS_OK) {
            write_every_report(part, seed % 2);
            made++;
        }
        ais_profile_free(part);
        ais_profile_free(profile);
    }
    assert_in_range(made, SEEDS / 8, SEEDS);
}

static enum ais_status load_bytes(const char *bytes, size_t length)
{
    struct ais_profile *profile;
    int fd = memfd_create("damaged", 0);

    assert_int_equal(pwrite(fd, bytes, length, 0), length);

    enum ais_status status = ais_profile_load_fd(fd, &profile);
    assert_true((status == AIS_OK) == (profile != NULL));
    if (profile)
        write_every_report(profile, length % 2);
    ais_profile_free(profile);
    close(fd);
    return status;
}

static void a_cut_or_altered_file_is_refused(void **state)
{
    static char bytes[1 << 16];
    struct ais_profile *profile = sealed(random_profile(1));
    int fd = report_file(profile, AIS_FORMAT_RPROF);
    size_t length = read(fd, bytes, sizeof bytes);

    (void)state;
    assert_int_equal(load_bytes(bytes, length), AIS_OK);
    for (size_t cut = 0; cut < length; cut += cut < 40 || cut + 40 > length ? 1 : 23)
        assert_int_equal(load_bytes(bytes, cut), AIS_DAMAGED);
    for (size_t at = 1000; at < length; at += 97) {
        bytes[at] ^= 0x55;
        assert_int_not_equal(load_bytes(bytes, length), AIS_OK);
        bytes[at] ^= 0x55;
    }
    ais_profile_free(profile);
    close(fd);
}

/* Without compression no checksum stands in the way, and nonsense reaches the formats. */
static void whatever_loads_can_be_reported(void **state)
{
    static char bytes[1 << 17];
    struct ais_profile *profile = sealed(random_profile(2));
    int fd = report_file(profile, AIS_FORMAT_RPROF);
    size_t length = read(fd, bytes, SAVED_HEADER_BYTES);
    gzFile body = gzdopen(fd, "r");
    unsigned seed = 0;
    unsigned loaded = 0;

    (void)state;
    length += gzread(body, bytes + length, sizeof bytes - length);
    for (int trial = 0; trial < 300; trial++) {
        char *victim = bytes + SAVED_HEADER_BYTES + rand_r(&seed) % (length - SAVED_HEADER_BYTES);
        char kept = *victim;

        *victim = (char)(rand_r(&seed) % 2 ? rand_r(&seed) : rand_r(&seed) % 4);
        loaded += load_bytes(bytes, length) == AIS_OK;
        *victim = kept;
    }
    assert_in_range(loaded, 30, 290);
    ais_profile_free(profile);
    gzclose(body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merging_is_associative),
        cmocka_unit_test(loading_gives_back_what_was_saved),
        cmocka_unit_test(a_window_undoes_a_merge),
        cmocka_unit_test(every_format_takes_any_profile),
        cmocka_unit_test(any_cut_can_be_reported),
        cmocka_unit_test(a_cut_or_altered_file_is_refused),
        cmocka_unit_test(whatever_loads_can_be_reported),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
