/* Writes and reads a file in each way that libc offers. It is built plain, fortified and large. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

#include "workload.h"

static char buffer[20000];
/* Not known when compiling, so that a fortified build calls the checking functions. */
static volatile size_t size = 1000;
static volatile int read_only = O_RDONLY;

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);

    must(fd >= 0);
    return fd;
}

static void plain(void)
{
    int fd = creat("plain", 0600);

    must(write(fd, buffer, size) == 1000 && pwrite(fd, buffer, size, 1000) == 1000);
    must(fsync(fd) == 0 && fdatasync(fd) == 0 && close(fd) == 0);
    fd = open("plain", read_only);
    must(read(fd, buffer, size) == 1000 && pread(fd, buffer, size, 1500) == 500);
    close(fd);
    fd = openat(AT_FDCWD, "plain", read_only);
    must(lseek(fd, 1993, SEEK_SET) == 1993 && read(fd, buffer, size) == 7);
    close(fd);
}

static void vectored(void)
{
    struct iovec parts[] = {{buffer, 100}, {buffer + 100, 11}};
    int fd = create("vectored");

    must(writev(fd, parts, 2) == 111 && pwritev(fd, parts, 2, 111) == 111);
    must(pwritev2(fd, parts, 2, 222, 0) == 111 && pwritev2(fd, parts, 1, -1, 0) == 100);
    must(readv(fd, parts, 2) == 111 && preadv(fd, parts, 2, 0) == 111);
    must(preadv2(fd, parts, 2, 300, 0) == 33 && preadv2(fd, parts, 2, -1, 0) == 11);
    close(fd);
}

static void through_syscall(void)
{
    long fd = syscall(SYS_openat, AT_FDCWD, "syscall", O_RDWR | O_CREAT, 0600);

    must(syscall(SYS_write, fd, buffer, 77) == 77 && syscall(SYS_pread64, fd, buffer, 50, 0) == 50);
    must(syscall(SYS_close, fd) == 0);
}

static void streams(void)
{
    FILE *stream = fopen("stream", "w+");
    char *line = NULL;
    size_t capacity = 0;

    for (int i = 0; i < 3000; i++)
        must(fprintf(stream, "line %d\n", i) > 0 && putc_unlocked('x', stream) != EOF);
    must(fwrite(buffer, 1, sizeof(buffer), stream) == sizeof(buffer));
    rewind(stream);
    must(fgets(buffer, (int)size, stream) && getline(&line, &capacity, stream) > 0);
    must(fread(buffer, 1, size * 15, stream) == 15000);
    while (fgetc(stream) != EOF)
        ;
    free(line);
    fclose(stream);

    stream = fopen("wide", "w+");
    must(fwprintf(stream, L"%5000d", 1) == 5000);
    rewind(stream);
    must(fgetwc(stream) == L' ');
    fclose(stream);

    int fd = create("dprintf");

    must(dprintf(fd, "%9000d", 1) == 9000);
    close(fd);

    /* Left for exit to flush. */
    must(fputs("unflushed", fopen("unflushed", "a")) >= 0);
}

static void copies(void)
{
    int source = open("plain", read_only), target = create("copied"), ends[2];
    off64_t offset = 100;

    must(copy_file_range(source, NULL, target, NULL, 300, 0) == 300);
    must(sendfile(target, source, NULL, 200) == 200);
    must(pipe(ends) == 0 && splice(source, &offset, ends[1], NULL, 60, 0) == 60);
    must(splice(ends[0], NULL, target, NULL, 60, 0) == 60);
}

static void messages(void)
{
    struct iovec part = {buffer, 10};
    struct mmsghdr two[] = {{{.msg_iov = &part, .msg_iovlen = 1}},
                            {{.msg_iov = &part, .msg_iovlen = 1}}};
    int ends[2], more[2];

    must(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    must(sendmmsg(ends[0], two, 2, 0) == 2 && recvmmsg(ends[1], two, 2, 0, NULL) == 2);
    must(send(ends[0], buffer, 3, 0) == 3 && recv(ends[1], buffer, size, 0) == 3);
    must(sendto(ends[0], buffer, 4, 0, NULL, 0) == 4);
    must(recvfrom(ends[1], buffer, size, 0, NULL, NULL) == 4);

    must(pipe(ends) == 0 && pipe(more) == 0);
    must(vmsplice(ends[1], &part, 1, 0) == 10 && tee(ends[0], more[1], 7, 0) == 7);
    must(vmsplice(more[0], &part, 1, 0) == 7);
}

static void metadata(void)
{
    struct stat status;
    struct statx more;
    int fd = create("examined");

    must(stat("examined", &status) == 0 && lstat("examined", &status) == 0);
    must(fstat(fd, &status) == 0 && fstatat(AT_FDCWD, "examined", &status, 0) == 0);
    must(fstatat(fd, "", &status, AT_EMPTY_PATH) == 0 && access("examined", R_OK) == 0);
    must(statx(AT_FDCWD, "examined", 0, STATX_SIZE, &more) == 0);
    must(rename("examined", "renamed") == 0 && unlink("renamed") == 0);
    must(mkdir("listed", 0700) == 0);

    DIR *directory = opendir("listed");

    while (readdir(directory))
        ;

    struct dirent **entries;

    must(scandir("listed", &entries, NULL, NULL) == 2);
    must(closedir(directory) == 0 && rmdir("listed") == 0);
}

int main(void)
{
    plain();
    vectored();
    through_syscall();
    streams();
    copies();
    messages();
    metadata();
    return 0;
}
