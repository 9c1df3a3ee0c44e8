#include "symbols/source.h"
#include "base/array.h"

#include <dwarf.h>
#include <search.h>
#include <stdlib.h>

enum {
    DEEPEST_SCOPE = 256,
};

struct code_range {
    Dwarf_Addr start;
    Dwarf_Addr end;
    Dwarf_Die die;
};

struct unit_functions {
    Dwarf_Off unit;
    struct range_index index;
};

static int add_ranges(Dwarf_Die *die, void *context)
{
    struct range_index *index = context;
    struct code_range range = {.die = *die};
    Dwarf_Addr base;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
        /* The linker leaves the functions that it dropped at address 0, over the real ones. */
        if (range.start == 0 || range.end <= range.start)
            continue;
        if (!array_grow(&index->ranges, index->count, sizeof(range)))
            return DWARF_CB_ABORT;
        index->ranges[index->count++] = range;
        if (range.end - range.start > index->longest)
            index->longest = range.end - range.start;
    }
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

static bool find_in_index(const struct range_index *index, Dwarf_Addr address, Dwarf_Die *die)
{
    size_t low = 0, high = index->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (index->ranges[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && address - index->ranges[low].start < index->longest) {
        if (address < index->ranges[low].end) {
            *die = index->ranges[low].die;
            return true;
        }
    }
    return false;
}

/* Clang writes no .debug_aranges, so what that does not cover is sought in the units themselves. */
static bool find_unit(struct source *source, Dwarf_Addr address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(source->dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
        return true;
    if (!source->units_indexed) {
        /* Asking for no sub-DIE keeps libdw from opening .dwo files by paths that it trusts. */
        for (Dwarf_CU *at = NULL; !dwarf_get_units(source->dwarf, at, &at, NULL, NULL, unit, NULL);)
            add_ranges(unit, &source->units);
        sort_index(&source->units);
        source->units_indexed = true;
    }
    return find_in_index(&source->units, address, unit);
}

static int by_unit(const void *a, const void *b)
{
    const struct unit_functions *left = a, *right = b;

    return (left->unit > right->unit) - (left->unit < right->unit);
}

/* dwarf_getscopes() would walk the whole unit again for every address. */
static bool find_function(struct source *source, Dwarf_Die *unit, Dwarf_Addr address,
                          Dwarf_Die *function)
{
    struct unit_functions key = {.unit = dwarf_dieoffset(unit)};
    struct unit_functions **known = tfind(&key, &source->functions, by_unit);

    if (known)
        return find_in_index(&(*known)->index, address, function);

    struct unit_functions *made = malloc(sizeof(*made));

    if (made)
        *made = key;
    if (!made || !tsearch(made, &source->functions, by_unit)) {
        free(made);
        return false;
    }
    dwarf_getfuncs(unit, add_ranges, &made->index, 0);
    sort_index(&made->index);
    return find_in_index(&made->index, address, function);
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

static void set_call_site(struct source_frame *caller, Dwarf_Die *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files;
    Dwarf_Word number;

    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
        caller->line = number;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        caller->file = dwarf_filesrc(files, number, NULL, NULL);
}

unsigned source_frames(struct source *source, Dwarf_Addr address,
                       struct source_frame frames[static DEEPEST_INLINING])
{
    Dwarf_Attribute attribute;
    Dwarf_Die unit, scope;
    unsigned last = 0;
    int line_number;

    if (!source->dwarf || !find_unit(source, address, &unit))
        return 0;

    const char *directory = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    bool has_scope = find_function(source, &unit, address, &scope);

    frames[0] = (struct source_frame){has_scope ? symbol_of(&scope) : NULL, directory};
    for (unsigned depth = 0; has_scope && depth < DEEPEST_SCOPE && descend(&scope, address);
         depth++) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        set_call_site(&frames[last], &unit, &scope);
        if (last + 1 == DEEPEST_INLINING)
            return DEEPEST_INLINING;
        frames[++last] = (struct source_frame){symbol_of(&scope), directory};
    }

    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);

    if (dwarf_lineno(line, &line_number) == 0) {
        frames[last].file = dwarf_linesrc(line, NULL, NULL);
        frames[last].line = line_number;
    }
    return last + 1;
}

static void free_functions(void *functions)
{
    free(((struct unit_functions *)functions)->index.ranges);
    free(functions);
}

void source_free(struct source *source)
{
    tdestroy(source->functions, free_functions);
    free(source->units.ranges);
    dwarf_end(source->dwarf);
    *source = (struct source){0};
}
