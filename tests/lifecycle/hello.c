/* Built in many ways, for most of which there can be no agent. Appends 500 bytes to ./hello. */
#include <stdio.h>

int main(void)
{
    FILE *file = fopen("hello", "a");

    if (!file)
        return 1;
    puts("hello");
    fprintf(file, "%500d", 0);
    return fclose(file) != 0;
}
