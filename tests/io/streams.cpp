// Copies a file's numbers, doubled, to another file and to standard output.
#include <fstream>
#include <iostream>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    std::ifstream input(argv[1]);
    std::ofstream output(argv[2]);

    for (long number; input >> number;) {
        output << number * 2 << '\n';
        std::cout << number << '\n';
    }
    return output ? 0 : 1;
}
