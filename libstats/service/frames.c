#include "service/frames.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/failure.h"
#include "base/sized.h"
#include "decode/decode.h"
#include "decode/samples.h"
#include "rprof/code.h"
#include "symbols/symbolizer.h"

/* A frame; or an origin, which its frames copy. */
struct node {
    struct ais_stack stack;
    uint64_t key;
    rprof_ref origin;
    struct ais_symbol symbol; /* under the context's `naming`; empty until it is asked for */
    char path[];
};

/* What the symbolizer needs, made when the first name is asked for. */
struct namer {
    struct symbolizer *symbolizer;
    struct ais_profile *profile;
    struct snapshot *snapshot;
};

static int by_key(const void *left, const void *right)
{
    const struct node *a = left, *b = right;

    return compare_numbers(a->key, b->key);
}

static uint64_t key_of(unsigned type, rprof_ref ref)
{
    return (uint64_t)type << 32 | ref;
}

static const struct node *known(struct ais_sampling *context, uint64_t key)
{
    struct node **found = tfind(&(struct node){.key = key}, &context->frames, by_key);

    return found ? *found : NULL;
}

static struct node *remember(struct ais_sampling *context, struct node contents, const char *path)
{
    size_t path_bytes = strlen(path) + 1;
    struct node *node = malloc(sizeof(*node) + path_bytes);

    if (!node)
        return NULL;
    *node = contents;
    memcpy(node->path, path, path_bytes);
    if (tsearch(node, &context->frames, by_key))
        return node;
    free(node);
    return NULL;
}

static const struct node *find_origin(struct ais_sampling *context, rprof_ref ref)
{
    struct node node = {.key = key_of(RPROF_ORIGINS, ref)};
    const struct node *found = known(context, node.key);
    struct rprof_origin origin = {.kind = RPROF_ORIGIN_NATIVE};
    char path[PATH_MAX];

    if (found || (ref && context_read(context, ref, &origin, sizeof(origin)) != AIS_OK))
        return found;
    if (origin.kind >= RPROF_ORIGIN_NATIVE && origin.kind <= RPROF_ORIGIN_MARKER)
        node.stack.kind = origin.kind - RPROF_ORIGIN_NATIVE + AIS_FRAME_NATIVE;
    context_read_text(context, origin.path, path, sizeof(path));
    return remember(context, node, path);
}

static const struct node *find_frame(struct ais_sampling *context, rprof_ref ref)
{
    struct unknown_frame unknown[DEEPEST_STACK];
    const struct node *node = NULL;
    unsigned count = 0;

    while (ref && !(node = known(context, key_of(RPROF_FRAMES, ref)))) {
        if (count == DEEPEST_STACK ||
            context_read(context, ref, &unknown[count].frame, sizeof(struct rprof_frame)) != AIS_OK)
            return NULL;
        unknown[count].ref = ref;
        ref = unknown[count++].frame.caller;
    }
    while (count-- > 0) {
        const struct rprof_frame *frame = &unknown[count].frame;
        const struct node *origin = find_origin(context, frame->origin);

        if (!origin)
            return NULL;

        struct node inner = {
            .stack = {node ? &node->stack : NULL, origin->stack.kind, origin->path, frame->address},
            .key = key_of(RPROF_FRAMES, unknown[count].ref),
            .origin = frame->origin,
        };

        if (!(node = remember(context, inner, "")))
            return NULL;
    }
    return node;
}

const struct ais_stack *frames_find(struct ais_sampling *context, rprof_ref ref)
{
    pthread_mutex_lock(&context->reading);

    const struct node *node = find_frame(context, ref);

    pthread_mutex_unlock(&context->reading);
    return node ? &node->stack : NULL;
}

static void namer_free(struct namer *namer)
{
    if (!namer)
        return;
    symbolizer_free(namer->symbolizer);
    ais_profile_free(namer->profile);
    snapshot_free(namer->snapshot);
    free(namer);
}

void frames_free(struct ais_sampling *context)
{
    tdestroy(context->frames, free);
    namer_free(context->namer);
}

/* Gives the context a namer whose snapshot is recent enough to hold `origin`. */
static enum ais_status prepare_namer(struct ais_sampling *context, rprof_ref origin)
{
    struct namer *namer = context->namer ? context->namer : calloc(1, sizeof(*namer));
    struct rprof_origin record;

    context->namer = namer;
    if (!namer || (!namer->symbolizer && !(namer->symbolizer = symbolizer_new(false))) ||
        (!namer->profile && !(namer->profile = profile_new())))
        return fail_errno(ENOMEM, "cannot name a frame");
    if (namer->snapshot &&
        (!origin || snapshot_get(namer->snapshot, RPROF_ORIGINS, origin, &record, sizeof(record))))
        return AIS_OK;
    snapshot_free(namer->snapshot);
    namer->snapshot = NULL;
    return context_snapshot(context, &namer->snapshot);
}

/* `stack` holds the frames of one address. */
static struct ais_symbol symbol_of(const struct ais_profile *profile, ais_id stack)
{
    struct ais_symbol symbol = {0};

    for (const struct ais_frame *frame; (frame = ais_profile_row(profile, AIS_FRAMES, stack));
         stack = frame->caller) {
        const struct ais_location *location =
            ais_profile_row(profile, AIS_LOCATIONS, frame->location);
        const struct ais_function *function =
            location ? ais_profile_row(profile, AIS_FUNCTIONS, location->function) : NULL;

        if (!function)
            break;
        if (!symbol.function)
            symbol = (struct ais_symbol){function->name, location->source, location->line};
        symbol.outer = function->name;
    }
    return symbol;
}

static enum ais_status name(struct ais_sampling *context, struct node *node)
{
    enum ais_status status = prepare_namer(context, node->origin);

    if (status != AIS_OK)
        return status;

    const struct namer *namer = context->namer;
    struct owner owner = {.pid = context->pid, .root = context->root};
    struct decoder decoder = {namer->profile, namer->snapshot, &owner, namer->symbolizer};

    decoder.ids = calloc(snapshot_header(namer->snapshot)->used_bytes / 8, sizeof(*decoder.ids));

    ais_id stack = decoder.ids ? decode_address(&decoder, 0, node->origin, node->stack.address) : 0;

    free(decoder.ids);
    node->symbol = symbol_of(namer->profile, stack);
    return node->symbol.function ? AIS_OK : fail_errno(ENOMEM, "cannot name a frame");
}

enum ais_status ais_sampling_symbol_sized(struct ais_sampling *context,
                                          const struct ais_stack *frame, struct ais_symbol *symbol,
                                          size_t symbol_size)
{
    struct node *node = (struct node *)frame;

    if (!context || !frame || !symbol)
        return fail(AIS_INVALID_ARGUMENT, "ais_sampling_symbol takes no NULL");
    if (sized_check(symbol_size, "ais_symbol") != AIS_OK)
        return AIS_INVALID_ARGUMENT;
    pthread_mutex_lock(&context->naming);

    enum ais_status status = node->symbol.function ? AIS_OK : name(context, node);

    sized_copy(symbol, symbol_size, &node->symbol, sizeof(node->symbol));
    pthread_mutex_unlock(&context->naming);
    return status;
}
