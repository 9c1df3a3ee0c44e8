#include "spin.h"

void run(long ms);

static KEPT void HOT(long ms)
{
    spin(ms);
}

void run(long ms)
{
    HOT(ms);
    keep_frame();
}
