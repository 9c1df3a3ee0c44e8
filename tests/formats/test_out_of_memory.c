/* Each allocation fails in turn. The result must be AIS_NO_MEMORY, never a crash or a short report.
 */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The linker sends the library's calls here. */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *old, size_t bytes);
void *__wrap_malloc(size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes);
void *__wrap_realloc(void *old, size_t bytes);
void *__wrap_reallocarray(void *old, size_t count, size_t bytes);

static long countdown;
static struct ais_profile *profile;
static struct ais_report_options options = {sizeof options, .group_by_directory = true};
static int saved;
static int sink;

static bool fails(void)
{
    if (--countdown)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t bytes)
{
    return fails() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return fails() ? NULL : __real_calloc(count, bytes);
}

void *__wrap_realloc(void *old, size_t bytes)
{
    return fails() ? NULL : __real_realloc(old, bytes);
}

void *__wrap_reallocarray(void *old, size_t count, size_t bytes)
{
    return __wrap_realloc(old, count * bytes);
}

static void fail_each_allocation(enum ais_status (*work)(struct ais_profile **result))
{
    for (long victim = 1;; victim++) {
        struct ais_profile *result = NULL;

        countdown = victim;

        enum ais_status status = work(&result);
        bool has_failed = countdown <= 0;
        countdown = 0;
        ais_profile_free(result);
        if (status != (has_failed ? AIS_NO_MEMORY : AIS_OK))
            fail_msg("status %d for allocation %ld, format %d", status, victim, options.format);
        if (!has_failed)
            return;
    }
}

static enum ais_status load(struct ais_profile **result)
{
    lseek(saved, 0, SEEK_SET);
    return ais_profile_load_fd(saved, result);
}

static enum ais_status window(struct ais_profile **result)
{
    return ais_profile_window(profile, profile, result);
}

static enum ais_status load_input(void *context, size_t index, struct ais_profile **result)
{
    (void)context;
    (void)index;
    return load(result);
}

static enum ais_status merge(struct ais_profile **result)
{
    return ais_profile_merge(load_input, NULL, 2, result);
}

static enum ais_status report(struct ais_profile **result)
{
    (void)result;
    return ais_report_write(profile, sink, &options);
}

static enum ais_status diff(struct ais_profile **result)
{
    (void)result;
    return ais_report_diff(profile, profile, sink, &options);
}

static void every_failure_is_reported(void **state)
{
    (void)state;
    profile = sealed(random_profile(3));
    saved = report_file(profile, AIS_FORMAT_RPROF);
    sink = open("/dev/null", O_WRONLY);

    fail_each_allocation(load);
    fail_each_allocation(window);
    fail_each_allocation(merge);
    for (options.format = AIS_FORMAT_RPROF; options.format >= AIS_FORMAT_JSON; options.format--)
        fail_each_allocation(report);
    options.format = AIS_FORMAT_JSON;
    fail_each_allocation(diff);
    ais_profile_free(profile);
    close(saved);
    close(sink);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_failure_is_reported)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
