// A home-made line reader that asks the kernel for each byte.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int next_line(int fd, char *line)
{
    int length = 0;
    while (read(fd, line + length, 1) == 1) // CAUSE
        if (line[length++] == '\n')
            break;
    return length;
}

int main(void)
{
    FILE *out = fopen("reads.fastq", "w");
    for (int i = 0; i < 60000; i++)
        fprintf(out, "@read%d ACGTACGTTTGACCAGTAGGACCA\n", i);
    fclose(out);
    char line[128];
    int fd = open("reads.fastq", O_RDONLY), lines = 0;
    while (next_line(fd, line))
        lines++;
    printf("%d\n", lines);
}
