#include "cpython/awaits.h"

#include "cpython/objects.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

enum {
    WORD = sizeof(uint64_t),

    /* A search's allowance, in copies of about a microsecond. */
    FEWEST_COPIES = 384, /* enough to try each of a dozen tasks */
    MOST_COPIES = 50000,

    LOOP_FRAMES = 5, /* from the selector out to whatever was given the task */
    RANDOM_DRAWS = 3,
    BATCH = 32,
    SEARCHED_LOCALS = 8,
    DEEPEST_CLASS = 4,
    LONGEST_STACK = 4096,
};

enum kind {
    KIND_OTHER,
    KIND_COROUTINE,
    KIND_WRAPPER, /* its first field is what it stands for */
    KIND_TASK,
    KIND_GATHERING,
    KIND_FUTURE,
    KIND_LIST,
    KIND_SET,
    KIND_CELL,
    KIND_TASK_GROUP,
    KIND_QUEUE,
    KIND_LOCK,
    KIND_SERVER,
    KIND_STREAM,
};

static const struct {
    const char *name;
    enum kind kind;
} known_types[] = {
    {"coroutine", KIND_COROUTINE},
    {"generator", KIND_COROUTINE},
    {"async_generator", KIND_COROUTINE},
    {"async_generator_asend", KIND_WRAPPER},
    {"async_generator_athrow", KIND_WRAPPER},
    {"anext_awaitable", KIND_WRAPPER},
    {"coroutine_wrapper", KIND_WRAPPER},
    {"_asyncio.FutureIter", KIND_WRAPPER},
    {"weakref", KIND_WRAPPER},
    {"weakref.ReferenceType", KIND_WRAPPER},
    {"_asyncio.Task", KIND_TASK},
    {"_GatheringFuture", KIND_GATHERING},
    {"_asyncio.Future", KIND_FUTURE},
    {"list", KIND_LIST},
    {"set", KIND_SET},
    {"cell", KIND_CELL},
    {"TaskGroup", KIND_TASK_GROUP},
    {"Queue", KIND_QUEUE},
    {"Lock", KIND_LOCK},
    {"Semaphore", KIND_LOCK},
    {"Server", KIND_SERVER},
    {"StreamReader", KIND_STREAM},
};

struct object {
    uintptr_t address;
    enum kind kind;
    uintptr_t first;   /* field */
    bool has_callback; /* if it is a future: something awaits it, so it is not done */
};

/* Where a task's own chain ends. */
struct ending {
    struct object awaited;
    struct object argument; /* the first, of its innermost frame */
};

/* Which of the loop's tasks will do. */
struct wish {
    uintptr_t queue;   /* only those that were given this */
    bool has_stream;   /* only those that were given a connection */
    bool has_callback; /* only those whose end something awaits */
};

struct search {
    struct cpython_reader *reader;
    const struct cpython_layout *layout;
    struct cpython_awaits *awaits;
    uint64_t last_copy;
    uintptr_t thread_state;
    uintptr_t loop;
    uintptr_t loop_globals;
    uintptr_t tasks[AWAIT_FRAMES]; /* those of the chain so far */
    unsigned task_count;
    struct ending ending;
};

static bool has_allowance(const struct search *search)
{
    return search->reader->copies < search->last_copy;
}

static uint64_t field_of(struct search *search, uintptr_t object, int offset)
{
    return cpython_word(search->reader, object + search->layout->object_header + offset);
}

static enum kind kind_by_name(struct search *search, uintptr_t type)
{
    for (unsigned depth = 0; type && depth < DEEPEST_CLASS; depth++) {
        char name[32] = "";

        cpython_copy_some(search->reader, name, field_of(search, type, TYPE_NAME),
                          sizeof(name) - 1);
        for (size_t i = 0; i < COUNT(known_types); i++) {
            if (strcmp(name, known_types[i].name) == 0)
                return known_types[i].kind;
        }
        type = field_of(search, type, TYPE_BASE);
    }
    return KIND_OTHER;
}

static struct object object_at(struct search *search, uint64_t reference)
{
    struct object object = {untagged(reference)};
    /* Its type. Then a future has its loop, its first callback with a context, and the others. */
    uintptr_t words[5] = {0};

    if (!cpython_copy_some(search->reader, words,
                           object.address + search->layout->object_header + OBJECT_TYPE,
                           sizeof(words)))
        return (struct object){0};

    __auto_type known =
        &search->awaits->kinds[cpython_mix(0, words[0]) % COUNT(search->awaits->kinds)];

    if (known->type != words[0]) {
        known->type = words[0];
        known->kind = kind_by_name(search, words[0]);
    }
    object.kind = known->kind;
    object.first = words[1];
    object.has_callback = words[2] || words[4];
    return object;
}

static struct object local_of(struct search *search, uintptr_t frame, unsigned index)
{
    return object_at(search, cpython_word(search->reader, frame + search->layout->frame_locals +
                                                              (uint64_t)index * WORD));
}

/* Tasks differ between patch releases, so the first that is met shows where the coroutine is. */
static struct object coroutine_of(struct search *search, uintptr_t task)
{
    struct cpython_awaits *awaits = search->awaits;

    if (!awaits->task_coroutine) {
        uint64_t bytes = field_of(search, cpython_type(search->reader, task), TYPE_OBJECT_BYTES);

        for (uint16_t at = search->layout->object_header; at < bytes && at < 512; at += WORD) {
            if (object_at(search, cpython_word(search->reader, task + at)).kind == KIND_COROUTINE)
                awaits->task_coroutine = at;
        }
    }
    return object_at(search, awaits->task_coroutine
                                 ? cpython_word(search->reader, task + awaits->task_coroutine)
                                 : 0);
}

/* Its frame, with the end of that frame's stack of values in `top`; 0 unless it is suspended. */
static uintptr_t suspended_frame(struct search *search, struct object coroutine, uintptr_t *top)
{
    enum {
        VALUES_IN_3_10 = 64,
        STATE_IN_3_10 = 108,
    };
    const struct cpython_layout *layout = search->layout;
    uint8_t *copy = search->reader->buffer;
    uintptr_t frame = coroutine.first;

    if (layout->generator_state == ABSENT) {
        if (!cpython_copy(search->reader, copy, frame, layout->frame_bytes))
            return 0;
    } else {
        frame = coroutine.address + layout->generator_frame;
        if (!cpython_copy(search->reader, copy, coroutine.address,
                          layout->generator_frame + layout->frame_bytes) ||
            (int8_t)copy[layout->generator_state] != (layout->minor >= 15 ? 2 : -1))
            return 0;
        copy += layout->generator_frame;
    }

    uint64_t depth = (uint64_t)int_at(copy, layout->frame_stack_top) * WORD;

    if (layout->minor == 10)
        *top = (int8_t)copy[STATE_IN_3_10] == -1 ? word_at(copy, VALUES_IN_3_10) + depth : 0;
    else if (layout->minor > 10 && layout->minor < 14)
        *top = frame + layout->frame_locals + depth;
    else
        *top = word_at(copy, layout->frame_stack_top);
    return *top - frame < LONGEST_STACK * (uint64_t)WORD ? frame : 0;
}

/* Adds the frames of a task, or of a coroutine. False if it has none that are suspended. */
static bool add_chain(struct search *search, struct object object)
{
    struct cpython_awaits *awaits = search->awaits;
    unsigned first = awaits->count;

    if (object.kind == KIND_TASK)
        object = coroutine_of(search, object.address);
    for (unsigned steps = 0; steps < 2 * AWAIT_FRAMES && awaits->count < AWAIT_FRAMES; steps++) {
        uintptr_t frame, top;

        if (object.kind == KIND_WRAPPER) {
            object = object_at(search, object.first);
            continue;
        }
        if (object.kind != KIND_COROUTINE || !(frame = suspended_frame(search, object, &top)))
            break;
        awaits->frames[awaits->count++] = frame;
        /* From 3.15 an index lies on top of what is awaited. */
        top -= search->layout->minor >= 15 ? 2 * WORD : WORD;
        object = object_at(search, cpython_word(search->reader, top));
    }
    if (awaits->count == first)
        return false;
    search->ending =
        (struct ending){object, local_of(search, awaits->frames[awaits->count - 1], 0)};
    return true;
}

static bool was_given(struct search *search, uintptr_t task, const struct wish *wish)
{
    uintptr_t top, frame = suspended_frame(search, coroutine_of(search, task), &top);

    for (unsigned i = 0; frame && i < SEARCHED_LOCALS; i++) {
        struct object local = local_of(search, frame, i);

        if (wish->has_stream
                ? local.kind == KIND_STREAM
                : (local.kind == KIND_CELL ? local.first : local.address) == wish->queue)
            return true;
    }
    return false;
}

static bool fulfils(struct search *search, struct object task, const struct wish *wish)
{
    for (unsigned i = 0; i < search->task_count; i++) {
        if (search->tasks[i] == task.address)
            return false;
    }
    return !wish ||
           (task.first == search->loop && (!wish->has_callback || task.has_callback) &&
            ((!wish->queue && !wish->has_stream) || was_given(search, task.address, wish)));
}

/*
 * Goes on into the task, if it is suspended. One that waits at a lock or a queue waits for its
 * fellows, and is only noted in `reserve`.
 */
static bool try_task(struct search *search, uint64_t reference, const struct wish *wish,
                     struct object *reserve)
{
    struct object task = object_at(search, reference);
    struct ending before = search->ending;
    unsigned count = search->awaits->count;

    if (task.kind == KIND_WRAPPER)
        task = object_at(search, task.first);
    if (!wish && !task.has_callback)
        return false;
    if (task.kind == KIND_GATHERING && !reserve->address && !wish)
        *reserve = task;
    if (task.kind != KIND_TASK || !fulfils(search, task, wish) || !add_chain(search, task))
        return false;

    enum kind waits_at = search->ending.argument.kind;

    if (waits_at != KIND_LOCK && waits_at != KIND_QUEUE && waits_at != KIND_SERVER) {
        search->tasks[search->task_count++] = task.address;
        return true;
    }
    if (!reserve->address && !(wish && wish->queue))
        *reserve = task;
    search->awaits->count = count;
    search->ending = before;
    return false;
}

static bool enter(struct search *search, struct object object)
{
    if (object.kind == KIND_GATHERING) {
        search->ending = (struct ending){object};
        return true;
    }
    if (!fulfils(search, object, NULL) || !add_chain(search, object))
        return false;
    search->tasks[search->task_count++] = object.address;
    return true;
}

static uint64_t random_below(struct search *search, uint64_t limit)
{
    return cpython_mix(++search->awaits->random, search->loop) % limit;
}

/*
 * A few draws find one of many pending tasks. The last few among many that are done take a scan,
 * which goes on where the last one stopped.
 */
static bool enter_one_of(struct search *search, struct object collection, const struct wish *wish)
{
    bool is_set = collection.kind == KIND_SET;
    uint64_t count = is_set ? field_of(search, collection.address, SET_MASK) + 1 : collection.first;
    uintptr_t items = field_of(search, collection.address, is_set ? SET_TABLE : LIST_ITEMS);
    uint64_t stride = is_set ? 2 : 1, batch[BATCH];
    struct object reserve = {0};

    if ((!is_set && collection.kind != KIND_LIST) || !count)
        return false;
    /* Most of a set's places are empty. */
    for (unsigned i = 0; i < RANDOM_DRAWS * (is_set ? 8 : 1) && has_allowance(search); i++) {
        uintptr_t at = items + random_below(search, count) * stride * WORD;

        if (try_task(search, cpython_word(search->reader, at), wish, &reserve))
            return true;
    }

    __auto_type bookmark =
        &search->awaits->bookmarks[search->task_count % COUNT(search->awaits->bookmarks)];
    uint64_t left = count;

    if (bookmark->collection != collection.address)
        bookmark->index = 0;
    bookmark->collection = collection.address;
    while (left && has_allowance(search)) {
        uint64_t start = bookmark->index %= count;
        uint64_t taken = count - start < BATCH / stride ? count - start : BATCH / stride;

        if (!cpython_copy(search->reader, batch, items + start * stride * WORD,
                          taken * stride * WORD))
            break;
        for (uint64_t i = 0; i < taken && left && has_allowance(search); i++, left--) {
            if (try_task(search, batch[i * stride], wish, &reserve))
                return true;
            bookmark->index++;
        }
    }
    return reserve.address && enter(search, reserve);
}

/* Until 3.13 asyncio.tasks has a weak set of them all. */
static uintptr_t set_of_all_tasks(struct search *search)
{
    struct cpython_reader *reader = search->reader;
    struct cpython_awaits *awaits = search->awaits;
    uint64_t before = reader->copies;

    if (awaits->loop_globals != search->loop_globals) {
        uintptr_t module = cpython_item(reader, search->loop_globals, "tasks");
        uintptr_t weak_set =
            cpython_item(reader, field_of(search, module, 0),
                         search->layout->minor >= 12 ? "_scheduled_tasks" : "_all_tasks");

        awaits->loop_globals = search->loop_globals;
        awaits->all_tasks = cpython_attribute(reader, weak_set, "data");
        search->last_copy += reader->copies - before;
    }
    return awaits->all_tasks;
}

/* From 3.14 a thread's tasks are in a ring, whose head follows its running loop and task. */
static uintptr_t ring_of_tasks(struct search *search)
{
    uintptr_t after = search->thread_state + search->layout->thread_bytes, words[BATCH];

    if (!cpython_copy_some(search->reader, words, after, sizeof(words)))
        return 0;
    for (uint64_t i = 0; i < COUNT(words); i++) {
        if (words[i] == search->loop)
            return after + (i + 2) * WORD;
    }
    return 0;
}

/* A task's links are near its end. */
static uintptr_t task_of_link(struct search *search, uintptr_t link)
{
    struct cpython_awaits *awaits = search->awaits;

    for (uint16_t at = 8 * WORD; !awaits->task_link && at < 512; at += WORD) {
        if (object_at(search, link - at).kind == KIND_TASK)
            awaits->task_link = at;
    }
    return awaits->task_link ? link - awaits->task_link : 0;
}

/* A ring has no random access, so the draw is among the newest. */
static bool enter_one_in_ring(struct search *search, const struct wish *wish)
{
    uintptr_t head = ring_of_tasks(search), link = head, tasks[BATCH];
    struct object reserve = {0};

    while (link && has_allowance(search)) {
        unsigned count = 0;

        while (link && count < BATCH) {
            link = cpython_word(search->reader, link + WORD);
            link = link == head ? 0 : link;
            if (link)
                tasks[count++] = task_of_link(search, link);
        }
        for (; count && has_allowance(search); count--) {
            uintptr_t *drawn = &tasks[random_below(search, count)];

            if (try_task(search, *drawn, wish, &reserve))
                return true;
            *drawn = tasks[count - 1];
        }
    }
    return reserve.address && enter(search, reserve);
}

static bool enter_any_task(struct search *search, struct wish wish)
{
    if (!search->loop)
        return false;
    if (search->layout->minor >= 14)
        return enter_one_in_ring(search, &wish);
    return enter_one_of(search, object_at(search, set_of_all_tasks(search)), &wish);
}

/* Whether the frame, counted from the innermost, is that function of asyncio.tasks. */
static bool is_in(struct search *search, unsigned depth, const char *name)
{
    struct cpython_reader *reader = search->reader;
    unsigned count = search->awaits->count;
    struct cpython_chain chain = {depth < count ? search->awaits->frames[count - 1 - depth] : 0,
                                  .is_foreign = true};
    struct cpython_link link;

    return cpython_follow(reader, &chain, &link) && link.has_code && cpython_code_names(reader) &&
           strstr(reader->path, "/asyncio/tasks.py") && strstr(reader->name, name);
}

static bool enter_attribute(struct search *search, struct object object, const char *name)
{
    return enter_one_of(
        search, object_at(search, cpython_attribute(search->reader, object.address, name)), NULL);
}

/* From the end of one task's chain into the task that can end that wait. */
static bool go_on(struct search *search)
{
    struct object awaited = search->ending.awaited, argument = search->ending.argument;

    if (awaited.kind == KIND_TASK)
        return enter(search, awaited);
    if (awaited.kind == KIND_GATHERING)
        return enter_attribute(search, awaited, "_children");

    /* The rest of asyncio awaits a plain future, which a callback completes. */
    switch (argument.kind) {
    case KIND_TASK:
    case KIND_GATHERING:
        return is_in(search, 0, "wait") && enter(search, argument);
    case KIND_LIST:
    case KIND_SET:
        return is_in(search, 0, "_wait") && enter_one_of(search, argument, NULL);
    case KIND_TASK_GROUP:
        return enter_attribute(search, argument, "_tasks");
    case KIND_SERVER:
        return enter_any_task(search, (struct wish){.has_stream = true});
    case KIND_QUEUE:
        if (is_in(search, 1, "_wait_for_one")) /* as_completed() */
            return enter_any_task(search, (struct wish){.has_callback = true});
        return enter_any_task(search, (struct wish){.queue = argument.address});
    default:
        break;
    }
    /* Queue.join() awaits an event. */
    if (search->awaits->count > 1)
        argument = local_of(search, search->awaits->frames[search->awaits->count - 2], 0);
    return argument.kind == KIND_QUEUE &&
           enter_any_task(search, (struct wish){.queue = argument.address});
}

/*
 * run_until_complete() and Runner.run() have it as their second argument, and asyncio.run() as its
 * first. Notes the loop on the way. There is none after run_forever(). While a daemon thread polls,
 * the end of the program may free its frames.
 */
static struct object main_task(struct search *search)
{
    struct cpython_reader *reader = search->reader;
    struct cpython_chain chain = cpython_chain_of(reader, search->thread_state, true);
    struct cpython_link link;

    for (unsigned depth = 0, steps = 0; depth < LOOP_FRAMES && steps < 4 * LOOP_FRAMES; steps++) {
        uintptr_t frame = chain.frame;

        if (!cpython_follow(reader, &chain, &link))
            break;
        if (!link.has_code)
            continue;
        /* The selector's caller is a method of the loop. */
        if (depth++ == 1) {
            search->loop = untagged(cpython_word(reader, frame + search->layout->frame_locals));
            search->loop_globals = cpython_word(reader, frame + search->layout->frame_globals);
            continue;
        }

        struct object given = local_of(search, frame, 1);

        if (depth == 1 && given.kind != KIND_COROUTINE)
            given = local_of(search, frame, 0);
        if (given.kind == KIND_TASK || given.kind == KIND_GATHERING ||
            (given.kind == KIND_COROUTINE && depth == 1))
            return given;
    }
    return (struct object){0};
}

void cpython_find_awaits(struct cpython_reader *reader, struct cpython_awaits *awaits,
                         uintptr_t thread_state, uint64_t waited_ns)
{
    uint64_t earned = waited_ns / WAITED_NS_PER_COPY;
    struct search search = {reader, &reader->python->layout, awaits, .thread_state = thread_state};
    struct object task = main_task(&search);

    search.last_copy =
        reader->copies + FEWEST_COPIES + (earned < MOST_COPIES ? earned : MOST_COPIES);
    awaits->count = 0;

    bool goes_on = task.address ? enter(&search, task) : enter_any_task(&search, (struct wish){0});

    for (unsigned steps = 0; goes_on && steps < AWAIT_FRAMES && awaits->count < AWAIT_FRAMES;
         steps++)
        goes_on = go_on(&search);
    awaits->stream =
        search.ending.argument.kind == KIND_STREAM ? search.ending.argument.address : 0;
}

int cpython_awaited_socket(struct cpython_reader *reader, const struct cpython_awaits *awaits)
{
    uintptr_t transport = cpython_attribute(reader, awaits->stream, "_transport");
    int fd = cpython_small_number(reader, cpython_attribute(reader, transport, "_sock_fd"));

    return fd > 0 ? fd : -1;
}
