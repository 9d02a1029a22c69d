// Functions and loops that are hard to count. It prints how often it has entered each.
#include <cstdio>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

enum { CALLS = 30000 };

static volatile long sink;
static int destroyed;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

namespace physics
{

APART void check(int value)
{
    if (value % 3 == 0)
        throw std::range_error("a multiple of three");
}

// Its first bytes hold a call, and exceptions pass through it.
APART int relay(int value)
{
    check(value);
    return 1;
}

APART int guarded(int value)
{
    Guard guard;
    return relay(value);
}

template <typename T> APART T twice(T value)
{
    return value + value;
}

} // namespace physics

// Shorter than a jump.
extern "C" APART int same(int value)
{
    __asm__ volatile("");
    return value;
}

// Its loop leads back to its first instruction.
extern "C" APART void count_down(volatile long *left)
{
    do
        *left = *left - 1;
    while (*left > 0);
}

extern "C" APART void add_rows(int rows, int columns)
{
    for (int row = 0; row < rows; row++) { // @outer
        sink = sink + row;
        for (int column = 0; column < columns; column++) // @inner
            sink = sink ^ column;
    }
}

static void call_through_pointer()
{
    int (*volatile pointer)(int) = same;
    for (int i = 0; i < CALLS; i++)
        sink = pointer(i);
}

int main()
{
    int caught = 0;
    for (int i = 0; i < CALLS; i++) {
        try {
            physics::guarded(i);
        } catch (const std::range_error &) {
            caught++;
        }
        volatile long left = 5;
        count_down(&left);
        sink = physics::twice(i) + static_cast<long>(physics::twice(0.5 * i));
    }
    std::thread other(call_through_pointer);
    call_through_pointer();
    other.join();
    if (fork() == 0) {
        call_through_pointer();
        _exit(0);
    }
    wait(nullptr);
    for (int i = 0; i < 7; i++)
        add_rows(100, 1000);
    std::printf("caught %d, destroyed %d, sink %ld\n", caught, destroyed, sink);
}
