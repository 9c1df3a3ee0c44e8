/* A library that has nothing to do with HSA, but uses the names that the runtime fixes for tools.
 */
double OnLoad(int times, double value);
long OnUnload(long value);
double use_plugin(void);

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
