// Four futures, of which one has nearly all the work.
#include <chrono>
#include <future>
#include <iostream>
#include <thread>
#include <vector>

static double integrate(long steps)
{
    double sum = 0;
    for (long i = 1; i < steps; i++) // CAUSE
        sum = sum * 0.999 + 1.0 / i; // CAUSE
    return sum;
}

static double look_up()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return 1;
}

int main()
{
    std::vector<std::future<double>> parts;
    parts.push_back(std::async(std::launch::async, look_up));
    parts.push_back(std::async(std::launch::async, integrate, 400000000));
    parts.push_back(std::async(std::launch::async, look_up));
    parts.push_back(std::async(std::launch::async, look_up));
    double total = 0;
    for (auto &part : parts)
        total += part.get();
    std::cout << total << '\n';
}
