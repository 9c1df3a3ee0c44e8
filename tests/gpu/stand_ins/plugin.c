/* A library that has nothing to do with HSA, but uses the names that the runtime fixes for tools.
 */
double OnLoad(int times, double value);
long OnUnload(long value);
double use_plugin(void);
int load_cuda(void);

double OnLoad(int times, double value)
{
    return times * value;
}

long OnUnload(long value)
{
    return value + 1;
}

double use_plugin(void)
{
    return OnLoad(3, 2.5) + (double)OnUnload(1L << 40);
}

/* As in libraries that load CUDA on demand, variables have the names of its functions. */
int (*cuInit)(unsigned flags), (*cuFileRead)(unsigned flags);

static int find_no_device(unsigned flags)
{
    return 100 + (int)flags;
}

int load_cuda(void)
{
    cuInit = cuFileRead = find_no_device;
    return cuInit(0) + cuFileRead(1);
}
