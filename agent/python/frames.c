/* Following the interpreter's chain of frames. */
#include "python/code.h"
#include "python/locks.h"
#include "python/python.h"
#include "unwind/walker.h"

enum {
    /* Frames that are skipped do not count towards STACK_FRAMES. */
    MOST_FRAMES = 4 * STACK_FRAMES,
};

struct chain {
    uintptr_t frame;
    uintptr_t call; /* the evaluator's record on the C stack, in the versions that keep one */
};

/* What one link of the chain was. */
struct link {
    bool shown;
    struct frame frame;
    uintptr_t anchor; /* if it was the first frame of a call of the evaluator */
};

static struct python_reader *reader_of(struct writer *writer)
{
    struct python_reader *reader = writer_part(writer, PART_PYTHON, sizeof(*reader));
    struct unwind_cache *cache = unwind_cache_of_process();

    if (!reader || !cache)
        return NULL;
    reader->writer = writer;
    reader->interpreter = interpreter_found();
    reader->memo = &cache->memo;
    reader->peek.wary = false;
    return reader->interpreter ? reader : NULL;
}

static struct chain chain_of_thread(struct python_reader *reader, bool search)
{
    const struct python_layout *layout = reader->interpreter->layout;
    uintptr_t thread = interpreter_thread(reader->interpreter, &reader->peek, search);
    struct chain chain = {0};

    if (thread)
        python_note_thread(thread);
    if (thread && layout->thread_call != ABSENT)
        chain.call = peek_word(&reader->peek, thread + layout->thread_call);
    if (thread && layout->thread_frame != ABSENT)
        chain.frame = peek_word(&reader->peek, thread + layout->thread_frame);
    else if (chain.call)
        chain.frame = peek_word(&reader->peek, chain.call + layout->call_frame);
    return chain;
}

/* In two-byte code units; negative in a frame that has not reached its first line. */
static int64_t instruction_index(const struct python_reader *reader, const uint8_t *frame)
{
    const struct python_layout *layout = reader->interpreter->layout;

    if (layout->code_instructions == ABSENT)
        return int_at(frame, layout->frame_instruction);

    uintptr_t first = reader->code_address + layout->code_instructions;
    int64_t index = (int64_t)(word_at(frame, layout->frame_instruction) - first) / 2;

    if (frame[layout->frame_owner] == OWNED_BY_GENERATOR)
        return index;
    return index < int_at(reader->code, layout->code_first_traceable) ? -1 : index;
}

/* False at the end of the chain, or where it is not yet whole. */
static bool follow(struct python_reader *reader, struct chain *chain, struct link *link)
{
    const struct python_layout *layout = reader->interpreter->layout;
    uintptr_t address = chain->frame;
    uint8_t frame[FRAME_HEADER_BYTES];

    *link = (struct link){0};
    if (!address || !peek_bytes(&reader->peek, frame, address, sizeof(frame)))
        return false;
    chain->frame = word_at(frame, layout->frame_previous);

    /* From 3.12, each call of the evaluator starts with an empty frame on the C stack. */
    if (layout->frame_owner != ABSENT && frame[layout->frame_owner] == OWNED_BY_C_STACK) {
        link->anchor = address;
        return true;
    }
    if (!code_read(reader, word_at(frame, layout->frame_code)))
        return false;
    if (reader->peek.wary) {
        reader->peek.wary = false;
        peek_note(&reader->peek, address, sizeof(frame));
        peek_note(&reader->peek, reader->code_address, sizeof(reader->code));
    }

    int64_t index = instruction_index(reader, frame);

    link->shown = index >= 0 && code_frame(reader, index, &link->frame);
    /* In 3.10 each frame has a call of its own, and 3.11 marks those that do. */
    if (layout->frame_owner == ABSENT ||
        (layout->frame_is_entry != ABSENT && frame[layout->frame_is_entry])) {
        link->anchor = chain->call;
        chain->call = peek_word(&reader->peek, chain->call + layout->call_previous);
    }
    return true;
}

static void take_stack(struct writer *writer, struct interpreted_stack *stack, bool in_signal)
{
    struct python_reader *reader = reader_of(writer);
    unsigned anchored = 0;
    struct link link;

    stack->count = 0;
    if (!reader)
        return;
    if (in_signal)
        peek_doubt_all(&reader->peek);

    struct chain chain = chain_of_thread(reader, true);

    reader->peek.wary = in_signal;
    for (unsigned i = 0; i < MOST_FRAMES && stack->count < countof(stack->frames); i++) {
        if (!follow(reader, &chain, &link))
            break;
        if (link.shown) {
            stack->anchors[stack->count] = 0;
            stack->frames[stack->count++] = link.frame;
        }
        while (link.anchor && anchored < stack->count)
            stack->anchors[anchored++] = link.anchor;
    }
}

const struct interpreter_ops python_ops = {python_recognize, take_stack};

bool python_top_frame(struct writer *writer, struct frame *frame)
{
    struct python_reader *reader = reader_of(writer);
    struct chain chain = reader ? chain_of_thread(reader, false) : (struct chain){0};
    struct link link = {0};

    for (unsigned i = 0; reader && i < MOST_FRAMES && !link.shown; i++) {
        if (!follow(reader, &chain, &link))
            return false;
    }
    *frame = link.frame;
    return link.shown;
}

uint64_t python_stack_hash(struct writer *writer)
{
    struct python_reader *reader = reader_of(writer);
    uintptr_t address = reader ? chain_of_thread(reader, false).frame : 0;
    uint8_t frame[FRAME_HEADER_BYTES];
    uint64_t hash = 0;

    for (unsigned i = 0;
         address && i < MOST_FRAMES && peek_bytes(&reader->peek, frame, address, sizeof(frame));
         i++) {
        const struct python_layout *layout = reader->interpreter->layout;
        uintptr_t code = word_at(frame, layout->frame_code);

        address = word_at(frame, layout->frame_previous);
        if (layout->frame_owner != ABSENT && frame[layout->frame_owner] == OWNED_BY_C_STACK)
            continue;
        hash = memo_mix(hash, layout->code_instructions == ABSENT
                                  ? code ^ (uint64_t)int_at(frame, layout->frame_instruction) << 48
                                  : word_at(frame, layout->frame_instruction));
        /* Other code may have taken the place of some that was freed. */
        hash = memo_mix(hash, peek_word(&reader->peek, code + layout->code_file) +
                                  3 * peek_word(&reader->peek, code + layout->code_name));
    }
    return hash;
}
