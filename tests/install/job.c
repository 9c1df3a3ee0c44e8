/* job FILE [die]: reads FILE in small pieces, prints the agent's and libc's paths, and ends. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void read_in_pieces(int fd)
{
    char piece[16];

    while (read(fd, piece, sizeof(piece)) > 0)
        ;
}

int main(int argc, char **argv)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];

    read_in_pieces(open(argv[1], O_RDONLY));
    while (fgets(line, sizeof(line), maps))
        if (strstr(line, "/libais-agent") || strstr(line, "/libc"))
            fputs(strchr(line, '/'), stdout);
    return argc > 2 ? raise(SIGKILL) : 3;
}
