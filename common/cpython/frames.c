#include "cpython/frames.h"

#include "cpython/objects.h"
#include CPYTHON_MEMORY

enum {
    MOST_FRAMES_IN_A_CALL = 1024,
};

static inline __attribute__((always_inline)) bool read_held(struct cpython_reader *reader, void *to,
                                                            uintptr_t address, size_t bytes)
{
    if (__builtin_expect(reader->is_foreign, false))
        return cpython_copy(reader, to, address, bytes);
    return cpython_memory_peek(reader->memory, to, address, bytes);
}

static inline __attribute__((always_inline)) uint64_t held_word(struct cpython_reader *reader,
                                                                uintptr_t address)
{
    uint64_t word;

    return read_held(reader, &word, address, sizeof(word)) ? word : 0;
}

struct cpython_chain cpython_chain_of(struct cpython_reader *reader, uintptr_t thread_state,
                                      bool is_foreign)
{
    const struct cpython_layout *layout = &reader->python->layout;
    struct cpython_chain chain = {.is_foreign = is_foreign};

    reader->is_foreign = is_foreign;
    if (thread_state && layout->thread_call != ABSENT)
        chain.call = held_word(reader, thread_state + layout->thread_call);
    if (thread_state && layout->thread_frame != ABSENT)
        chain.frame = held_word(reader, thread_state + layout->thread_frame);
    else if (chain.call)
        chain.frame = held_word(reader, chain.call + layout->call_frame);
    return chain;
}

/* From 3.12, each call of the evaluator starts with an empty frame on the C stack. */
static inline bool is_on_c_stack(const struct cpython_layout *layout, const uint8_t *frame)
{
    return layout->frame_owner != ABSENT && frame[layout->frame_owner] >= OWNED_BY_C_STACK;
}

static inline uint64_t instruction_of(const struct cpython_layout *layout, const uint8_t *frame)
{
    return layout->code_instructions == ABSENT ? (uint64_t)int_at(frame, layout->frame_instruction)
                                               : word_at(frame, layout->frame_instruction);
}

static bool read_code(struct cpython_reader *reader, uintptr_t address)
{
    const struct cpython_layout *layout = &reader->python->layout;

    reader->code_address = address;
    return read_held(reader, reader->code, address, layout->code_bytes) &&
           word_at(reader->code, layout->object_header + OBJECT_TYPE) == reader->python->code_type;
}

bool cpython_follow(struct cpython_reader *reader, struct cpython_chain *chain,
                    struct cpython_link *link)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t address = chain->frame;
    uint8_t frame[FRAME_HEADER_BYTES];

    *link = (struct cpython_link){0};
    reader->is_foreign = chain->is_foreign;
    if (!address || !read_held(reader, frame, address, layout->frame_bytes))
        return false;
    if (is_on_c_stack(layout, frame)) {
        chain->frame = word_at(frame, layout->frame_previous);
        link->anchor = address;
        return true;
    }
    if (!read_code(reader, untagged(word_at(frame, layout->frame_code))))
        return false;
    if (!chain->is_foreign)
        cpython_memory_vouch(reader->memory, address, reader->code_address, layout);
    chain->frame = word_at(frame, layout->frame_previous);
    link->has_code = true;
    link->instruction = instruction_of(layout, frame);
    if (layout->frame_owner != ABSENT)
        link->is_generator = frame[layout->frame_owner] == OWNED_BY_GENERATOR;
    if (layout->frame_copy_index != ABSENT)
        link->copy_index = int_at(frame, layout->frame_copy_index);

    /* Until 3.10 each frame has a call of its own, and 3.11 marks those that do. */
    if (layout->frame_owner == ABSENT && layout->thread_call == ABSENT) {
        link->anchor = ANCHOR_BY_ORDER;
    } else if (chain->call && (layout->frame_owner == ABSENT || (layout->frame_is_entry != ABSENT &&
                                                                 frame[layout->frame_is_entry]))) {
        link->anchor = chain->call;
        chain->call = held_word(reader, chain->call + layout->call_previous);
    }
    return true;
}

static uintptr_t first_anchor(struct cpython_reader *reader, struct cpython_chain chain)
{
    struct cpython_link link = {0};

    for (unsigned i = 0; i < MOST_FRAMES_IN_A_CALL && !link.anchor; i++) {
        if (!cpython_follow(reader, &chain, &link))
            break;
    }
    return link.anchor;
}

/* The stack grows down. Without anchors the order stays, which has the newest interpreter first. */
void cpython_order_chains(struct cpython_reader *reader, struct cpython_chain *chains,
                          unsigned count)
{
    for (unsigned sorted = 1; sorted < count; sorted++) {
        struct cpython_chain chain = chains[sorted];
        uintptr_t anchor = first_anchor(reader, chain);
        unsigned place = sorted;

        for (; place && first_anchor(reader, chains[place - 1]) > anchor; place--)
            chains[place] = chains[place - 1];
        chains[place] = chain;
    }
}

/* The length and the last bytes, in which the paths of a notebook's cells differ. */
static inline uint64_t end_of_string(struct cpython_reader *reader, uintptr_t string)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uintptr_t fields = string + layout->object_header;
    uint64_t length = held_word(reader, fields + OBJECT_LENGTH);
    uint64_t state = held_word(reader, fields + STRING_STATE) >> layout->string_width_shift;
    uint64_t content = state & STRING_ASCII ? layout->ascii_content : layout->wide_content;

    if (!(state & STRING_COMPACT))
        return length;
    return length +
           held_word(reader, string + content + length * (state & STRING_WIDTH) - sizeof(uint64_t));
}

/*
 * Code that is freed leaves its address, and often those of its strings, to the next that is
 * compiled. So this has what they hold too. Python keeps a hash in the name, which it has interned.
 */
static inline uint64_t mix_source(struct cpython_reader *reader, uint64_t key, uintptr_t file,
                                  uintptr_t name, uint32_t first_line)
{
    uint64_t hash = held_word(reader, name + reader->python->layout.object_header + STRING_HASH);

    key = cpython_mix(key, file << 16 ^ first_line);
    return cpython_mix(key, hash + end_of_string(reader, file));
}

uint64_t cpython_chain_hash(struct cpython_reader *reader, struct cpython_chain chain,
                            unsigned frames)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uint64_t hash = 0;

    reader->is_foreign = chain.is_foreign;
    /* Single fields cost less than a copy of the frame. */
    for (uintptr_t frame = chain.frame; frame && frames--;
         frame = held_word(reader, frame + layout->frame_previous)) {
        uintptr_t code = untagged(held_word(reader, frame + layout->frame_code));
        uint64_t instruction = held_word(reader, frame + layout->frame_instruction);
        uint8_t owner = 0;

        if (layout->frame_owner != ABSENT)
            read_held(reader, &owner, frame + layout->frame_owner, sizeof(owner));
        if (owner >= OWNED_BY_C_STACK)
            continue;
        hash = cpython_mix(hash,
                           code << 16 ^ (layout->code_instructions == ABSENT ? (uint32_t)instruction
                                                                             : instruction));
        hash = mix_source(reader, hash, held_word(reader, code + layout->code_file),
                          held_word(reader, code + layout->code_name),
                          (uint32_t)held_word(reader, code + layout->code_first_line));
    }
    return hash;
}

/* The compiler moves the evaluator's rare paths out of its symbol, but they have its callers. */
bool cpython_is_evaluator(struct cpython *python, uintptr_t pc, uintptr_t caller_pc)
{
    bool is_inside = pc - python->evaluator < python->evaluator_bytes;

    for (size_t i = 0; i < sizeof(python->evaluator_callers) / sizeof(uintptr_t); i++) {
        uintptr_t known = __atomic_load_n(&python->evaluator_callers[i], __ATOMIC_RELAXED);

        if (!known && is_inside)
            __atomic_store_n(&python->evaluator_callers[i], caller_pc, __ATOMIC_RELAXED);
        if (!known || known == caller_pc)
            return is_inside || known;
    }
    return is_inside;
}

uint64_t cpython_code_key(struct cpython_reader *reader)
{
    const struct cpython_layout *layout = &reader->python->layout;
    uint64_t key = cpython_mix(cpython_mix(0, reader->code_address),
                               word_at(reader->code, layout->code_line_table));

    key = cpython_mix(key, word_at(reader->code, layout->object_header + OBJECT_LENGTH));
    return mix_source(reader, key, word_at(reader->code, layout->code_file),
                      word_at(reader->code, layout->code_name), cpython_first_line(reader));
}

bool cpython_code_names(struct cpython_reader *reader)
{
    const struct cpython_layout *layout = &reader->python->layout;

    return cpython_string(reader, word_at(reader->code, layout->code_file), reader->path,
                          sizeof(reader->path)) &&
           cpython_string(reader, word_at(reader->code, layout->code_name), reader->name,
                          sizeof(reader->name));
}
