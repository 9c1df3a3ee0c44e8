/* Calls the wrappers that are written in assembly, and prints what came of them. */
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "require.h"

int main(void)
{
    int status, fd = open("data", O_WRONLY | O_CREAT, 0600);
    pid_t child = vfork(); // NOLINT(*insecureAPI.vfork)

    if (child == 0)
        _exit(5);
    require(waitpid(child, &status, 0) == child, "vfork");

    ssize_t (*next_write)(int, const void *, size_t) = dlsym(RTLD_NEXT, "write");

    require(next_write && !dlsym(RTLD_DEFAULT, "no_such_symbol") && dlerror(), "dlsym");
    printf("{\"child\": %d, \"written\": %zd}\n", WEXITSTATUS(status), next_write(fd, "abc", 3));
    return 0;
}
