/* Flushes a stream after each line. */
#include <fstream>

#include "company.h"

STEP void write_rows(std::ofstream &table)
{
    for (int i = 0; i < 1000; i++)
        table << "row" << std::endl; /* CAUSE */
}

int main()
{
    std::ofstream table("table.csv");

    start_idle_threads();
    COMPUTE(40);
    FOR_CPU_MS (500)
        write_rows(table);
}
