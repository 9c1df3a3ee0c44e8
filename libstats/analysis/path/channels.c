#include "analysis/path/channels.h"

#include <stdlib.h>

#include <ais-stats/log.h>

#include "analysis/paths.h"
#include "base/array.h"
#include "profile/builder.h"

enum {
    MOST_PORTS = 16, /* of one server */
};

static const char CLIENTS[] = "clients of ";

/* All ranks wait on one thing, whichever of MPI's calls they are in. */
static const char RANKS[] = "MPI";

static void add(struct channels *channels, struct channel_end end)
{
    if (array_grow(&channels->ends, channels->count, sizeof(end)))
        channels->ends[channels->count++] = end;
    else
        profile_out_of_memory(channels->profile);
}

static ais_id process_of(const struct ais_profile *profile, const struct ais_channel *channel)
{
    return ((const struct ais_thread *)ais_profile_row(profile, AIS_THREADS, channel->thread))
        ->process;
}

static ais_id parent_of(const struct ais_profile *profile, ais_id process)
{
    return ((const struct ais_process *)ais_profile_row(profile, AIS_PROCESSES, process))->parent;
}

/* For each process, a list of the channels on which it takes connections. */
struct listeners {
    ais_id *first; /* by process */
    ais_id *next;  /* by channel */
};

/* A client calls "HOST:PORT", and its server knows it as "HOST:*". A parent may have listened. */
static void add_server(struct channels *channels, const struct listeners *listeners,
                       const struct ais_channel *answer)
{
    struct ais_profile *profile = channels->profile;
    int host_length = (int)strlen(answer->object) - (int)strlen(":*");
    ais_id process = process_of(profile, answer);
    ais_id id = listeners->first[process] ?: listeners->first[parent_of(profile, process)];

    for (unsigned ports = 0; id && ports < MOST_PORTS; id = listeners->next[id], ports++) {
        const struct ais_channel *listener = ais_profile_row(profile, AIS_CHANNELS, id);
        const char *port = strrchr(listener->object, ':');

        if (port)
            add(channels, (struct channel_end){
                              profile_format(profile, "%.*s%s", host_length, answer->object, port),
                              SIDE_SERVER, answer->thread, count_or_zero(answer->calls)});
    }
}

static void add_channel(struct channels *channels, const struct listeners *listeners,
                        const struct ais_channel *channel)
{
    const char *name = channel->object, *port = strrchr(name, ':');
    bool to_host = port && strcmp(port, ":*") == 0, to_clients = starts_with(name, CLIENTS);
    struct channel_end end = {name, channel->op == AIS_OP_READ ? SIDE_READER : SIDE_WRITER,
                              channel->thread, count_or_zero(channel->calls)};

    if (channel->op == AIS_OP_OPEN || ((to_host || to_clients) && channel->op != AIS_OP_WRITE))
        return;
    if (to_host || to_clients) {
        ais_id process = process_of(channels->profile, channel);

        channels->serves[channel->thread] = channels->has_served[process] = true;
        channels->has_served[parent_of(channels->profile, process)] = true;
    }
    if (to_host) {
        add_server(channels, listeners, channel);
        return;
    }
    if (to_clients) {
        end.name = profile_text(channels->profile, name + strlen(CLIENTS));
        end.side = SIDE_SERVER;
    }
    add(channels, end);
}

static void add_channels(struct channels *channels, const struct listeners *listeners)
{
    const struct ais_profile *profile = channels->profile;

    for (ais_id id = ais_profile_count(profile, AIS_CHANNELS); id; id--) {
        const struct ais_channel *channel = ais_profile_row(profile, AIS_CHANNELS, id);
        ais_id process = process_of(profile, channel);

        if (channel->op == AIS_OP_OPEN && process) {
            listeners->next[id] = listeners->first[process];
            listeners->first[process] = id;
            channels->listens[process] = channels->listens[parent_of(profile, process)] = true;
        }
    }
    for (ais_id id = ais_profile_count(profile, AIS_CHANNELS); id; id--) {
        const struct ais_channel *channel = ais_profile_row(profile, AIS_CHANNELS, id);

        if (process_of(profile, channel))
            add_channel(channels, listeners, channel);
    }
}

/* NULL unless it is of a sort that processes share and take turns at. */
static const char *shared_object(const struct ais_profile *profile, const struct ais_sample *wait)
{
    enum ais_time_cause cause = sample_cause(profile, wait);

    if (cause == AIS_TIME_MPI)
        return RANKS;
    return cause == AIS_TIME_LOCK || starts_with(wait->object, "semaphore") ||
                   starts_with(wait->object, "barrier")
               ? sample_object(profile, wait)
               : NULL;
}

/* A process without the agent has no channels, but its samples show some of them. */
static void add_waits(struct channels *channels, const struct history *history)
{
    const struct ais_process *process =
        ais_profile_row(channels->profile, AIS_PROCESSES, history->process);

    for (const struct span *span = history->spans; span < history->spans + history->count; span++) {
        const struct ais_sample *wait =
            ais_profile_row(channels->profile, AIS_SAMPLES, span->sample);

        if (span->role != SPAN_AWAITING ||
            (span->previous && span_previous(span)->sample == span->sample))
            continue;

        const char *shared = shared_object(channels->profile, wait);

        if (shared)
            add(channels, (struct channel_end){shared, SIDE_FELLOW, history->thread, 1});
        else if (process->outside && (wait->op == AIS_OP_READ || wait->op == AIS_OP_WRITE))
            add(channels, (struct channel_end){sample_object(channels->profile, wait),
                                               wait->op == AIS_OP_READ ? SIDE_READER : SIDE_WRITER,
                                               history->thread, 1});
    }
}

static int by_name_side_and_thread(const void *left, const void *right)
{
    const struct channel_end *a = left, *b = right;

    return compare_numbers((uintptr_t)a->name, (uintptr_t)b->name)
               ?: compare_numbers(a->side, b->side) ?: compare_numbers(a->thread, b->thread);
}

static void sort_ends(struct channels *channels)
{
    size_t kept = 1;

    if (!channels->count)
        return;
    qsort(channels->ends, channels->count, sizeof(*channels->ends), by_name_side_and_thread);
    for (size_t i = 1; i < channels->count; i++) {
        if (by_name_side_and_thread(&channels->ends[i], &channels->ends[kept - 1]))
            channels->ends[kept++] = channels->ends[i];
    }
    channels->count = kept;
}

bool channels_open(struct channels *channels, struct ais_profile *profile,
                   const struct histories *histories)
{
    size_t processes = (size_t)ais_profile_count(profile, AIS_PROCESSES) + 1;
    struct listeners listeners = {
        calloc(processes, sizeof(ais_id)),
        calloc((size_t)ais_profile_count(profile, AIS_CHANNELS) + 1, sizeof(ais_id))};

    *channels = (struct channels){
        profile,
        .serves = calloc((size_t)ais_profile_count(profile, AIS_THREADS) + 1, sizeof(bool)),
        .listens = calloc(processes, sizeof(bool)), .has_served = calloc(processes, sizeof(bool))};

    bool has_room = listeners.first && listeners.next && channels->serves && channels->listens &&
                    channels->has_served;

    if (has_room) {
        add_channels(channels, &listeners);
        for (size_t i = 0; i < histories->count; i++)
            add_waits(channels, &histories->all[i]);
        sort_ends(channels);
    }
    free(listeners.first);
    free(listeners.next);
    return has_room;
}

void channels_close(struct channels *channels)
{
    free(channels->ends);
    free(channels->serves);
    free(channels->listens);
    free(channels->has_served);
}

static const struct channel_end *first_from(const struct channels *channels, struct channel_end key)
{
    size_t low = 0, high = channels->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (by_name_side_and_thread(&channels->ends[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return channels->ends + low;
}

static bool is_at(const struct channels *channels, struct channel_end key)
{
    return bsearch(&key, channels->ends, channels->count, sizeof(key), by_name_side_and_thread);
}

static enum channel_side opposite_side(const struct channels *channels, ais_id thread,
                                       const struct ais_sample *wait, const char *name)
{
    if (sample_cause(channels->profile, wait) == AIS_TIME_PEER && *name != '[')
        return SIDE_SERVER;
    if (wait->op)
        return wait->op == AIS_OP_WRITE ? SIDE_READER : SIDE_WRITER;
    /* A poll does not say which way it looked. */
    return is_at(channels, (struct channel_end){name, SIDE_WRITER, thread}) &&
                   !is_at(channels, (struct channel_end){name, SIDE_READER, thread})
               ? SIDE_READER
               : SIDE_WRITER;
}

struct channel_ends channels_opposite(const struct channels *channels, ais_id thread,
                                      const struct ais_sample *wait)
{
    if (!channels->count)
        return (struct channel_ends){0};

    const char *shared = shared_object(channels->profile, wait);
    const char *name = shared ? shared : sample_object(channels->profile, wait);
    enum channel_side side = shared ? SIDE_FELLOW : opposite_side(channels, thread, wait, name);

    return (struct channel_ends){first_from(channels, (struct channel_end){name, side}),
                                 first_from(channels, (struct channel_end){name, side + 1})};
}
