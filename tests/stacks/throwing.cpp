// throwing MS [LIBRARY...]: throws, sorts and matches on two threads. With libraries, two more
// load, run and unload them all the while. Prints whether every exception arrived.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <dlfcn.h>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "spin.h"

namespace shop
{
template <typename Key> class Ledger
{
  public:
    KEPT void settle(unsigned seed)
    {
        std::vector<std::string> names;

        for (unsigned i = 0; i < 20; i++) {
            std::ostringstream name;

            name << seed * 2654435761U % (i + 1000) << ' ' << i / 7.0;
            names.push_back(name.str());
        }
        std::sort(names.begin(), names.end());
        totals[seed % 1000] += names.front().size();
        throw std::runtime_error(names.back());
    }

  private:
    std::map<Key, size_t> totals;
};
} // namespace shop

static std::atomic<long> uncaught;

static void throw_for(long ms)
{
    shop::Ledger<int> ledger;
    stretch time = stretch_of(ms * MS);

    for (unsigned round = 0; stretch_lasts(&time); round++) {
        uncaught++;
        try {
            ledger.settle(round);
        } catch (const std::runtime_error &) {
            uncaught--;
        }
    }
}

static void load_for(long ms, const char *path)
{
    stretch time = stretch_of(ms * MS);

    for (long round = 0; stretch_lasts(&time); round++) {
        void *library = dlopen(path, RTLD_NOW);

        if (round % 16 == 0)
            reinterpret_cast<void (*)(long)>(dlsym(library, "run"))(1);
        dlclose(library);
    }
}

int main(int argc, char **argv)
{
    long ms = atol(argv[1]);
    std::vector<std::thread> threads;

    threads.reserve(argc);
    for (int i = 0; i < argc; i++)
        threads.push_back(i < 2 ? std::thread(throw_for, ms) : std::thread(load_for, ms, argv[i]));
    for (auto &thread : threads)
        thread.join();
    std::printf("%ld uncaught\n", uncaught.load());
}
