/*
 * Follows a process that has the agent: its totals once a second, and its files when it ends.
 *
 *     cc follow.c $(pkg-config --cflags --libs ais-stats) -o follow
 *     ./follow PID
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <ais-stats/target.h>
#include <ais-stats/words.h>

static void check(enum ais_status status)
{
    if (status == AIS_OK)
        return;
    fprintf(stderr, "follow: %s\n", ais_error_message());
    exit(EXIT_FAILURE);
}

static void print(const char *name, const struct ais_io *read, const struct ais_io *write)
{
    char safe[256];

    ais_printable(safe, sizeof(safe), name, 0);
    printf("%s: %" PRIu64 " bytes read, %" PRIu64 " written\n", safe, read->bytes, write->bytes);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    struct ais_target *target;
    struct ais_profile *profile;

    check(ais_target_attach(argc == 2 ? atoi(argv[1]) : 0, NULL, &target));
    while (ais_target_wait(target, 1000) == AIS_TIMED_OUT) {
        check(ais_target_snapshot(target, &profile));
        print("so far", &ais_profile_totals(profile)->read, &ais_profile_totals(profile)->write);
        ais_profile_free(profile);
    }

    check(ais_target_snapshot(target, &profile));
    for (ais_id id = 1; id <= ais_profile_count(profile, AIS_FILES); id++) {
        const struct ais_file *file = ais_profile_row(profile, AIS_FILES, id);

        if (file->kind == AIS_KIND_FILE)
            print(file->path, &file->read, &file->write);
    }
    ais_profile_free(profile);
    ais_target_close(target);
    return EXIT_SUCCESS;
}
