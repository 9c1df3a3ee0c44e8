/* Waits for the stand-in device in one call and one way, and prints how long that took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "timed.h"

int cuCtxSynchronize(int way);
int hipStreamSynchronize(int way);
int cuLaunchKernel(void);
void *cuGetProcAddress(void);
int cudaDeviceSynchronize(int way);

static volatile int last_error;

/* CUDA's runtime is linked statically, and reaches the driver by pointers. */
__attribute__((noinline)) int cudaDeviceSynchronize(int way)
{
    return last_error = ((int (*)(int))cuGetProcAddress())(way);
}

int main(int count, char **words)
{
    int way = (int)strtol(words[count - 1], NULL, 10);
    long long waited = 0;

    cuLaunchKernel();
    if (strcmp(words[1], "cudaDeviceSynchronize") == 0)
        TIMED(waited, cudaDeviceSynchronize(way)); /* cudaDeviceSynchronize */
    else if (strcmp(words[1], "cuCtxSynchronize") == 0)
        TIMED(waited, cuCtxSynchronize(way)); /* cuCtxSynchronize */
    else
        TIMED(waited, hipStreamSynchronize(way)); /* hipStreamSynchronize */
    printf("%lld\n", waited);
}
