/* The headers of .eh_frame entries. */
#include "unwind/cfi_program.h"

enum {
    LENGTH_BYTES = 4,
    LONGEST_AUGMENTATION = 8,
};

struct common {
    bool has_data; /* each entry has augmentation data, after its length */
    bool signal;
};

uint64_t cfi_entry_bytes(struct bytes entry)
{
    uint64_t length = bytes_unsigned(&entry, LENGTH_BYTES);

    /* All ones announces a 64-bit length, which no linker writes. */
    return length == 0 || length == UINT32_MAX ? 0 : LENGTH_BYTES + length;
}

uint64_t cfi_common_address(struct bytes function)
{
    bytes_take(&function, LENGTH_BYTES);

    uint64_t field = function.address;

    return field - bytes_unsigned(&function, 4);
}

static bool read_augmentation(struct bytes letters, struct bytes data, struct common *common,
                              struct cfi_program *program)
{
    while (letters.left) {
        switch (bytes_unsigned(&letters, 1)) {
        case 'R':
            program->pointer_encoding = bytes_unsigned(&data, 1);
            break;
        case 'P':
            bytes_pointer(&data, bytes_unsigned(&data, 1) & POINTER_FORMAT);
            break;
        case 'L':
            bytes_take(&data, 1);
            break;
        case 'S':
            common->signal = true;
            break;
        case 'B': /* AArch64's second signing key */
        case 'G': /* and its tagged stacks */
            break;
        default:
            return false;
        }
    }
    return !data.failed;
}

static bool read_common(struct bytes entry, struct common *common, struct cfi_program *program)
{
    entry = bytes_take(&entry, cfi_entry_bytes(entry));
    bytes_take(&entry, LENGTH_BYTES);

    uint64_t id = bytes_unsigned(&entry, 4);
    uint64_t version = bytes_unsigned(&entry, 1);
    struct bytes letters = entry;

    for (letters.left = 0; bytes_unsigned(&entry, 1);)
        letters.left++;
    if (id != 0 || (version != 1 && version != 3) || letters.left > LONGEST_AUGMENTATION)
        return false;

    program->code_factor = bytes_uleb(&entry);
    program->data_factor = bytes_sleb(&entry);
    program->return_register = version == 1 ? bytes_unsigned(&entry, 1) : bytes_uleb(&entry);
    common->has_data = letters.left > 0;
    if (common->has_data &&
        (bytes_unsigned(&letters, 1) != 'z' ||
         !read_augmentation(letters, bytes_take(&entry, bytes_uleb(&entry)), common, program)))
        return false;
    program->initial = entry;
    return !entry.failed;
}

struct rule cfi_rule(struct bytes common_entry, struct bytes function, uint64_t pc)
{
    struct cfi_program program = {.pointer_encoding = POINTER_ABSOLUTE};
    struct common common = {0};
    uint64_t length = cfi_entry_bytes(function);

    if (!read_common(common_entry, &common, &program))
        return (struct rule){.kind = RULE_NONE};

    program.cut_short = length > function.left;
    if (!program.cut_short)
        function.left = length;
    bytes_take(&function, LENGTH_BYTES + 4);
    program.start = bytes_pointer(&function, program.pointer_encoding);

    uint64_t code_bytes = bytes_pointer(&function, program.pointer_encoding & POINTER_FORMAT);

    if (common.has_data)
        bytes_take(&function, bytes_uleb(&function));
    if (function.failed || pc < program.start || pc - program.start >= code_bytes)
        return (struct rule){.kind = RULE_NONE};

    program.instructions = function;
    return common.signal ? (struct rule){.kind = RULE_SIGNAL} : cfi_run(&program, pc);
}
