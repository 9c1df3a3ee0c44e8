#include "reports.h"

#include <ais-stats/report.h>
#include <ais-stats/target.h>

#include <sys/mman.h>
#include <unistd.h>

#include "fuzzer.h"

enum {
    INPUTS_PER_SYMBOLIZER = 1000,
};

/* The linker sends these calls here. Reading libc's symbols anew would take most of the time. */
struct symbolizer *__real_symbolizer_new(bool network);
void __real_symbolizer_free(struct symbolizer *symbolizer);
struct symbolizer *__wrap_symbolizer_new(bool network);
void __wrap_symbolizer_free(struct symbolizer *symbolizer);

static struct symbolizer *kept;

struct symbolizer *__wrap_symbolizer_new(bool network)
{
    return kept ? kept : (kept = __real_symbolizer_new(network));
}

void __wrap_symbolizer_free(struct symbolizer *symbolizer)
{
    static unsigned uses;

    if (symbolizer && ++uses % INPUTS_PER_SYMBOLIZER == 0) {
        __real_symbolizer_free(symbolizer);
        kept = NULL;
    }
}

static void require_plain_text(int fd)
{
    unsigned char block[4096];

    for (ssize_t length; (length = read(fd, block, sizeof(block))) > 0;) {
        for (ssize_t i = 0; i < length; i++)
            require(block[i] == '\n' || (block[i] >= ' ' && block[i] != 0x7f),
                    "a report holds a control character");
    }
}

/* A descriptor at the start of the report. */
static int report(const struct ais_profile *profile, const struct ais_report_options *options)
{
    int fd = memfd_create("report", 0);
    enum ais_status status = ais_report_write(profile, fd, options);

    require(status == AIS_OK, ais_error_message());
    lseek(fd, 0, SEEK_SET);
    return fd;
}

static void compare(const struct ais_profile *before, const struct ais_profile *after,
                    struct ais_report_options options)
{
    int fd = memfd_create("diff", 0);
    struct ais_profile *window;

    for (options.format = AIS_FORMAT_TEXT; options.format <= AIS_FORMAT_JSON; options.format++)
        require(ais_report_diff(before, after, fd, &options) == AIS_OK, ais_error_message());
    close(fd);
    if (ais_profile_window(before, after, &window) == AIS_OK)
        ais_profile_free(window);
}

static void report_in_every_format(const struct ais_profile *profile, unsigned choice)
{
    struct ais_report_options options = {
        .size = sizeof(options),
        .sort = choice % (AIS_SORT_NAME + 1),
        .columns = choice % 199,
        .group_by_directory = choice % 4 == 3,
    };
    struct ais_profile *loaded;

    for (options.format = 0; options.format <= AIS_FORMAT_RPROF; options.format++) {
        int fd = report(profile, &options);

        if (options.format == AIS_FORMAT_TEXT)
            require_plain_text(fd);
        if (options.format == AIS_FORMAT_RPROF) {
            require(ais_profile_load_fd(fd, &loaded) == AIS_OK, ais_error_message());
            compare(profile, loaded, options);
            ais_profile_free(loaded);
        }
        close(fd);
    }
}

void read_and_report(const uint8_t *data, size_t size)
{
    /* A segment is opened by name, and never through /proc/self/fd's links. */
    char path[] = "input-XXXXXX";
    int fd = mkstemp(path);
    struct ais_profile *profile;
    unsigned sum = 0;

    require(fd >= 0 && write(fd, data, size) == (ssize_t)size, "cannot write the input");

    enum ais_status status = ais_profile_read((const char *[]){path}, 1, NULL, &profile);

    unlink(path);
    close(fd);
    if (status != AIS_OK) {
        require(*ais_error_message(), "an input was refused without a reason");
        return;
    }
    for (size_t i = 0; i < size && i < 4096; i++)
        sum += data[i];
    report_in_every_format(profile, sum);
    ais_profile_free(profile);
}
