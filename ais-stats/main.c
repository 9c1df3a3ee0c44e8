#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "complain.h"
#include "modes.h"
#include "option_table.h"

enum {
    OWN_MAPPING_BYTES = 1 << 20,
};

static int run(const struct options *options)
{
    switch (options->mode) {
    case LAUNCH:
        return launch_program(options);
    case READ:
        return read_files(options);
    case DIFF:
        return compare_files(options);
    case LIST:
        return list_segments();
    case CLEAN:
        return clean_segments();
    case SERVE:
        return serve_metrics(options);
    default:
        return attach_to_target(options);
    }
}

int main(int argc, char **argv)
{
    static struct options options;
    int status = EXIT_SUCCESS;

    /* Left to itself, glibc raises this, and then keeps the large tables that have been freed. */
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    if (!options_parse(argc, argv, &options))
        return EXIT_FAILURE;
    if (options.help)
        print_help(stdout);
    else if (options.version)
        printf("ais-stats %s\n", ais_version());
    else if (options.table)
        print_option_table(stdout);
    else
        status = run(&options);
    if (fflush(stdout) == 0)
        return status;
    complain("cannot write to the standard output: %s", strerror(errno));
    return status ? status : EXIT_FAILURE;
}
