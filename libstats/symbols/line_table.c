/* DWARF 2 to 5, section 6.2. libdw would decode and sort every row even to name the files. */
#include "symbols/line_table.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* Rows for one unbroken stretch of code, in the order of their addresses. */
struct sequence {
    uint64_t start;
    uint64_t end;
    size_t first_row;
    size_t rows;
};

struct machine {
    const uint8_t *at;
    const uint8_t *end;
    bool damaged;

    unsigned offset_bytes;
    uint8_t instruction_bytes;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    const uint8_t *operand_counts; /* by opcode, from 1 */

    struct line_row row;
    size_t first_row; /* of the present sequence */
    const struct line_sections *sections;
    struct line_table *table;
};

static const struct line_row initial_row = {.file = 1, .line = 1};

/* Passes over so many bytes. NULL if there are fewer. */
static const uint8_t *take(struct machine *machine, uint64_t bytes)
{
    machine->damaged |= bytes > (size_t)(machine->end - machine->at);
    if (machine->damaged)
        return NULL;
    machine->at += bytes;
    return machine->at - bytes;
}

static uint64_t take_fixed(struct machine *machine, uint64_t bytes)
{
    const uint8_t *first = take(machine, bytes);
    uint64_t value = 0;

    while (first && bytes--)
        value = value << 8 | first[bytes];
    return value;
}

static uint64_t take_leb128(struct machine *machine, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;

    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = take_fixed(machine, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* "" if it has no end. */
static const char *take_string(struct machine *machine)
{
    size_t length = strnlen((const char *)machine->at, (size_t)(machine->end - machine->at));

    return (const char *)take(machine, length + 1) ?: "";
}

static const char *take_string_in(struct machine *machine, struct dwarf_section section)
{
    uint64_t offset = take_fixed(machine, machine->offset_bytes);

    machine->damaged |=
        offset >= section.length || !memchr(section.bytes + offset, '\0', section.length - offset);
    return machine->damaged ? "" : (const char *)section.bytes + offset;
}

struct value {
    uint64_t number;
    const char *string;
};

static struct value take_value(struct machine *machine, uint64_t form)
{
    static const uint8_t fixed_bytes[] = {[DW_FORM_data1] = 1,
                                          [DW_FORM_data2] = 2,
                                          [DW_FORM_data4] = 4,
                                          [DW_FORM_data8] = 8,
                                          [DW_FORM_data16] = 16};

    switch (form) {
    case DW_FORM_string:
        return (struct value){.string = take_string(machine)};
    case DW_FORM_strp:
        return (struct value){.string = take_string_in(machine, machine->sections->strings)};
    case DW_FORM_line_strp:
        return (struct value){.string = take_string_in(machine, machine->sections->line_strings)};
    case DW_FORM_udata:
        return (struct value){take_leb128(machine, false)};
    case DW_FORM_block:
        return (struct value){take_fixed(machine, take_leb128(machine, false))};
    default:
        machine->damaged |= form >= sizeof(fixed_bytes) || !fixed_bytes[form];
        return (struct value){machine->damaged ? 0 : take_fixed(machine, fixed_bytes[form])};
    }
}

static struct line_file entry_of(const struct buffer *entries, uint64_t number)
{
    return number < entries->length / sizeof(struct line_file)
               ? ((const struct line_file *)entries->bytes)[number]
               : (struct line_file){0};
}

static void add_entry(struct buffer *entries, const char *name, const char *folder)
{
    buffer_add(entries, &(struct line_file){name, folder}, sizeof(struct line_file));
}

/* Since version 5, the lists of folders and of files each begin with the layout of an entry. */
static void read_entries(struct machine *machine, struct buffer *entries,
                         const struct buffer *folders)
{
    struct {
        uint64_t content;
        uint64_t form;
    } fields[UINT8_MAX];
    unsigned field_count = take_fixed(machine, 1);

    for (unsigned i = 0; i < field_count; i++) {
        fields[i].content = take_leb128(machine, false);
        fields[i].form = take_leb128(machine, false);
    }
    for (uint64_t left = take_leb128(machine, false); left && !machine->damaged; left--) {
        const char *name = NULL;
        uint64_t folder = 0;

        for (unsigned i = 0; i < field_count; i++) {
            struct value value = take_value(machine, fields[i].form);

            name = fields[i].content == DW_LNCT_path ? value.string : name;
            folder = fields[i].content == DW_LNCT_directory_index ? value.number : folder;
        }
        add_entry(entries, name, entry_of(folders, folder).name);
        machine->damaged |= !name || !entry_of(folders, folder).name;
    }
}

/* Before that, each list ends with an empty name, and counts from 1. */
static void read_old_entries(struct machine *machine, struct buffer *folders,
                             const char *unit_folder)
{
    add_entry(folders, unit_folder, NULL);
    for (const char *name; *(name = take_string(machine));)
        add_entry(folders, name, NULL);
    add_entry(&machine->table->files, NULL, NULL);
    for (const char *name; *(name = take_string(machine));) {
        uint64_t folder = take_leb128(machine, false);

        add_entry(&machine->table->files, name, entry_of(folders, folder).name);
        machine->damaged |= folder && !entry_of(folders, folder).name;
        take_leb128(machine, false); /* its time */
        take_leb128(machine, false); /* and size */
    }
}

static void read_files(struct machine *machine, uint64_t version, const char *unit_folder)
{
    struct buffer folders = {0};

    if (version >= 5) {
        read_entries(machine, &folders, &folders);
        read_entries(machine, &machine->table->files, &folders);
    } else {
        read_old_entries(machine, &folders, unit_folder);
    }
    machine->damaged |= !buffer_free(&folders) || machine->table->files.out_of_memory;
}

/* Leaves the machine at the first instruction. */
static void read_header(struct machine *machine, const char *unit_folder)
{
    uint64_t length = take_fixed(machine, 4);

    machine->offset_bytes = length == UINT32_MAX ? 8 : 4;
    if (machine->offset_bytes == 8)
        length = take_fixed(machine, 8);

    const uint8_t *unit = take(machine, length);

    if (!unit)
        return;
    machine->at = unit;
    machine->end = unit + length;

    uint64_t version = take_fixed(machine, 2);

    take(machine, version >= 5 ? 2 : 0); /* the sizes of an address and of a segment selector */

    uint64_t header_bytes = take_fixed(machine, machine->offset_bytes);
    const uint8_t *header = machine->at;

    machine->instruction_bytes = take_fixed(machine, 1);
    take(machine, version >= 4 ? 2 : 1); /* operations in an instruction; default_is_stmt */
    machine->line_base = (int8_t)take_fixed(machine, 1);
    machine->line_range = take_fixed(machine, 1);
    machine->opcode_base = take_fixed(machine, 1);
    machine->operand_counts = take(machine, machine->opcode_base - UINT64_C(1));
    machine->damaged |= version < 2 || version > 5;
    read_files(machine, version, unit_folder);
    machine->at = header;
    take(machine, header_bytes);
}

static void add_row(struct machine *machine)
{
    buffer_add(&machine->table->rows, &machine->row, sizeof(machine->row));
}

static void end_sequence(struct machine *machine)
{
    struct buffer *rows = &machine->table->rows;
    struct sequence sequence = {0, machine->row.address, machine->first_row,
                                rows->length / sizeof(struct line_row) - machine->first_row};

    if (sequence.rows)
        sequence.start = ((const struct line_row *)rows->bytes)[sequence.first_row].address;
    if (sequence.rows && code_span_holds(machine->sections->code, sequence.start, sequence.end)) {
        buffer_add(&machine->table->sequences, &sequence, sizeof(sequence));
        machine->first_row += sequence.rows;
    }
    rows->length = machine->first_row * sizeof(struct line_row);
    machine->row = initial_row;
}

static void run_extended(struct machine *machine)
{
    uint64_t operand_bytes = take_leb128(machine, false) - 1;
    uint64_t opcode = take_fixed(machine, 1), operand = take_fixed(machine, operand_bytes);

    if (opcode == DW_LNE_set_address)
        machine->row.address = operand;
    else if (opcode == DW_LNE_end_sequence)
        end_sequence(machine);
}

static void advance(struct machine *machine, uint64_t instructions)
{
    machine->row.address += instructions * machine->instruction_bytes;
}

static void run_instruction(struct machine *machine)
{
    unsigned opcode = take_fixed(machine, 1);

    if (opcode >= machine->opcode_base) {
        opcode -= machine->opcode_base;
        advance(machine, opcode / machine->line_range);
        machine->row.line += machine->line_base + opcode % machine->line_range;
        add_row(machine);
        return;
    }
    switch (opcode) {
    case 0:
        run_extended(machine);
        break;
    case DW_LNS_copy:
        add_row(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, take_leb128(machine, false));
        break;
    case DW_LNS_advance_line:
        machine->row.line += take_leb128(machine, true);
        break;
    case DW_LNS_set_file:
        machine->row.file = take_leb128(machine, false);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (UINT8_MAX - machine->opcode_base) / machine->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->row.address += take_fixed(machine, 2);
        break;
    default:
        for (unsigned left = machine->operand_counts[opcode - 1]; left; left--)
            take_leb128(machine, false);
    }
}

static int by_start(const void *left, const void *right)
{
    const struct sequence *a = left, *b = right;

    return compare_numbers(a->start, b->start);
}

bool line_table_load(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *folder)
{
    struct machine machine = {sections->lines.bytes, sections->lines.bytes + sections->lines.length,
                              .row = initial_row, .sections = sections, .table = table};

    take(&machine, offset);
    read_header(&machine, folder);
    machine.damaged |= !machine.line_range;
    while (machine.line_range && !machine.damaged && machine.at < machine.end)
        run_instruction(&machine);
    if (machine.damaged || table->rows.out_of_memory || table->sequences.out_of_memory) {
        line_table_free(table);
        return false;
    }
    if (table->sequences.length)
        qsort(table->sequences.bytes, table->sequences.length / sizeof(struct sequence),
              sizeof(struct sequence), by_start);
    return true;
}

/* How many of the sorted items, each of which begins with an address, are not above `address`. */
static size_t count_up_to(const void *items, size_t count, size_t item_bytes, uint64_t address)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = (low + count) / 2;

        if (*(const uint64_t *)((const char *)items + middle * item_bytes) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t address)
{
    const struct sequence *sequence = (const struct sequence *)table->sequences.bytes;
    size_t before = count_up_to(sequence, table->sequences.length / sizeof(*sequence),
                                sizeof(*sequence), address);

    if (!before || address >= sequence[before - 1].end)
        return NULL;
    sequence += before - 1;

    const struct line_row *rows = (const struct line_row *)table->rows.bytes + sequence->first_row;

    return rows + count_up_to(rows + 1, sequence->rows - 1, sizeof(*rows), address);
}

struct line_file line_table_file(const struct line_table *table, uint64_t number)
{
    return entry_of(&table->files, number);
}

void line_table_free(struct line_table *table)
{
    buffer_free(&table->files);
    buffer_free(&table->rows);
    buffer_free(&table->sequences);
    *table = (struct line_table){0};
}
