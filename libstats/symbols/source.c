#include "symbols/source.h"

#include <dwarf.h>
#include <search.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    DEEPEST_SCOPE = 256,
};

struct code_range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die die;
};

struct decoded_unit {
    Dwarf_Off offset;
    Dwarf_Die die;
    enum source_fault fault;
    struct range_index functions;
    struct line_table lines;
};

struct indexer {
    struct range_index *index;
    struct code_span code;
    bool damaged;
};

static struct code_span code_span_of(Elf *elf)
{
    struct code_span code = {UINT64_MAX, 0};
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            !header.sh_size)
            continue;
        if (header.sh_addr < code.start)
            code.start = header.sh_addr;
        if (header.sh_addr + header.sh_size > code.end)
            code.end = header.sh_addr + header.sh_size;
    }
    return code;
}

/* libdw unpacks the sections in place, and ignores those that it cannot. */
static bool is_still_compressed(const struct elf_file *file)
{
    static const char *const needed[] = {
        ".debug_info", ".debug_abbrev",      ".debug_line",   ".debug_line_str", ".debug_str",
        ".debug_addr", ".debug_str_offsets", ".debug_ranges", ".debug_rnglists", NULL};
    struct elf_section section;

    for (const char *const *name = needed; *name; name++) {
        if (elf_file_section(file, *name, &section) && section.header.sh_flags & SHF_COMPRESSED)
            return true;
    }
    return false;
}

static struct dwarf_section section_of(const struct elf_file *file, const char *name,
                                       const char *packed_name)
{
    struct elf_section section;
    const Elf_Data *data =
        elf_file_section(file, name, &section) || elf_file_section(file, packed_name, &section)
            ? elf_getdata(section.section, NULL)
            : NULL;

    return data && data->d_buf ? (struct dwarf_section){data->d_buf, data->d_size}
                               : (struct dwarf_section){0};
}

void source_open(struct source *source, Dwarf *dwarf, const struct elf_file *file)
{
    *source = (struct source){dwarf};
    source->sections = (struct line_sections){
        .lines = section_of(file, ".debug_line", ".zdebug_line"),
        .strings = section_of(file, ".debug_str", ".zdebug_str"),
        .line_strings = section_of(file, ".debug_line_str", ".zdebug_line_str"),
        .code = code_span_of(file->elf),
    };
    if (is_still_compressed(file))
        source_give_up(source, SOURCE_COMPRESSED);
    else if (!dwarf || !source->sections.lines.bytes)
        source_give_up(source, SOURCE_DAMAGED);
}

void source_give_up(struct source *source, enum source_fault fault)
{
    source_free(source);
    source->fault = fault;
}

static int add_ranges(Dwarf_Die *die, void *context)
{
    struct indexer *indexer = context;
    struct range_index *index = indexer->index;
    struct code_range range = {.die = *die};
    Dwarf_Addr base;
    ptrdiff_t at = 0;

    while ((at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0) {
        if (!code_span_holds(indexer->code, range.start, range.end))
            continue;
        if (!array_grow(&index->ranges, index->count, sizeof(range)))
            return DWARF_CB_ABORT;
        index->ranges[index->count++] = range;
        if (range.end - range.start > index->longest)
            index->longest = range.end - range.start;
    }
    indexer->damaged |= at < 0;
    return DWARF_CB_OK;
}

static int by_start(const void *a, const void *b)
{
    const struct code_range *left = a, *right = b;

    return compare_numbers(left->start, right->start);
}

static void sort_index(struct range_index *index)
{
    if (index->count)
        qsort(index->ranges, index->count, sizeof(*index->ranges), by_start);
}

/* The next range that holds the address, going down from `previous`, which starts as NULL. */
static const struct code_range *next_holder(const struct range_index *index, Dwarf_Addr address,
                                            const struct code_range *previous)
{
    size_t low = previous ? previous - index->ranges : 0, high = previous ? low : index->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (index->ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && address - index->ranges[low].start < index->longest) {
        if (address < index->ranges[low].end)
            return &index->ranges[low];
    }
    return NULL;
}

static void index_units(struct source *source)
{
    struct indexer indexer = {&source->units, source->sections.code};
    Dwarf_CU *at = NULL;
    Dwarf_Die unit;
    int end;

    /* Asking for no sub-DIE keeps libdw from opening .dwo files by paths that it trusts. */
    while (!(end = dwarf_get_units(source->dwarf, at, &at, NULL, NULL, &unit, NULL))) {
        if (unit.addr && dwarf_tag(&unit) != DW_TAG_invalid)
            add_ranges(&unit, &indexer);
        else
            indexer.damaged = true;
    }
    if (end < 0 || indexer.damaged)
        source->fault = SOURCE_DAMAGED;
    sort_index(&source->units);
    source->units_indexed = true;
}

static const char *directory_of(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

static bool decode_lines(const struct source *source, Dwarf_Die *unit, struct decoded_unit *decoded)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;

    return dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) == 0 &&
           line_table_load(&decoded->lines, &source->sections, offset, directory_of(unit));
}

/* The functions are indexed because dwarf_getscopes() walks the whole unit for every address. */
static void decode_unit(const struct source *source, Dwarf_Die *unit, struct decoded_unit *decoded)
{
    struct indexer indexer = {&decoded->functions, source->sections.code};

    if (dwarf_hasattr(unit, DW_AT_dwo_name) || dwarf_hasattr(unit, DW_AT_GNU_dwo_name))
        decoded->fault = SOURCE_SPLIT;
    else if (dwarf_getfuncs(unit, add_ranges, &indexer, 0) < 0 || indexer.damaged)
        decoded->fault = SOURCE_DAMAGED;
    sort_index(&decoded->functions);
    if (!decode_lines(source, unit, decoded))
        decoded->fault = SOURCE_DAMAGED;
}

static int by_offset(const void *a, const void *b)
{
    const struct decoded_unit *left = a, *right = b;

    return compare_numbers(left->offset, right->offset);
}

static struct decoded_unit *decoded_unit_of(struct source *source, Dwarf_Die *unit)
{
    struct decoded_unit key = {dwarf_dieoffset(unit), *unit};
    struct decoded_unit **known = tfind(&key, &source->decoded_units, by_offset);

    if (known)
        return *known;

    struct decoded_unit *made = malloc(sizeof(*made));

    if (made)
        *made = key;
    if (!made || !tsearch(made, &source->decoded_units, by_offset)) {
        free(made);
        return NULL;
    }
    decode_unit(source, unit, made);
    return made;
}

/*
 * gold leaves a dropped function at its offset in its section, which may be among the real ones. So
 * a unit's claim to an address counts only if it has a line for it.
 */
static struct decoded_unit *try_unit(struct source *source, Dwarf_Die unit, Dwarf_Addr address,
                                     enum source_fault *fault)
{
    struct decoded_unit *decoded = decoded_unit_of(source, &unit);
    bool has_line = decoded && line_table_find(&decoded->lines, address);

    if (has_line || (decoded && decoded->fault == SOURCE_DAMAGED))
        *fault = decoded->fault;
    return has_line ? decoded : NULL;
}

/* Clang writes no .debug_aranges, so what that does not cover is sought in the units themselves. */
static struct decoded_unit *find_unit(struct source *source, Dwarf_Addr address,
                                      enum source_fault *fault)
{
    struct decoded_unit *found = NULL;
    Dwarf_Die unit;

    if (dwarf_addrdie(source->dwarf, address, &unit) &&
        (found = try_unit(source, unit, address, fault)))
        return found;
    if (!source->units_indexed)
        index_units(source);
    *fault = *fault ?: source->fault;
    for (const struct code_range *range = NULL;
         !found && (range = next_holder(&source->units, address, range));)
        found = try_unit(source, range->die, address, fault);
    return found;
}

/* For the same reason, one that starts where the symbol does is preferred. */
static bool find_function(const struct decoded_unit *unit, Dwarf_Addr address, Dwarf_Addr entry,
                          Dwarf_Die *function)
{
    const struct code_range *nearest = next_holder(&unit->functions, address, NULL);
    const struct code_range *range = nearest;

    while (range && range->start != entry)
        range = next_holder(&unit->functions, address, range);
    if (nearest)
        *function = (range ?: nearest)->die;
    return nearest;
}

static const char *symbol_of(Dwarf_Die *function)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *symbol = NULL;
    Dwarf_Attribute attribute;

    for (size_t i = 0; !symbol && i < sizeof(names) / sizeof(*names); i++)
        symbol = dwarf_formstring(dwarf_attr_integrate(function, names[i], &attribute));
    return symbol;
}

/* Moves to the block or inlined call, within this one, that covers the address. */
static bool descend(Dwarf_Die *scope, Dwarf_Addr address)
{
    for (int end = dwarf_child(scope, scope); !end; end = dwarf_siblingof(scope, scope)) {
        int tag = dwarf_tag(scope);

        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(scope, address) > 0)
            return true;
    }
    return false;
}

static void set_call_site(struct source_frame *caller, const struct line_table *lines,
                          Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
        caller->line = number;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0)
        caller->file = line_table_file(lines, number);
}

unsigned source_frames(struct source *source, Dwarf_Addr address, Dwarf_Addr entry,
                       struct source_frame frames[static DEEPEST_INLINING],
                       enum source_fault *fault)
{
    Dwarf_Die scope;
    unsigned last = 0;

    *fault = source->fault;

    struct decoded_unit *unit = source->dwarf ? find_unit(source, address, fault) : NULL;

    if (!unit)
        return 0;

    const char *directory = directory_of(&unit->die);
    bool has_scope = find_function(unit, address, entry, &scope);

    frames[0] = (struct source_frame){has_scope ? symbol_of(&scope) : NULL, directory};
    for (unsigned depth = 0; has_scope && depth < DEEPEST_SCOPE && descend(&scope, address);
         depth++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        set_call_site(&frames[last], &unit->lines, &scope);
        if (last + 1 == DEEPEST_INLINING)
            return DEEPEST_INLINING;
        frames[++last] = (struct source_frame){symbol_of(&scope), directory};
    }

    const struct line_row *row = line_table_find(&unit->lines, address);

    frames[last].file = line_table_file(&unit->lines, row->file);
    frames[last].line = frames[last].file.name ? row->line : 0;
    if (!frames[last].file.name)
        *fault = SOURCE_DAMAGED;
    return last + 1;
}

static void free_unit(void *node)
{
    struct decoded_unit *decoded = node;

    free(decoded->functions.ranges);
    line_table_free(&decoded->lines);
    free(decoded);
}

void source_free(struct source *source)
{
    tdestroy(source->decoded_units, free_unit);
    free(source->units.ranges);
    dwarf_end(source->dwarf);
    *source = (struct source){0};
}
