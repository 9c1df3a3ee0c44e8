/* Prints the length that the agent gives each instruction, from lines of hexadecimal bytes. */
#include <stdio.h>
#include <string.h>

#include "intercept/x86_64/instruction.h"

int main(void)
{
    for (char line[128]; fgets(line, sizeof(line), stdin);) {
        uint8_t code[32];
        unsigned count = 0;

        memset(code, 0x90, sizeof(code));
        for (int at = 0, used; count < 16 && sscanf(line + at, "%hhx%n", &code[count], &used) == 1;
             at += used)
            count++;
        printf("%u\n", instruction_at(code, code + sizeof(code)).length);
    }
    return 0;
}
