/* The layouts are those of `moduledata`, `_func` and `inlinedCall` in Go's runtime. */
#include "symbols/go_table.h"

#include <stdlib.h>
#include <string.h>

static const uint32_t magic_1_18 = 0xfffffff0, magic_1_20 = 0xfffffff1;

enum {
    LONGEST_HEADER = 256,
    /* Among a function's tables. */
    INLINE_INDEXES = 2,
    INLINE_TREE = 3,
    /* Its flags. */
    TOP_FRAME = 1 << 0,
    WRITES_SP = 1 << 1,
};

struct header {
    uint32_t magic;
    uint16_t zero;
    uint8_t instruction_bytes;
    uint8_t pointer_bytes;
    uint64_t functions;
};

struct slice {
    uint64_t address;
    uint64_t length;
    uint64_t capacity;
};

struct module {
    uint64_t header;
    struct slice names, units, files, values, functions, index;
    uint64_t buckets, lowest_pc, highest_pc, text;
    uint64_t others[15];
    uint64_t function_data_before_1_20, other, function_data;
};

struct index_entry {
    uint32_t entry; /* from `text` */
    uint32_t function;
};

/* Go 1.20 put the first line between these two parts. */
struct function {
    struct {
        uint32_t entry, name, argument_bytes, defer_return;
        uint32_t frame_sizes, files, lines, value_tables, unit;
    } head;
    struct {
        uint8_t id, flags, zero, data_tables;
    } tail;
    uint64_t tables; /* where the offsets of both sorts of table are, in `functions` */
    uint64_t bytes;
};

struct inlined_call {
    uint32_t name;
    uint32_t call; /* an instruction on the caller's line, from the function's entry */
};

static struct elf_bytes bytes_of(const struct elf_file *file, struct slice slice, size_t each)
{
    struct elf_bytes bytes = elf_file_bytes_from(file, slice.address);

    if (slice.length < bytes.size / each)
        bytes.size = slice.length * each;
    return bytes;
}

static bool adopt(struct go_table *table, const struct elf_file *file, const struct module *module)
{
    struct header header;

    if (module->names.address - module->header - 1 >= LONGEST_HEADER || !module->names.length ||
        module->names.length != module->names.capacity)
        return false;

    struct elf_bytes start = elf_file_bytes_from(file, module->header);

    if (!elf_bytes_copy(&start, 0, &header, sizeof(header)) || header.zero ||
        (header.magic != magic_1_18 && header.magic != magic_1_20) ||
        header.pointer_bytes != sizeof(uint64_t) || header.functions >= UINT32_MAX)
        return false;

    bool is_old = header.magic == magic_1_18;

    *table = (struct go_table){
        .names = bytes_of(file, module->names, 1),
        .units = bytes_of(file, module->units, sizeof(uint32_t)),
        .files = bytes_of(file, module->files, 1),
        .values = bytes_of(file, module->values, 1),
        .functions = bytes_of(file, module->functions, 1),
        .function_data = elf_file_bytes_from(file, is_old ? module->function_data_before_1_20
                                                          : module->function_data),
        .text = module->text,
        .count = header.functions,
        .instruction_bytes = header.instruction_bytes,
        .is_before_1_20 = is_old,
    };
    return true;
}

/* A linker may leave a position-independent file's pointers to the loader alone. */
static void relocate(uint8_t *copy, const struct elf_bytes *data, struct elf_bytes relocations)
{
    Elf64_Rela entry;

    for (uint64_t at = 0; elf_bytes_copy(&relocations, at, &entry, sizeof(entry));
         at += sizeof(entry)) {
        uint64_t offset = entry.r_offset - data->address;

        if (!ELF64_R_SYM(entry.r_info) && offset <= data->size - sizeof(entry.r_addend))
            memcpy(copy + offset, &entry.r_addend, sizeof(entry.r_addend));
    }
}

/* Only the module's record says where the code starts, and it has no symbol or fixed place. */
void go_table_load(struct go_table *table, const struct elf_file *file)
{
    struct elf_bytes data = elf_file_bytes(file, ".go.module");
    struct module module;

    if (!data.size)
        data = elf_file_bytes(file, ".noptrdata");

    uint8_t *copy = data.size >= sizeof(module) ? malloc(data.size) : NULL;

    if (!copy)
        return;
    data.bytes = memcpy(copy, data.bytes, data.size);
    relocate(copy, &data, elf_file_bytes(file, ".rela.dyn"));
    for (uint64_t at = 0;
         elf_bytes_copy(&data, at, &module, sizeof(module)) && !adopt(table, file, &module);)
        at += sizeof(uint64_t);
    free(copy);
}

/* UINT32_MAX, which the tables use for none, outside them. */
static uint32_t number_at(const struct elf_bytes *bytes, uint64_t offset)
{
    uint32_t number = UINT32_MAX;

    elf_bytes_copy(bytes, offset, &number, sizeof(number));
    return number;
}

static struct index_entry index_at(const struct go_table *table, uint64_t place)
{
    uint64_t offset = place * sizeof(struct index_entry);

    return (struct index_entry){number_at(&table->functions, offset),
                                number_at(&table->functions, offset + sizeof(uint32_t))};
}

/* The index has one more entry, for the end of the last function. */
static bool find_function(const struct go_table *table, uint64_t address, struct function *function)
{
    uint64_t offset = address - table->text;
    uint32_t low = 0, high = table->count;

    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;

        *(index_at(table, middle).entry <= offset ? &low : &high) = middle;
    }

    struct index_entry found = index_at(table, low), next = index_at(table, low + 1);
    uint64_t tail =
        found.function + sizeof(function->head) + (table->is_before_1_20 ? 0 : sizeof(uint32_t));

    function->tables = tail + sizeof(function->tail);
    function->bytes = next.entry - found.entry;
    return table->count && offset >= found.entry && offset < next.entry &&
           elf_bytes_copy(&table->functions, found.function, &function->head,
                          sizeof(function->head)) &&
           elf_bytes_copy(&table->functions, tail, &function->tail, sizeof(function->tail)) &&
           function->head.entry == found.entry;
}

/* 0 where it is cut short. */
static uint32_t next_varint(const struct elf_bytes *bytes, uint64_t *at)
{
    uint32_t number = 0;

    for (unsigned shift = 0; shift < 32 && *at < bytes->size; shift += 7) {
        uint8_t byte = bytes->bytes[(*at)++];

        number |= (uint32_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return number;
    }
    return 0;
}

/* A table is pairs of a change in the value, and how far it then holds. UINT32_MAX for none. */
static uint32_t value_at(const struct go_table *table, uint64_t at, uint64_t from_entry)
{
    uint32_t value = UINT32_MAX;

    for (uint64_t end = 0; at;) {
        uint32_t change = next_varint(&table->values, &at);
        uint64_t bytes = (uint64_t)next_varint(&table->values, &at) * table->instruction_bytes;

        if (!change && (end || !bytes))
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        if ((end += bytes) > from_entry)
            return value;
    }
    return UINT32_MAX;
}

static uint32_t table_offset(const struct go_table *table, const struct function *function,
                             uint64_t place)
{
    return number_at(&table->functions, function->tables + place * sizeof(uint32_t));
}

/* The innermost call that was inlined at that instruction, if any. */
static bool find_inlined(const struct go_table *table, const struct function *function,
                         uint64_t from_entry, struct inlined_call *call)
{
    if (function->head.value_tables <= INLINE_INDEXES || function->tail.data_tables <= INLINE_TREE)
        return false;

    uint32_t index = value_at(table, table_offset(table, function, INLINE_INDEXES), from_entry);
    uint64_t tree = table_offset(table, function, function->head.value_tables + INLINE_TREE);
    uint64_t each = table->is_before_1_20 ? 20 : 16, name_at = table->is_before_1_20 ? 12 : 4;

    return index != UINT32_MAX &&
           elf_bytes_copy(&table->function_data, tree + index * each + name_at, call,
                          sizeof(*call)) &&
           call->call < function->bytes;
}

static struct source_frame place_of(const struct go_table *table, const struct function *function,
                                    uint64_t from_entry, uint32_t name)
{
    uint64_t file = value_at(table, function->head.files, from_entry);
    uint32_t line = value_at(table, function->head.lines, from_entry);
    uint32_t path = number_at(&table->units, (function->head.unit + file) * sizeof(uint32_t));

    return (struct source_frame){.symbol = elf_bytes_string(&table->names, name),
                                 .file.name = elf_bytes_string(&table->files, path),
                                 .line = line <= INT32_MAX ? line : 0};
}

unsigned go_table_frames(const struct go_table *table, uint64_t address,
                         struct source_frame frames[static DEEPEST_INLINING])
{
    struct source_frame inner[DEEPEST_INLINING];
    struct function function;
    struct inlined_call call;
    unsigned count = 0;

    if (!find_function(table, address, &function) ||
        !elf_bytes_string(&table->names, function.head.name))
        return 0;

    uint64_t at = address - table->text - function.head.entry;

    for (; count < DEEPEST_INLINING - 1 && find_inlined(table, &function, at, &call);
         at = call.call)
        inner[count++] = place_of(table, &function, at, call.name);
    inner[count++] = place_of(table, &function, at, function.head.name);
    for (unsigned i = 0; i < count; i++)
        frames[i] = inner[count - 1 - i];
    return count;
}

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame)
{
    struct function function;

    if (!find_function(table, address, &function))
        return false;
    *frame = (struct go_frame){
        .bytes =
            value_at(table, function.head.frame_sizes, address - table->text - function.head.entry),
        .is_outermost = function.tail.flags & TOP_FRAME,
        .switches_stack = function.tail.flags & WRITES_SP,
    };
    return frame->bytes <= INT32_MAX / 2;
}
