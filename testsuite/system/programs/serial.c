/* No MPI: three quarters of the time in one function. Exits with the status in its argument. */
#include "common.h"

#include <sys/auxv.h>

__attribute__((noinline)) static void heavy_work(void)
{
    COMPUTE(0.6);
}

__attribute__((noinline)) static void light_work(void)
{
    COMPUTE(0.2);
}

int main(int argc, char **argv)
{
    heavy_work();
    light_work();
    puts(getauxval(AT_SECURE) ? "done, as another user" : "done");
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
