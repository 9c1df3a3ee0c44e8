/* A server that keeps the program waiting. A server's own waits for its clients are its idleness.
 */
#include <stdlib.h>
#include <string.h>

#include <ais-stats/peers.h>
#include <ais-stats/waits.h>

#include "analysis/rules.h"
#include "base/array.h"

enum {
    LEAST_WAIT_NS = 100 * 1000 * 1000,
    LEAST_PERCENT = 20,            /* of the elapsed time */
    QUICK_ANSWER_NS = 1000 * 1000, /* below this, the number of round trips is the trouble */
    MOST_EXAMINED = 16,
};

/*
 * By process, the most time that it can have lost to peers: what its main thread, which is listed
 * first, waited for them or for its other threads. While that computes, sleeps or waits for a
 * child, another thread's wait on a socket holds nothing up. `leaders` is scratch, by process.
 */
static void find_slack(const struct ais_profile *profile, uint64_t *slack_ns, uint64_t *leaders)
{
    const unsigned causes =
        1 << AIS_TIME_PEER | 1 << AIS_TIME_THREAD | 1 << AIS_TIME_LOCK | 1 << AIS_TIME_EVENT;

    for (ais_id id = ais_profile_count(profile, AIS_THREADS); id; id--)
        leaders[((const struct ais_thread *)ais_profile_row(profile, AIS_THREADS, id))->process] =
            id;
    for (ais_id id = ais_profile_count(profile, AIS_THREAD_CAUSES); id; id--) {
        const struct ais_thread_cause *part = ais_profile_row(profile, AIS_THREAD_CAUSES, id);
        const struct ais_thread *thread = ais_profile_row(profile, AIS_THREADS, part->thread);

        if (thread && leaders[thread->process] == part->thread && causes >> part->cause & 1)
            count_add(&slack_ns[thread->process], part->time_ns);
    }
}

/* The most that any one process lost to the peer. `waited_ns` is scratch, by process. */
static uint64_t stake_ns(const struct ais_profile *profile, const struct ais_peer *peer,
                         const uint64_t *slack_ns, uint64_t *waited_ns)
{
    ais_id processes = ais_profile_count(profile, AIS_PROCESSES);
    uint64_t most_ns = 0;

    memset(waited_ns, 0, (processes + 1) * sizeof(*waited_ns));
    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        if (sample->object == peer->address)
            count_add(&waited_ns[sample->process],
                      sample_weight(sample, 1 << SAMPLE_IO | 1 << SAMPLE_WAIT));
    }
    /* A wait that has not ended may be a listener's, and says nothing of how fast answers come. */
    for (ais_id id = ais_profile_count(profile, AIS_BLOCKED); id; id--) {
        const struct ais_blocked *blocked = ais_profile_row(profile, AIS_BLOCKED, id);

        if (blocked->object == peer->address)
            waited_ns[blocked->process] =
                count_difference(waited_ns[blocked->process], count_or_zero(blocked->elapsed_ns));
    }
    for (ais_id id = 1; id <= processes; id++) {
        uint64_t lost_ns = waited_ns[id] < slack_ns[id] ? waited_ns[id] : slack_ns[id];

        most_ns = lost_ns > most_ns ? lost_ns : most_ns;
    }
    return most_ns;
}

static ais_id longest_waiting_line(const struct ais_profile *profile, const struct ais_peer *peer)
{
    const struct ais_wait *longest = &(struct ais_wait){0};

    for (ais_id id = ais_profile_count(profile, AIS_WAITS); id; id--) {
        const struct ais_wait *wait = ais_profile_row(profile, AIS_WAITS, id);

        if (wait->object == peer->address && wait->time_ns > longest->time_ns)
            longest = wait;
    }
    return longest->location;
}

static bool is_wait_for(const struct survey *survey, const struct ais_sample *sample,
                        const void *peer)
{
    (void)survey;
    return sample->object == ((const struct ais_peer *)peer)->address;
}

static const char *remedy(const struct ais_profile *profile, const struct ais_peer *peer,
                          uint64_t elapsed_ns)
{
    uint64_t sends = count_or_zero(peer->write.ops), followed_ns = 0;

    for (ais_id id = ais_profile_count(profile, AIS_SAMPLES); id; id--) {
        const struct ais_sample *sample = ais_profile_row(profile, AIS_SAMPLES, id);

        count_add(&followed_ns, sample->object == peer->address ? sample->followed_ns : 0);
    }
    if (sends && peer->wait_ns / sends < QUICK_ANSWER_NS)
        return "Each exchange is quick, but there are many: batch or pipeline the requests.";
    if (followed_ns > elapsed_ns / 2)
        return "That server is part of this job: shorten what the verdict shows it doing, or keep "
               "several requests in flight.";
    return "Find out why that server, or the way to it, is slow. Meanwhile keep several requests "
           "in flight, or cache the answers.";
}

static void report(struct diagnosis *diagnosis, const struct ais_peer *peer, uint64_t time_ns,
                   uint64_t elapsed_ns)
{
    struct ais_profile *profile = diagnosis->profile;
    uint64_t sends = count_or_zero(peer->write.ops);

    diagnosis_add(
        diagnosis,
        (struct ais_finding){
            "slow-peer",
            profile_format(
                profile, "Threads waited %s in all for %s, to send %s in %s call%s and receive %s.",
                ais_duration(peer->wait_ns).text, peer->address, ais_bytes(peer->write.bytes).text,
                ais_count(sends).text, sends == 1 ? "" : "s", ais_bytes(peer->read.bytes).text),
            remedy(profile, peer, elapsed_ns), peer->address, longest_waiting_line(profile, peer),
            time_ns, elapsed_ns});
}

static int longest_first(const void *left, const void *right)
{
    return compare_numbers((*(const struct ais_peer *const *)right)->wait_ns,
                           (*(const struct ais_peer *const *)left)->wait_ns);
}

void diagnose_peers(struct diagnosis *diagnosis)
{
    struct ais_profile *profile = diagnosis->profile;
    size_t processes = ais_profile_count(profile, AIS_PROCESSES) + 1, count = 0;
    uint64_t least_ns =
        count_or_zero(ais_profile_totals(profile)->watched_ns) / 100 * LEAST_PERCENT;
    const struct ais_peer **suspects =
        calloc(ais_profile_count(profile, AIS_PEERS) + 1, sizeof(const struct ais_peer *));
    uint64_t *slack_ns = calloc(2 * processes, sizeof(*slack_ns));

    least_ns = least_ns > LEAST_WAIT_NS ? least_ns : LEAST_WAIT_NS;
    if (!suspects || !slack_ns)
        profile_out_of_memory(profile);
    for (ais_id id = ais_profile_count(profile, AIS_PEERS); suspects && slack_ns && id; id--) {
        const struct ais_peer *peer = ais_profile_row(profile, AIS_PEERS, id);

        if (peer->outbound && count_or_zero(peer->wait_ns) >= least_ns &&
            count_sum(peer->read.bytes, peer->write.bytes))
            suspects[count++] = peer;
    }
    if (count) {
        find_slack(profile, slack_ns, slack_ns + processes);
        qsort(suspects, count, sizeof(const struct ais_peer *), longest_first);
    }
    for (size_t i = 0; i < count && i < MOST_EXAMINED; i++) {
        uint64_t time_ns = stake_ns(profile, suspects[i], slack_ns, slack_ns + processes);
        uint64_t elapsed_ns =
            diagnosis_elapsed(diagnosis, suspects[i]->wait_ns, is_wait_for, suspects[i]);

        if (time_ns >= least_ns && elapsed_ns >= least_ns)
            report(diagnosis, suspects[i], time_ns, elapsed_ns);
    }
    free(slack_ns);
    free(suspects);
}
