/* The locks and the peers that threads waited for. */
#include <errno.h>
#include <stdlib.h>

#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "base/array.h"
#include "profile/builder.h"
#include "text/sections.h"
#include "text/table.h"

enum {
    USUAL_ROWS = 3,
    SHORTEST_WAIT_NS = 10 * 1000 * 1000,
};

const char *cause_words(unsigned cause)
{
    static const char *const words[] = {
        [AIS_TIME_CPU] = "computing",
        [AIS_TIME_IO] = "file I/O",
        [AIS_TIME_FAULT] = "page faults",
        [AIS_TIME_LOCK] = "waiting for a lock",
        [AIS_TIME_GIL] = "waiting for the GIL",
        [AIS_TIME_THREAD] = "waiting for a thread",
        [AIS_TIME_CHILD] = "waiting for a child",
        [AIS_TIME_PEER] = "waiting for a peer",
        [AIS_TIME_SLEEP] = "sleep",
        [AIS_TIME_EVENT] = "waiting for an event",
        [AIS_TIME_RUN_QUEUE] = "waiting for a CPU",
        [AIS_TIME_MPI] = "waiting in MPI",
        [AIS_TIME_GPU] = "waiting for a GPU",
    };

    return cause < AIS_TIME_UNKNOWN && words[cause] ? words[cause] : "waiting, cause unknown";
}

static bool matters(const struct page *page, uint64_t time_ns)
{
    return page->view->options.top ||
           (time_ns >= SHORTEST_WAIT_NS && time_ns >= page->totals->watched_ns / 20);
}

/* Time that was waited for a lock: by one line, or while one line held it. */
struct turn {
    const char *lock;
    bool is_holder;
    ais_id location;
    uint32_t cause;
    uint64_t time_ns;
};

struct lock {
    const char *name;
    uint64_t time_ns;
    struct turn waiter; /* the longest of each sort */
    struct turn holder;
};

static int by_lock_and_line(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;

    return strcmp(a->lock, b->lock) ?: compare_numbers(a->is_holder, b->is_holder) ?: compare_numbers(a->location, b->location) ?: compare_numbers(a->cause, b->cause);
}

static int longest_lock_first(const void *left, const void *right)
{
    const struct lock *a = left, *b = right;

    return compare_numbers(b->time_ns, a->time_ns) ?: strcmp(a->name, b->name);
}

static size_t list_turns(const struct ais_profile *profile, struct turn *turns)
{
    size_t count = 0;

    for (ais_id id = ais_profile_count(profile, AIS_WAITS); id; id--) {
        const struct ais_wait *wait = ais_profile_row(profile, AIS_WAITS, id);

        if (wait->cause == AIS_TIME_LOCK || wait->cause == AIS_TIME_GIL)
            turns[count++] =
                (struct turn){wait->object, false, wait->location, wait->cause, wait->blamed_ns};
    }
    for (ais_id id = ais_profile_count(profile, AIS_HOLDS); id; id--) {
        const struct ais_hold *hold = ais_profile_row(profile, AIS_HOLDS, id);

        turns[count++] =
            (struct turn){hold->object, true, hold->location, hold->cause, hold->time_ns};
    }
    qsort(turns, count, sizeof(*turns), by_lock_and_line);
    return count;
}

/* Returns the number of locks. */
static size_t sum_locks(struct turn *turns, size_t count, struct lock *locks)
{
    size_t found = 0;

    for (struct turn *turn = turns; turn < turns + count; turn++) {
        if (!found || strcmp(turn->lock, locks[found - 1].name) != 0)
            locks[found++].name = turn->lock;

        struct lock *lock = &locks[found - 1];
        struct turn *longest = turn->is_holder ? &lock->holder : &lock->waiter;

        count_add(&lock->time_ns, turn->is_holder ? 0 : turn->time_ns);
        if (turn > turns && by_lock_and_line(turn, turn - 1) == 0)
            count_add(&turn->time_ns, turn[-1].time_ns);
        if (turn->time_ns > longest->time_ns)
            *longest = *turn;
    }
    qsort(locks, found, sizeof(*locks), longest_lock_first);
    return found;
}

static const char *turn_words(struct page *page, const struct turn *turn, uint64_t whole_ns)
{
    if (!turn->time_ns)
        return "?";
    return page_format(page, "%s%s%s%s", site_words(page, turn->location),
                       turn->is_holder ? ", " : "", turn->is_holder ? cause_words(turn->cause) : "",
                       turn->time_ns >= whole_ns / 10 * 9
                           ? ""
                           : page_format(page, " (%s)", ais_percent(turn->time_ns, whole_ns).text));
}

void write_locks(struct page *page)
{
    static const struct heading headings[] = {
        {"waited"}, {"lock", NAME}, {"waiter", NAME}, {"holder meanwhile", NAME}, {0}};
    size_t most = (size_t)ais_profile_count(page->profile, AIS_WAITS) +
                  ais_profile_count(page->profile, AIS_HOLDS) + 1;
    struct turn *turns = calloc(most, sizeof(*turns));
    struct lock *locks = calloc(most, sizeof(*locks));
    size_t count = turns && locks ? sum_locks(turns, list_turns(page->profile, turns), locks) : 0;
    struct table table = table_begin(page, headings);

    if (!turns || !locks)
        output_fail(page->output, ENOMEM);
    for (size_t i = 0; i < count && i < page_rows(page, USUAL_ROWS); i++) {
        const struct lock *lock = &locks[i];

        if (lock->time_ns && matters(page, lock->time_ns))
            table_row(&table, ais_duration(lock->time_ns).text,
                      *lock->name ? lock->name : ais_time_cause_name(lock->waiter.cause),
                      turn_words(page, &lock->waiter, lock->time_ns),
                      turn_words(page, &lock->holder, lock->time_ns));
    }
    free(turns);
    free(locks);
    table_end(&table, "Contended locks", page_shown(page, table.rows, count));
}

/* By peer: the time that the job was held up by it. NULL if memory ran out. */
static uint64_t *blame_peers(const struct ais_profile *profile)
{
    uint64_t *blamed_ns =
        calloc((size_t)ais_profile_count(profile, AIS_PEERS) + 1, sizeof(*blamed_ns));

    for (ais_id id = ais_profile_count(profile, AIS_WAITS); blamed_ns && id; id--) {
        const struct ais_wait *wait = ais_profile_row(profile, AIS_WAITS, id);

        count_add(&blamed_ns[profile_find(profile, AIS_PEERS, &(struct ais_peer){wait->object})],
                  wait->blamed_ns);
    }
    return blamed_ns;
}

void write_peers(struct page *page)
{
    static const struct heading headings[] = {{"waited"},
                                              {"read", OPTIONAL},
                                              {"reads", OPTIONAL},
                                              {"written", OPTIONAL},
                                              {"writes", OPTIONAL},
                                              {"address", NAME},
                                              {0}};
    const struct listing *peers = &page->view->tables[AIS_PEERS];
    uint64_t *blamed_ns = blame_peers(page->profile);
    struct table table = table_begin(page, headings);

    if (!blamed_ns) {
        output_fail(page->output, ENOMEM);
        return;
    }
    for (ais_id place = 0; place < peers->count && table.rows < page_rows(page, USUAL_ROWS);
         place++) {
        const struct ais_peer *peer = view_row(page->view, AIS_PEERS, place);

        if (matters(page, blamed_ns[peers->ids[place]]))
            table_row(&table, ais_duration(peer->wait_ns).text, ais_bytes(peer->read.bytes).text,
                      ais_count(peer->read.ops).text, ais_bytes(peer->write.bytes).text,
                      ais_count(peer->write.ops).text, peer->address);
    }
    free(blamed_ns);
    table_end(&table, "Peers", page_shown(page, table.rows, peers->count));
}
