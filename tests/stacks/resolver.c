/*
 * resolver file|memory|network PATH: for each hexadecimal address on stdin, prints one line with
 * the function, source and line of each frame, outermost first and separated by tabs.
 * resolver calls PATH: prints instead what a call that returns there imports, if anything.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/naming.h"

int main(int argc, char **argv)
{
    static char image[1 << 20];
    struct access access = access_for(geteuid(), getegid(), 0, "");
    uint64_t address;
    int error;

    if (argc != 3)
        return 2;

    struct symbolizer *symbolizer = symbolizer_new(strcmp(argv[1], "network") == 0);
    struct wanted_binary wanted = {.path = argv[2]};
    FILE *file = strcmp(argv[1], "memory") == 0 ? fopen(argv[2], "r") : NULL;

    if (file) {
        wanted = (struct wanted_binary){"[in memory]", .image = image};
        wanted.image_bytes = fread(image, 1, sizeof(image), file);
        fclose(file);
    }

    struct binary *binary = binaries_find(&symbolizer->binaries, &access, &wanted, &error);

    if (!binary)
        fprintf(stderr, "%s\n", strerror(error));
    while (binary && scanf("%" SCNx64, &address) == 1) {
        if (strcmp(argv[1], "calls") == 0) {
            puts(imports_callee(&binary->imports, address) ?: "");
            continue;
        }

        const struct resolved *resolved = binary_resolve(binary, address);

        for (unsigned i = 0; resolved && i < resolved->count; i++) {
            const struct resolved_frame *frame = &resolved->frames[i];

            printf("%s\t%s\t%u\t", frame->name, frame->source, frame->line);
        }
        putchar('\n');
    }
    symbolizer_free(symbolizer);
    return !binary;
}
