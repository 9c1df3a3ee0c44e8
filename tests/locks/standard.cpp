// The standard library's ways of waiting, each for a thread that lets it go on a little later.
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "clocked.h"

namespace
{
std::mutex gate;
std::shared_mutex table;
std::condition_variable changed;
std::atomic<bool> in_the_way;

void linger()
{
    in_the_way = true;
    wait_until_asleep(getpid());
    usleep(100 * 1000);
}

template <typename Function> std::thread against(Function function)
{
    in_the_way = false;

    std::thread thread(function);

    while (!in_the_way)
        std::this_thread::yield();
    return thread;
}
} // namespace

int main()
{
    std::promise<int> answer;
    std::future<int> future = answer.get_future();
    std::unique_lock lock(gate, std::defer_lock);
    std::thread other = against([] { std::lock_guard{gate}, linger(); });

    CLOCKED(lock.lock());
    other.join();
    other = against([] { std::lock_guard{table}, linger(); });
    CLOCKED(table.lock_shared());
    other.join();
    other = against([] { linger(), changed.notify_one(); });
    CLOCKED(changed.wait(lock));
    other.join();
    other = against([&] { linger(), answer.set_value(1); });
    CLOCKED(future.wait());
    other.join();
    other = against(linger);
    CLOCKED(other.join());
}
