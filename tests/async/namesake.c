/* A library that has a function of liburing's name, and that wraps one of libc's. */
#include <dlfcn.h>
#include <unistd.h>

int io_uring_setup(void);
int namesake_answer(void);

int io_uring_setup(void)
{
    return 42;
}

int namesake_answer(void)
{
    return io_uring_setup();
}

/* Would call itself for ever if RTLD_NEXT were taken from the agent's place. */
pid_t getppid(void)
{
    return -((pid_t(*)(void))dlsym(RTLD_NEXT, "getppid"))();
}
