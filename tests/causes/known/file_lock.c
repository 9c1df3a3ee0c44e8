/* Waits for a file's lock, which a process outside the job holds. */
#include <fcntl.h>
#include <sys/file.h>

#include "company.h"

STEP void enter(int fd)
{
    close(creat("waiting", 0600));
    flock(fd, LOCK_EX); /* CAUSE */
}

int main(void)
{
    start_idle_threads();
    enter(open("shared.lock", O_RDONLY));
    COMPUTE(50);
}
