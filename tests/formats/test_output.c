/* Descriptors that are slow, full or closed. */
#include "support.h"

#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATTERN_BYTES = 1000 * 1000,
    PATTERN_PERIOD = 251,
};

static enum ais_status write_pattern(int fd)
{
    struct output output;

    assert_int_equal(output_open(&output, fd), AIS_OK);
    for (size_t i = 0; i < PATTERN_BYTES; i++)
        output_char(&output, (char)(i % PATTERN_PERIOD));
    return output_close(&output);
}

struct reader {
    int fd;
    pthread_t writer;
    size_t matched;
};

/* Takes little at a time, and keeps interrupting the writer. */
static void *read_slowly(void *argument)
{
    struct reader *reader = argument;
    unsigned char bytes[3000];

    for (ssize_t got; (got = read(reader->fd, bytes, sizeof bytes)) > 0;) {
        for (ssize_t i = 0; i < got; i++)
            reader->matched += bytes[i] == reader->matched % PATTERN_PERIOD;
        pthread_kill(reader->writer, SIGUSR1);
    }
    return NULL;
}

static void ignore(int signal)
{
    (void)signal;
}

static void assert_all_arrives(const int ends[2], int flags)
{
    struct reader reader = {ends[0], pthread_self()};
    pthread_t thread;

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    fcntl(ends[1], F_SETFL, flags);
    pthread_create(&thread, NULL, read_slowly, &reader);
    assert_int_equal(write_pattern(ends[1]), AIS_OK);
    close(ends[1]);
    pthread_join(thread, NULL);
    close(ends[0]);
    assert_int_equal(reader.matched, PATTERN_BYTES);
}

static void slow_pipes_and_sockets_get_every_byte(void **state)
{
    int ends[2];

    (void)state;
    for (int flags = 0; flags <= O_NONBLOCK; flags += O_NONBLOCK) {
        assert_int_equal(pipe(ends), 0);
        fcntl(ends[1], F_SETPIPE_SZ, 4096);
        assert_all_arrives(ends, flags);
        assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
        setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){4096}, sizeof(int));
        assert_all_arrives(ends, flags);
    }
}

static void write_to_closed_pipe(void)
{
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    close(ends[0]);
    assert_int_equal(write_pattern(ends[1]), AIS_BROKEN_PIPE);
    close(ends[1]);
}

static void a_closed_pipe_raises_no_signal(void **state)
{
    sigset_t mask;

    (void)state;
    signal(SIGPIPE, SIG_DFL);
    write_to_closed_pipe();
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    assert_false(sigismember(&mask, SIGPIPE));
}

static void the_callers_own_pending_signal_stays(void **state)
{
    sigset_t only_pipe;

    (void)state;
    sigemptyset(&only_pipe);
    sigaddset(&only_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &only_pipe, NULL);
    raise(SIGPIPE);
    write_to_closed_pipe();
    assert_int_equal(sigtimedwait(&only_pipe, NULL, &(struct timespec){0}), SIGPIPE);
    pthread_sigmask(SIG_UNBLOCK, &only_pipe, NULL);
}

static void a_full_file_is_an_error_that_says_so(void **state)
{
    int full = open("/dev/full", O_WRONLY);
    int limited = memfd_create("limited", 0);
    struct rlimit usual;

    (void)state;
    assert_int_equal(write_pattern(full), AIS_SYSTEM_ERROR);
    assert_non_null(strstr(ais_error_message(), strerror(ENOSPC)));
    assert_int_equal(write_pattern(-1), AIS_INVALID_ARGUMENT);

    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    enum ais_status status = write_pattern(limited);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, AIS_SYSTEM_ERROR);
    assert_non_null(strstr(ais_error_message(), strerror(EFBIG)));
    close(full);
    close(limited);
}

static void numbers_are_exact(void **state)
{
    struct output output;
    int fd = memfd_create("numbers", 0);
    char text[128] = "";

    (void)state;
    assert_int_equal(output_open(&output, fd), AIS_OK);
    output_decimal(&output, 1050, 3);
    output_char(&output, ' ');
    output_decimal(&output, 7, 9);
    output_char(&output, ' ');
    output_decimal(&output, 2000, 3);
    output_char(&output, ' ');
    output_unsigned(&output, UINT64_MAX);
    output_signed(&output, INT64_MIN);
    assert_int_equal(output_close(&output), AIS_OK);
    assert_true(pread(fd, text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "1.05 0.000000007 2 18446744073709551615-9223372036854775808");
    close(fd);
}

static void options_of_another_release_are_understood(void **state)
{
    struct {
        struct ais_report_options known;
        uint64_t newer;
    } options = {0};
    struct ais_profile *profile = sealed(profile_new());
    int fd = open("/dev/null", O_WRONLY);

    (void)state;
    memset(&options, 0, sizeof options);
    assert_int_equal(ais_report_write(profile, fd, &options.known), AIS_INVALID_ARGUMENT);
    options.known.size = sizeof options;
    assert_int_equal(ais_report_write(profile, fd, &options.known), AIS_OK);
    options.newer = 1;
    assert_int_equal(ais_report_write(profile, fd, &options.known), AIS_UNSUPPORTED);
    options.known.sort = 99;
    options.known.size = offsetof(struct ais_report_options, sort);
    assert_int_equal(ais_report_write(profile, fd, &options.known), AIS_OK);
    ais_profile_free(profile);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_pipes_and_sockets_get_every_byte),
        cmocka_unit_test(a_closed_pipe_raises_no_signal),
        cmocka_unit_test(the_callers_own_pending_signal_stays),
        cmocka_unit_test(a_full_file_is_an_error_that_says_so),
        cmocka_unit_test(numbers_are_exact),
        cmocka_unit_test(options_of_another_release_are_understood),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
