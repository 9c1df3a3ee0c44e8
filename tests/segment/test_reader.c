/* The reader, on a segment that is laid out here by hand and then damaged. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../unit.h"
#include "analysis/seal.h"
#include "decode/decode.h"

struct image { // NOLINT(*Padding): the format fixes the order
    struct rprof_header header;
    _Alignas(64) struct rprof_chunk process_chunk;
    struct rprof_process process;
    _Alignas(64) struct rprof_chunk writer_chunk;
    _Alignas(64) struct rprof_writer writer;
    _Alignas(64) struct rprof_chunk future_chunk;
    uint64_t future_record;
    _Alignas(64) struct rprof_chunk text_chunk;
    char text[8];
    _Alignas(64) struct rprof_chunk file_chunk;
    struct rprof_file file;
    _Alignas(64) struct rprof_chunk cell_chunk;
    _Alignas(64) struct rprof_cell cell;
    uint64_t future_field;
};

#define AT(field) offsetof(struct image, field)

static struct image image;
static char path[32];
static int fd;

static struct rprof_chunk chunk(unsigned type, size_t start, size_t record, size_t stride)
{
    return (struct rprof_chunk){
        (record - start + stride + 63) / 64 * 64, type, 0, record - start, stride, 1};
}

static int lay_out(void **state)
{
    (void)state;
    image = (struct image){
        .header = {RPROF_MAGIC, RPROF_MAJOR, RPROF_MINOR + 1, RPROF_BYTE_ORDER,
                   sizeof(image.header), sizeof(image), sizeof(image), .owner.pid = 42},
        .process_chunk =
            chunk(RPROF_PROCESS, AT(process_chunk), AT(process), sizeof(image.process)),
        .process = {RPROF_EXITED, 7, .start_ns = 1, .end_ns = 2},
        .writer_chunk = chunk(RPROF_WRITERS, AT(writer_chunk), AT(writer), sizeof(image.writer)),
        .writer = {.state = RPROF_WRITER_ACTIVE, .threads = 1},
        .future_chunk = chunk(9999, AT(future_chunk), AT(future_record), 8),
        .text_chunk = {64, RPROF_TEXT, 0, AT(text) - AT(text_chunk), 1, 6},
        .text = "/data",
        .file_chunk = chunk(RPROF_FILES, AT(file_chunk), AT(file), sizeof(image.file)),
        .file = {AT(text), RPROF_KIND_FILE},
        .cell_chunk = chunk(RPROF_CELLS, AT(cell_chunk), AT(cell), sizeof(image.cell) + 8),
        .cell = {6, AT(file), RPROF_OP_READ, .ops = 3, .bytes = 300},
    };
    image.cell_chunk.flags = RPROF_SEQLOCKED;
    image.cell_chunk.writer = AT(writer);
    snprintf(path, sizeof(path), "/tmp/ais-unit-XXXXXX");
    return (fd = mkstemp(path)) < 0;
}

static int remove_file(void **state)
{
    (void)state;
    return close(fd) | unlink(path);
}

static void save(size_t bytes)
{
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(pwrite(fd, &image, bytes, 0), bytes);
}

static enum ais_status read_totals(struct ais_io *read)
{
    struct segment *segment = NULL;
    struct snapshot *snapshot = NULL;
    struct ais_profile *profile = profile_new();
    struct owner owner = {.root = "", .state = AIS_GONE};
    enum ais_status status = segment_open(AT_FDCWD, path, &segment);

    if (status == AIS_OK && (status = snapshot_take(segment, &snapshot)) == AIS_OK &&
        (status = decode_snapshot(&(struct decoder){profile, snapshot, &owner})) == AIS_OK &&
        (status = profile_seal(profile)) == AIS_OK)
        *read = ais_profile_totals(profile)->read;
    ais_profile_free(profile);
    snapshot_free(snapshot);
    segment_close(segment);
    return status;
}

static void assert_bytes(uint64_t ops, uint64_t bytes)
{
    struct ais_io read = {0};

    save(sizeof(image));
    assert_int_equal(read_totals(&read), AIS_OK);
    assert_int_equal(read.ops, ops);
    assert_int_equal(read.bytes, bytes);
}

static void assert_refused(size_t bytes, enum ais_status status, const char *cause)
{
    struct ais_io read;

    save(bytes);
    assert_int_equal(read_totals(&read), status);
    assert_non_null(strstr(ais_error_message(), path));
    assert_non_null(strstr(ais_error_message(), cause));
}

static void what_a_later_minor_version_adds_is_skipped(void **state)
{
    (void)state;
    assert_bytes(3, 300);
}

static bool has_record(struct segment *segment, unsigned type)
{
    struct snapshot *snapshot;
    uint32_t word;

    assert_int_equal(snapshot_take_only(segment, type, &snapshot), AIS_OK);

    bool found = snapshot_next(snapshot, type, &(struct cursor){0}, &word, sizeof(word));

    snapshot_free(snapshot);
    return found;
}

static void a_later_search_skips_only_chunks_of_other_types(void **state)
{
    struct segment *segment;

    (void)state;
    image.future_chunk = (struct rprof_chunk){image.future_chunk.bytes, RPROF_PADDING};
    image.file_chunk.count = 0;
    save(sizeof(image));
    assert_int_equal(segment_open(AT_FDCWD, path, &segment), AIS_OK);
    assert_false(has_record(segment, RPROF_FILES));
    assert_int_equal(*segment_search_start(segment, RPROF_FILES), AT(file_chunk));

    image.file_chunk.count = 1;
    save(sizeof(image));
    assert_true(has_record(segment, RPROF_FILES));
    assert_true(has_record(segment, RPROF_FILES));
    assert_true(has_record(segment, RPROF_WRITERS));
    segment_close(segment);
}

static void an_unfinished_update_gives_the_last_commit(void **state)
{
    (void)state;
    memcpy(image.writer.undo, &image.cell, sizeof(image.cell));
    image.cell.sequence++;
    image.cell.ops++;
    assert_bytes(3, 300);
}

static void a_bad_header_is_named(void **state)
{
    (void)state;
    assert_refused(0, AIS_TIMED_OUT, "empty");
    assert_refused(100, AIS_DAMAGED, "cut short");
    assert_refused(sizeof(image) - 1, AIS_DAMAGED, "cut short");
    image.header.used_bytes = 2ULL << 30;
    assert_refused(sizeof(image), AIS_DAMAGED, "limit");
    image.header.major++;
    assert_refused(sizeof(image), AIS_UNSUPPORTED, "version 2");
    image.header.magic[0] = 'X';
    assert_refused(sizeof(image), AIS_DAMAGED, "not a segment");
}

static void a_bad_chunk_is_named(void **state)
{
    (void)state;
    image.cell_chunk.writer = sizeof(image) - 8;
    assert_refused(sizeof(image), AIS_DAMAGED, "cannot hold");
    image.file_chunk.count = UINT32_MAX;
    assert_refused(sizeof(image), AIS_DAMAGED, "cannot hold");
    image.future_chunk.bytes = 0;
    assert_refused(sizeof(image), AIS_DAMAGED, "impossible size");
}

static void any_one_wrong_byte_is_survived(void **state)
{
    static const unsigned char changes[] = {0x01, 0x40, 0xff};
    struct ais_io read;
    unsigned refused = 0;

    (void)state;
    for (size_t at = 0; at < sizeof(image); at++) {
        for (size_t i = 0; i < sizeof(changes); i++) {
            ((unsigned char *)&image)[at] ^= changes[i];
            assert_int_equal(pwrite(fd, &image, sizeof(image), 0), sizeof(image));
            refused += read_totals(&read) != AIS_OK;
            ((unsigned char *)&image)[at] ^= changes[i];
        }
    }
    assert_in_range(refused, 100, sizeof(image));
}

static void a_text_is_cut_at_the_limit(void **state)
{
    static struct {
        struct rprof_chunk chunk;
        char text[32768 - sizeof(struct rprof_chunk)];
    } tail;
    struct segment *segment;
    struct snapshot *snapshot;

    (void)state;
    tail.chunk =
        (struct rprof_chunk){sizeof(tail), RPROF_TEXT, 0, sizeof(tail.chunk), 1, sizeof(tail.text)};
    memset(tail.text, 'a', sizeof(tail.text) - 1);
    tail.text[5000] = tail.text[10001] = '\0';
    image.header.used_bytes = image.header.cap_bytes = sizeof(image) + sizeof(tail);
    save(sizeof(image));
    assert_int_equal(pwrite(fd, &tail, sizeof(tail), sizeof(image)), sizeof(tail));
    assert_int_equal(segment_open(AT_FDCWD, path, &segment), AIS_OK);
    assert_int_equal(snapshot_take(segment, &snapshot), AIS_OK);

    rprof_ref first = sizeof(image) + sizeof(tail.chunk);

    assert_int_equal(strlen(snapshot_text(snapshot, first)), 5000);
    assert_int_equal(strlen(snapshot_text(snapshot, first + 5001)), 5000);
    assert_int_equal(strlen(snapshot_text(snapshot, first + 10002)), 8191);
    snapshot_free(snapshot);
    segment_close(segment);
}

static enum ais_status truncate_and_read(const char *base, size_t bytes, void *context)
{
    (void)context;
    assert_int_equal(ftruncate(fd, 0), 0);
    return *(const volatile char *)(base + bytes - 1) ? AIS_OK : AIS_BUSY;
}

static void truncation_during_a_read_is_an_error_not_a_signal(void **state)
{
    struct sigaction before, after;
    struct segment *segment;

    (void)state;
    save(sizeof(image));
    sigaction(SIGBUS, NULL, &before);
    assert_int_equal(segment_open(AT_FDCWD, path, &segment), AIS_OK);
    assert_int_equal(segment_read_live(segment, truncate_and_read, NULL), AIS_DAMAGED);
    assert_non_null(strstr(ais_error_message(), "while it was read"));
    sigaction(SIGBUS, NULL, &after);
    assert_true(before.sa_handler == after.sa_handler);
    segment_close(segment);
}

#define WITH_IMAGE(test) cmocka_unit_test_setup_teardown(test, lay_out, remove_file)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_IMAGE(what_a_later_minor_version_adds_is_skipped),
        WITH_IMAGE(a_later_search_skips_only_chunks_of_other_types),
        WITH_IMAGE(an_unfinished_update_gives_the_last_commit),
        WITH_IMAGE(a_bad_header_is_named),
        WITH_IMAGE(a_bad_chunk_is_named),
        WITH_IMAGE(any_one_wrong_byte_is_survived),
        WITH_IMAGE(a_text_is_cut_at_the_limit),
        WITH_IMAGE(truncation_during_a_read_is_an_error_not_a_signal),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
