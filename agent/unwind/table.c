/* Searching .eh_frame_hdr, the sorted index of a module's functions, in few checked reads. */
#include "platform/memory.h"
#include "unwind/module.h"

enum {
    ROWS_AT_ONCE = 256,
    USUAL_ENTRY_BYTES = 512,
    COMMON_ENTRY_BYTES = 256,
};

static struct bytes copy_of(const struct module *module, void *buffer, uintptr_t address,
                            size_t bytes)
{
    size_t copied = module->permanent ? memory_probe_and_read(buffer, address, bytes)
                                      : memory_read_some(buffer, address, bytes);

    return (struct bytes){buffer, copied, address};
}

static bool read_rows(const struct module *module, struct eh_frame_row *rows, uint32_t first,
                      uint32_t count)
{
    size_t bytes = count * sizeof(*rows);

    return copy_of(module, rows, module->table_rows + first * sizeof(*rows), bytes).left == bytes;
}

void module_find_table(struct module *module, uintptr_t header, size_t bytes)
{
    uint8_t buffer[EH_FRAME_HEADER_BYTES];
    struct bytes fields = copy_of(module, buffer, header, sizeof(buffer));
    uint32_t count = eh_frame_header(&fields, bytes);

    if (!count)
        return;
    module->table = header;
    module->table_rows = fields.address;
    module->table_row_count = count;
}

/* `fence` numbers the steps of the search as a binary heap does. */
static bool function_of_row(struct module *module, uint32_t row, uint64_t fence, int32_t *function)
{
    int32_t *known = fence < MODULE_FENCES ? &module->fences[fence] : NULL;
    struct eh_frame_row copy;

    *function = known ? __atomic_load_n(known, __ATOMIC_RELAXED) : 0;
    if (*function)
        return true;
    if (!read_rows(module, &copy, row, 1))
        return false;
    *function = copy.function;
    if (known)
        __atomic_store_n(known, *function, __ATOMIC_RELAXED);
    return true;
}

/* The entry of the last function that starts at or before `pc`, or 0. */
static uintptr_t find_entry(struct module *module, uintptr_t pc, struct eh_frame_row *rows)
{
    int64_t wanted = (int64_t)(pc - module->table);
    uint32_t first = 0, count = module->table_row_count;

    for (uint64_t fence = 1; count > ROWS_AT_ONCE;) {
        uint32_t half = count / 2;
        int32_t function;

        if (!function_of_row(module, first + half, fence, &function))
            return 0;
        fence = fence * 2 + (function <= wanted);
        first += function <= wanted ? half : 0;
        count = function <= wanted ? count - half : half;
    }
    if (!read_rows(module, rows, first, count))
        return 0;
    while (count && rows[count - 1].function > wanted)
        count--;
    return count ? module->table + rows[count - 1].entry : 0;
}

struct rule module_rule(struct module *module, uintptr_t pc, void *buffer)
{
    const size_t room = MODULE_BUFFER_BYTES - COMMON_ENTRY_BYTES;
    uintptr_t entry = module->table ? find_entry(module, pc, buffer) : 0;

    if (!entry)
        return (struct rule){.kind = RULE_NONE};

    struct bytes function = copy_of(module, buffer, entry, USUAL_ENTRY_BYTES);
    uint64_t length = cfi_entry_bytes(function);

    if (length > function.left)
        function = copy_of(module, buffer, entry, length < room ? length : room);

    struct bytes common =
        copy_of(module, (uint8_t *)buffer + room, cfi_common_address(function), COMMON_ENTRY_BYTES);

    return cfi_rule(common, function, pc);
}
