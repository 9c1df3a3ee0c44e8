// As heap_amounts.c, with every form of new and delete. With an argument, new fails first.
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <new>

namespace
{
constexpr std::size_t amount = 512 << 20, largest = 64 << 10;
constexpr std::align_val_t alignment{64};
unsigned handled;
void *volatile kept;

void *any_new(unsigned form, std::size_t bytes)
{
    switch (form % 6) {
    case 0:
        return operator new(bytes);
    case 1:
        return operator new[](bytes);
    case 2:
        return operator new(bytes, std::nothrow);
    case 3:
        return operator new(bytes, alignment);
    case 4:
        return operator new[](bytes, alignment);
    default:
        return operator new(bytes, alignment, std::nothrow);
    }
}

void any_delete(unsigned form, void *block, std::size_t bytes)
{
    switch (form % 6) {
    case 0:
        return operator delete(block, bytes);
    case 1:
        return operator delete[](block);
    case 2:
        return operator delete(block);
    case 3:
        return operator delete(block, bytes, alignment);
    case 4:
        return operator delete[](block, alignment);
    default:
        return operator delete(block, alignment);
    }
}

void give_up()
{
    handled++;
    throw std::bad_alloc();
}
} // namespace

extern "C" [[gnu::noinline]] void hold(unsigned form, std::size_t bytes)
{
    kept = any_new(form, bytes);
}

extern "C" [[gnu::noinline]] void churn(unsigned form, std::size_t bytes)
{
    any_delete(form, any_new(form, bytes), bytes);
}

int main(int argc, char **)
{
    std::size_t held = 0;
    unsigned caught = 0;

    std::set_new_handler(give_up);
    for (unsigned form : {0, 1, 3, 4}) {
        try {
            if (argc > 1)
                hold(form, SIZE_MAX / 4);
        } catch (const std::bad_alloc &) {
            caught++;
        }
    }
    for (unsigned form = 0; held < amount; form++) {
        std::size_t bytes = 64 * (1 + random() % (largest / 64));

        hold(form, bytes);
        churn(form, bytes);
        held += bytes;
    }
    std::printf("hold %zu\ncaught %u\nhandled %u\n", held, caught, handled);
    std::fflush(stdout);
    return std::raise(SIGKILL);
}
