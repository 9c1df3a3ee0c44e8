/* Fuzzes the reader's decoder of line tables. The input is the start of a .debug_line section. */
#include "fuzzer.h"
#include "symbols/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct line_table table = {0};

    if (!line_table_load(&table, data, size, (struct code_span){2, UINT64_MAX - 2})) {
        require(!table.rows.bytes && !table.sequences.bytes, "a damaged table was kept");
        return 0;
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
