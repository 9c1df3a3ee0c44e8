// A producer is held back by a bounded queue, whose consumer keeps to a rate limit.
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

static std::mutex mutex;
static std::condition_variable not_full, not_empty;
static std::deque<int> queue; // NOLINT(cert-err58-cpp)

static void push(int item)
{
    std::unique_lock<std::mutex> lock(mutex);
    not_full.wait(lock, [] { return queue.size() < 4; });
    queue.push_back(item);
    not_empty.notify_one();
}

static int pop()
{
    std::unique_lock<std::mutex> lock(mutex);
    not_empty.wait(lock, [] { return !queue.empty(); });
    int item = queue.front();
    queue.pop_front();
    not_full.notify_one();
    return item;
}

static void upload()
{
    while (pop() >= 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(10)); // CAUSE
}

int main()
{
    std::thread uploader(upload);
    volatile double encoded = 0;
    for (int item = 0; item < 80; item++) {
        for (int i = 0; i < 800000; i++)
            encoded = encoded * 0.5 + i;
        push(item);
    }
    push(-1);
    uploader.join();
}
