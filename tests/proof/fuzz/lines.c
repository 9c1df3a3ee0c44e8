/* Fuzzes the reader's decoder of line tables. The input is .debug_line, and its strings too. */
#include <string.h>

#include "fuzzer.h"
#include "symbols/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct dwarf_section input = {data, size};
    struct line_sections sections = {input, input, input, {2, UINT64_MAX - 2}};
    struct line_table table = {0};

    if (!size || !line_table_load(&table, &sections, 0, NULL)) {
        require(!table.files.bytes && !table.rows.bytes && !table.sequences.bytes,
                "a damaged table was kept");
        return 0;
    }
    for (size_t i = 0; i <= table.files.length / sizeof(struct line_file); i++) {
        struct line_file file = line_table_file(&table, i);

        require(strlen(file.name ?: "") < size && strlen(file.folder ?: "") < size,
                "a name with no end");
    }

    const struct line_row *rows = (const struct line_row *)table.rows.bytes;
    size_t count = table.rows.length / sizeof(*rows);

    for (size_t i = 0; i < 2 * count; i++) {
        uint64_t address = rows[i / 2].address - i % 2;
        const struct line_row *row = line_table_find(&table, address);

        require(!row || (row >= rows && row < rows + count), "a row from outside the table");
        require(!row || row->address <= address, "a row that starts after its address");
    }
    line_table_free(&table);
    return 0;
}
