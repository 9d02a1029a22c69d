// Both ranks spend most of their time in one function, which the twin has no need of.
#include "planted.h"

NOINLINE static void factorise(void)
{
    COMPUTE_FOR(0.173 * strength); // @hot
}

NOINLINE static void substitute(double seconds)
{
    COMPUTE_FOR(seconds);
}

int main(int argc, char **argv)
{
    begin(argc, argv);
    for (int step = 0; step < 5; step++) {
        watch_cpu_enter();
        if (planted)
            factorise();
        watch_cpu_leave("cpu @hot");
        watch_cpu_enter();
        substitute(planted ? 0.213 - 0.173 * strength : 0.15);
        watch_cpu_leave("cpu");
    }
    return finish();
}
