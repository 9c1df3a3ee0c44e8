/* Stands in for CUDA's runtime, which spins until the device has done its work. */
#include "company.h"

int cudaDeviceSynchronize(void);

int cudaDeviceSynchronize(void)
{
    COMPUTE(100);
    return 0;
}
