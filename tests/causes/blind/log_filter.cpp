// Compiles the same regular expression for every line.
#include <iostream>
#include <regex>
#include <string>

static bool is_error(const std::string &line)
{
    std::regex pattern("^[0-9]{4}-[0-9]{2}-[0-9]{2} [a-z]+ (ERROR|FATAL)"); // CAUSE
    return std::regex_search(line, pattern);
}

int main() // NOLINT(bugprone-exception-escape)
{
    int errors = 0;
    for (int i = 0; i < 10000; i++)
        errors += is_error("x" + std::to_string(i));
    std::cout << errors << '\n';
}
