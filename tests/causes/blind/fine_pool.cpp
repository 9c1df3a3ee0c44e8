// Healthy: computes, while a pool that it does not need stays parked.
#include <condition_variable>
#include <iostream>
#include <mutex>
#include <thread>
#include <vector>

int main()
{
    std::mutex mutex;
    std::condition_variable wake;
    bool closing = false;
    std::vector<std::thread> pool;
    pool.reserve(8);
    for (int i = 0; i < 8; i++)
        pool.emplace_back([&] {
            std::unique_lock<std::mutex> lock(mutex);
            wake.wait(lock, [&] { return closing; });
        });
    double sum = 0;
    for (long i = 1; i < 300000000; i++) // CAUSE
        sum = sum * 0.999 + 1.0 / i;     // CAUSE
    std::cout << sum << '\n';
    mutex.lock();
    closing = true;
    mutex.unlock();
    wake.notify_all();
    for (auto &thread : pool)
        thread.join();
}
