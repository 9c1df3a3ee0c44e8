#include "cpython/reader.h"
#include CPYTHON_MEMORY

/* Py_Version came with 3.11. Each earlier one is known by something that it brought. */
static unsigned minor_version(struct cpython_memory *memory, cpython_lookup *lookup, void *module)
{
    uintptr_t address = lookup(module, "Py_Version").address;
    uint64_t version = 0;

    if (address) {
        cpython_memory_copy(memory, &version, address, sizeof(version));
        return version >> 24 == 3 ? version >> 16 & 0xff : 0;
    }
    if (lookup(module, "PyIter_Send").address)
        return 10;
    if (lookup(module, "Py_GenericAliasType").address)
        return 9;
    return lookup(module, "PyPickleBuffer_Type").address ? 8 : 0;
}

/* The type of code objects must have its name and their size where the layout says. */
static bool fits_code_type(const struct cpython *python, struct cpython_memory *memory)
{
    const struct cpython_layout *layout = &python->layout;
    uint64_t type[2] = {0};
    char name[sizeof("code")] = "";

    cpython_memory_copy(memory, type, python->code_type + layout->object_header + TYPE_NAME,
                        sizeof(type));
    cpython_memory_copy(memory, name, type[0], sizeof(name));
    return memcmp(name, "code", sizeof(name)) == 0 &&
           (layout->code_instructions == ABSENT || type[1] == layout->code_instructions);
}

static bool read_published_layout(struct cpython *python, struct cpython_memory *memory)
{
    uint64_t words[DEBUG_OFFSET_WORDS];

    return cpython_memory_copy(memory, words, python->runtime, sizeof(words)) == sizeof(words) &&
           cpython_published_layout(&python->layout, words);
}

enum cpython_identity cpython_identify(struct cpython *python, struct cpython_memory *memory,
                                       cpython_lookup *lookup, void *module)
{
    struct cpython_symbol evaluator = lookup(module, CPYTHON_EVALUATOR);

    if (!evaluator.address)
        return CPYTHON_NONE;

    struct cpython_symbol runtime = lookup(module, "_PyRuntime");
    unsigned minor = minor_version(memory, lookup, module);

    *python = (struct cpython){
        .code_type = lookup(module, "PyCode_Type").address,
        .runtime = runtime.address,
        .runtime_bytes = runtime.bytes,
        .evaluator = evaluator.address,
        .evaluator_bytes = evaluator.bytes,
    };

    bool has_layout = minor >= 13 ? read_published_layout(python, memory)
                                  : cpython_fixed_layout(&python->layout, minor);

    return has_layout && runtime.address && fits_code_type(python, memory) ? CPYTHON_READABLE
                                                                           : CPYTHON_UNKNOWN_LAYOUT;
}
