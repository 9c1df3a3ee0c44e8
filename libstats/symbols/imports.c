#include "symbols/imports.h"

#include <string.h>

/* Instructions of x86-64, as little-endian numbers, and of aarch64, without their operands. */
enum {
    X86_CALL = 0xe8,
    X86_CALL_BY_SLOT = 0x15ff,
    X86_JUMP_BY_SLOT = 0x25ff,
    X86_BND = 0xf2,
};

static const uint32_t x86_endbr64 = 0xfa1e0ff3, arm_bl = 0x94000000, arm_bti = 0xd503245f,
                      arm_adrp_x16 = 0x90000010, arm_ldr_x17 = 0xf9400211;

void imports_load(struct imports *imports, const struct elf_file *file)
{
    GElf_Ehdr header;

    if (!file->elf || !gelf_getehdr(file->elf, &header) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return;

    struct elf_bytes symbols = elf_file_bytes(file, ".dynsym");

    if (symbols.size)
        *imports = (struct imports){
            header.e_machine,
            {elf_file_bytes(file, ".text"), elf_file_bytes(file, ".plt"),
             elf_file_bytes(file, ".plt.sec"), elf_file_bytes(file, ".plt.got")},
            {elf_file_bytes(file, ".rela.plt"), elf_file_bytes(file, ".rela.dyn")},
            symbols,
            elf_file_bytes(file, ".dynstr"),
        };
}

/* 0 outside the code. */
static uint32_t word_at(const struct imports *imports, uint64_t address)
{
    uint32_t word = 0;

    for (const struct elf_bytes *code = imports->code; code < imports->code + MOST_CODE_SECTIONS;
         code++)
        elf_bytes_copy(code, address - code->address, &word, sizeof(word));
    return word;
}

/* An operand that ends its instruction counts from there. */
static uint64_t x86_target(const struct imports *imports, uint64_t end)
{
    return end + (uint64_t)(int64_t)(int32_t)word_at(imports, end - 4);
}

static uint64_t x86_slot(const struct imports *imports, uint64_t return_address)
{
    uint64_t target = x86_target(imports, return_address);

    if ((uint16_t)word_at(imports, return_address - 6) == X86_CALL_BY_SLOT)
        return target;
    if ((uint8_t)word_at(imports, return_address - 5) != X86_CALL)
        return 0;
    target += word_at(imports, target) == x86_endbr64 ? 4 : 0;
    target += (uint8_t)word_at(imports, target) == X86_BND;
    return (uint16_t)word_at(imports, target) == X86_JUMP_BY_SLOT ? x86_target(imports, target + 6)
                                                                  : 0;
}

static uint64_t sign_extended(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);

    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static uint64_t arm_slot(const struct imports *imports, uint64_t return_address)
{
    uint32_t call = word_at(imports, return_address - 4);
    uint64_t stub = return_address - 4 + 4 * sign_extended(call, 26);

    stub += word_at(imports, stub) == arm_bti ? 4 : 0;

    uint32_t page = word_at(imports, stub), load = word_at(imports, stub + 4);

    if ((call & 0xfc000000) != arm_bl || (page & 0x9f00001f) != arm_adrp_x16 ||
        (load & 0xffc003ff) != arm_ldr_x17)
        return 0;
    return (stub & ~UINT64_C(0xfff)) +
           (sign_extended((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21) << 12) +
           UINT64_C(8) * (load >> 10 & 0xfff);
}

static const char *symbol_name(const struct imports *imports, uint64_t index)
{
    Elf64_Sym symbol;

    if (!elf_bytes_copy(&imports->symbols, index * sizeof(symbol), &symbol, sizeof(symbol)) ||
        ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT || !symbol.st_name)
        return NULL;
    return elf_bytes_string(&imports->names, symbol.st_name);
}

const char *imports_callee(const struct imports *imports, uint64_t return_address)
{
    uint64_t slot = imports->machine == EM_X86_64    ? x86_slot(imports, return_address)
                    : imports->machine == EM_AARCH64 ? arm_slot(imports, return_address)
                                                     : 0;
    Elf64_Rela entry;

    for (unsigned table = 0; slot && table < RELOCATION_TABLES; table++) {
        for (uint64_t at = 0;
             elf_bytes_copy(&imports->relocations[table], at, &entry, sizeof(entry));
             at += sizeof(entry)) {
            if (entry.r_offset == slot)
                return symbol_name(imports, ELF64_R_SYM(entry.r_info));
        }
    }
    return NULL;
}
