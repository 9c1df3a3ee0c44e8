#include "intercept/x86_64/instruction.h"

#include <string.h>

/*
 * What follows each opcode, sixteen opcodes to a line:
 *   .  nothing             m  ModRM                    b  one byte       B  ModRM and a byte
 *   w  two bytes           z  four, or two after 0x66  Z  ModRM and z    v  z, or eight with REX.W
 *   e  three bytes         o  an eight-byte address    j  a short jump   J  a long jump
 *   t  ModRM, and b or z if it is a test               c  a call         r  nothing, and it leaves
 *   p  it is a prefix      x  an escape                !  invalid
 */
static const char one_byte[] = "mmmmbz!!mmmmbz!x"
                               "mmmmbz!!mmmmbz!!"
                               "mmmmbzp!mmmmbzp!"
                               "mmmmbzp!mmmmbzp!"
                               "pppppppppppppppp"
                               "................"
                               "!!xmppppzZbB...."
                               "jjjjjjjjjjjjjjjj"
                               "BZ!Bmmmmmmmmmmmm"
                               "..........!....."
                               "oooo....bz......"
                               "bbbbbbbbvvvvvvvv"
                               "BBwrxxBZe.wrrb!r"
                               "mmmm!!!.mmmmmmmm"
                               "jjjjbbbbcJ!j...."
                               "prppr.tt......mm";

static const char two_byte[] = "mmmm!.....!r!m.!"
                               "mmmmmmmmmmmmmmmm"
                               "mmmm!!!!mmmmmmmm"
                               "......!.x!x!!!!!"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "BBBBmmm.mm!!mmmm"
                               "JJJJJJJJJJJJJJJJ"
                               "mmmmmmmmmmmmmmmm"
                               "...mBm!!...mBmmm"
                               "mmmmmmmmmmBmmmmm"
                               "mmBmBBBm........"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm";

enum {
    LONGEST = 15,
};

struct decoding {
    uint8_t bytes[2 * LONGEST]; /* a copy, so that decoding may run past the end */
    unsigned at;
    bool narrow; /* 0x66 */
    bool wide;   /* REX.W */
    unsigned map;
    uint8_t opcode;
};

static char form_in_map(struct decoding *decoding, unsigned map)
{
    decoding->map = map;
    decoding->opcode = decoding->bytes[decoding->at++];
    if (map == 1)
        return two_byte[decoding->opcode];
    return map == 3 ? 'B' : 'm';
}

static char read_opcode(struct decoding *decoding)
{
    const uint8_t *bytes = decoding->bytes;

    for (; one_byte[bytes[decoding->at]] == 'p' && decoding->at < LONGEST; decoding->at++) {
        decoding->narrow |= bytes[decoding->at] == 0x66;
        decoding->wide = (bytes[decoding->at] & 0xf8) == 0x48;
    }

    uint8_t first = decoding->opcode = bytes[decoding->at++], second = bytes[decoding->at];

    if (one_byte[first] != 'x')
        return one_byte[first];
    if (first == 0x0f && two_byte[second] != 'x')
        return form_in_map(decoding, 1);
    /* The three-byte opcodes, then VEX in two forms, then EVEX. */
    decoding->at += first == 0x0f || first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
    if (first == 0x0f)
        return form_in_map(decoding, second == 0x38 ? 2 : 3);
    return form_in_map(decoding, first == 0xc5 ? 1 : second & 7);
}

/* Returns whether the operand is relative to the instruction pointer. */
static bool skip_operand(struct decoding *decoding)
{
    uint8_t modrm = decoding->bytes[decoding->at++];
    unsigned mode = modrm >> 6, base = modrm & 7;
    bool relative = mode == 0 && base == 5;

    if (mode == 3)
        return false;
    if (base == 4)
        base = decoding->bytes[decoding->at++] & 7;
    decoding->at += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return relative;
}

static unsigned immediate_bytes(const struct decoding *decoding, char form, unsigned extension)
{
    unsigned word = decoding->narrow && !decoding->wide ? 2 : 4;

    if (form == 't')
        return extension > 1 ? 0 : decoding->opcode == 0xf6 ? 1 : word;
    if (form == 'o' || (form == 'v' && decoding->wide))
        return 8;
    if (strchr("zZv", form))
        return word;
    return strchr("bBj", form) ? 1 : form == 'w' ? 2 : form == 'e' ? 3 : strchr("Jc", form) ? 4 : 0;
}

static enum flow flow_of(const struct decoding *decoding, char form, unsigned extension)
{
    if (form == 'j' || form == 'J')
        return FLOW_BRANCH;
    if (decoding->map == 1 && decoding->opcode == 0x05)
        return FLOW_SYSCALL;
    if (decoding->map == 0 && decoding->opcode == 0xff && extension >= 2 && extension <= 5)
        return extension < 4 ? FLOW_OTHER : FLOW_COMPUTED;
    /* xbegin is a branch that looks like a move. */
    if (decoding->map == 0 && (decoding->opcode == 0xcd || (decoding->opcode == 0xc7 && extension)))
        return FLOW_OTHER;
    return strchr("crw", form) ? FLOW_OTHER : FLOW_ONWARD;
}

struct instruction instruction_at(const uint8_t *code, const uint8_t *end)
{
    struct decoding decoding = {0};

    memcpy(decoding.bytes, code, end - code < LONGEST ? end - code : LONGEST);

    char form = read_opcode(&decoding);
    unsigned extension = decoding.bytes[decoding.at] >> 3 & 7;
    bool relative = strchr("mBZt", form) && skip_operand(&decoding);
    unsigned length = decoding.at + immediate_bytes(&decoding, form, extension);
    struct instruction instruction = {length, flow_of(&decoding, form, extension), NULL};
    int32_t distance = (int32_t)(decoding.bytes[decoding.at] ^ 0x80) - 0x80;

    if (strchr("!px", form) || length > LONGEST || length > end - code)
        return (struct instruction){0};
    if (relative && instruction.flow == FLOW_ONWARD)
        instruction.flow = FLOW_PINNED;
    if (form == 'J')
        memcpy(&distance, &decoding.bytes[decoding.at], sizeof(distance));
    if (instruction.flow == FLOW_BRANCH)
        instruction.target = code + length + distance;
    return instruction;
}
