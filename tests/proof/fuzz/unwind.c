/*
 * Fuzzes the agent's search and parser of unwind tables. The input is all the memory that can be
 * read: an .eh_frame_hdr, and the .eh_frame after it.
 */
#include <sanitizer/asan_interface.h>
#include <string.h>

#include "fuzzer.h"
#include "platform/memory.h"
#include "unwind/module.h"

enum {
    TABLE_ADDRESS = 0x400000,
    ROWS_TRIED = 24,
};

static const uint8_t *memory;
static size_t memory_bytes;
static uint64_t buffer[MODULE_BUFFER_BYTES / sizeof(uint64_t)];

/* Only what has been copied into the work buffer may be looked at. */
size_t memory_read_some(void *to, uintptr_t address, size_t bytes)
{
    size_t offset = address - TABLE_ADDRESS;

    if (offset >= memory_bytes)
        return 0;
    if (bytes > memory_bytes - offset)
        bytes = memory_bytes - offset;
    if ((uintptr_t)to - (uintptr_t)buffer + bytes <= sizeof(buffer))
        ASAN_UNPOISON_MEMORY_REGION(to, bytes);
    memcpy(to, memory + offset, bytes);
    return bytes;
}

size_t memory_probe_and_read(void *to, uintptr_t address, size_t bytes)
{
    return memory_read_some(to, address, bytes);
}

bool memory_read(void *to, uintptr_t address, size_t bytes)
{
    return memory_read_some(to, address, bytes) == bytes;
}

static void look_up(struct module *module, uintptr_t pc)
{
    ASAN_POISON_MEMORY_REGION(buffer, sizeof(buffer));

    struct rule rule = module_rule(module, pc, buffer);

    require(rule.kind <= RULE_OUTERMOST, "a rule of no known kind");
    for (unsigned column = 0; column < COLUMNS; column++)
        require(rule.place[column] <= PLACE_UNKNOWN, "a register in no known place");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const unsigned offsets[] = {0, 4, 27, 300, 70000};
    struct module module = {0};
    int32_t row[2];

    memory = data;
    memory_bytes = size;
    module_find_table(&module, TABLE_ADDRESS, size);
    for (size_t i = 0; i < module.table_row_count; i += 1 + module.table_row_count / ROWS_TRIED) {
        if (!memory_read(row, module.table_rows + i * sizeof(row), sizeof(row)))
            break;
        for (size_t j = 0; j < sizeof(offsets) / sizeof(*offsets); j++)
            look_up(&module, (uintptr_t)TABLE_ADDRESS + row[0] + offsets[j]);
    }
    return 0;
}
