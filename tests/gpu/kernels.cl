/* The tests look for the lines that end in a name. */
static inline float square(float x)
{
    return x * x; /* SQUARE */
}

__kernel void saxpy(__global float *y, __global const float *x, float a)
{
    unsigned i = __builtin_amdgcn_workitem_id_x();

    y[i] += a * square(x[i]); /* SAXPY */
}

/* As C++ would name `void blas::fill<int>(int *, int)`. */
__kernel void _ZN4blas4fillIiEEvPT_S1_(__global int *y, int value)
{
    y[__builtin_amdgcn_workitem_id_x()] = value; /* FILL */
}
