/* Hands batches to a pool that outlives them. The tasks sleep. */
#include <condition_variable>
#include <mutex>
#include <thread>

#include "company.h"

struct Pool {
    std::mutex lock;
    std::condition_variable has_task, is_done;
    int queued = 0, unfinished = 0;
};

STEP void download()
{
    usleep(50000); /* CAUSE */
}

static void work(Pool *pool)
{
    for (std::unique_lock<std::mutex> guard(pool->lock);;) {
        pool->has_task.wait(guard, [pool] { return pool->queued > 0; });
        pool->queued--;
        guard.unlock();
        download();
        guard.lock();
        if (--pool->unfinished == 0)
            pool->is_done.notify_one();
    }
}

STEP void run_batch(Pool *pool)
{
    std::unique_lock<std::mutex> guard(pool->lock);

    pool->queued = pool->unfinished = 9;
    pool->has_task.notify_all();
    pool->is_done.wait(guard, [pool] { return pool->unfinished == 0; }); /* WAITS */
}

int main()
{
    static Pool *pool = new Pool;

    start_idle_threads();
    for (int i = 0; i < 3; i++)
        std::thread(work, pool).detach();
    for (int i = 0; i < 4; i++) {
        run_batch(pool);
        COMPUTE(10);
    }
}
