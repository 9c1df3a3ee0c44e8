#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "target/presence.h"

static char path[] = "/tmp/ais-presence-XXXXXX";
static int directory;

static bool exists(const char *name)
{
    return faccessat(directory, name, F_OK, 0) == 0;
}

static void a_run_lasts_as_long_as_its_lock(void **state)
{
    struct presence run = {0};

    (void)state;
    assert_int_equal(presence_collect(&run, directory, "", 7), 0);
    assert_true(presence_run_is_live(directory, 7));
    assert_false(presence_run_is_live(directory, 8));
    presence_remove_if_stale(directory, run.name);
    assert_true(exists(run.name));

    close(run.fd); /* as when its holder is killed */
    assert_false(presence_run_is_live(directory, 7));
    presence_remove_if_stale(directory, run.name);
    assert_false(exists(run.name));
}

static void the_last_watcher_removes_the_file(void **state)
{
    struct presence first = {0}, second = {0};

    (void)state;
    assert_int_equal(presence_watch(&first, directory, geteuid()), 0);
    assert_int_equal(presence_watch(&second, directory, geteuid()), 0);
    assert_false(presence_owns(&first, second.prefix));
    presence_leave(&first, directory);
    assert_true(exists(second.name));
    presence_leave(&second, directory);
    assert_false(exists(second.name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_lasts_as_long_as_its_lock),
        cmocka_unit_test(the_last_watcher_removes_the_file),
    };

    if (!mkdtemp(path) || (directory = open(path, O_RDONLY | O_DIRECTORY)) < 0)
        return EXIT_FAILURE;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(path) == 0 ? failures : EXIT_FAILURE;
}
