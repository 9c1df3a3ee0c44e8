/* Waits for three futures, of which the second computes longest. */
#include <future>

#include "company.h"

STEP int read_header()
{
    usleep(100000);
    return 1;
}

STEP int build_index()
{
    COMPUTE(500); /* CAUSE */
    return 2;
}

int main()
{
    start_idle_threads();

    auto header = std::async(std::launch::async, read_header);
    auto index = std::async(std::launch::async, build_index);
    auto footer = std::async(std::launch::async, read_header);
    int sum = header.get();

    sum += index.get(); /* WAITS */
    return sum + footer.get() != 4;
}
