// A small HIP program that prints what ais-stats should report for it.
#include <cstdio>
#include <cstdlib>
#include <hip/hip_runtime.h>

namespace
{

constexpr int elements = 1 << 22, threads = 256, rounds = 100;
constexpr size_t bytes = elements * sizeof(float);

void check(hipError_t error)
{
    if (error != hipSuccess) {
        std::fprintf(stderr, "saxpy: %s\n", hipGetErrorString(error));
        std::exit(1);
    }
}

} // namespace

__global__ void saxpy(float *y, const float *x, float a)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;

    y[i] += a * x[i];
}

__global__ void logistic(float *y)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = y[i];

    for (int step = 0; step < 5000; step++)
        value = 3.7f * value * (1 - value);
    y[i] = value;
}

int main()
{
    float *host, *x, *y, milliseconds;
    hipEvent_t start, end;

    check(hipHostMalloc(&host, bytes));
    check(hipMalloc(&x, bytes));
    check(hipMalloc(&y, bytes));
    for (int i = 0; i < elements; i++)
        host[i] = 0.5f;
    check(hipMemcpy(x, host, bytes, hipMemcpyHostToDevice));
    check(hipMemcpy(y, host, bytes, hipMemcpyHostToDevice));

    check(hipEventCreate(&start));
    check(hipEventCreate(&end));
    check(hipEventRecord(start));
    for (int round = 0; round < rounds; round++) {
        saxpy<<<elements / threads, threads>>>(y, x, 0.001f);
        saxpy<<<elements / threads, threads>>>(y, x, -0.001f);
        logistic<<<elements / threads, threads>>>(y);
    }
    check(hipEventRecord(end));
    check(hipMemcpy(host, y, bytes, hipMemcpyDeviceToHost));
    check(hipEventElapsedTime(&milliseconds, start, end));

    std::printf("Expect %d dispatches of saxpy and %d of logistic, within %.1f ms in all;\n"
                "%zu MiB copied to the GPU and %zu MiB back; and most samples in logistic's loop.\n\n",
                2 * rounds, rounds, milliseconds, 2 * bytes >> 20, bytes >> 20);
    return 0;
}
