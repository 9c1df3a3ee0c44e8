// Flushes a table after every row.
#include <fstream>

int main()
{
    std::ofstream table("trajectory.csv");
    for (int step = 0; step < 500000; step++)
        table << "0,1,2" << std::endl; // CAUSE
}
