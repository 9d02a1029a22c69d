/* Calls the function of bare_kernel.c from two lines, after calls that leave other frames on the
 * stack. */
#include <stdio.h>

double multiply(long turns);

static volatile double sink;

__attribute__((noinline)) static void factorise(void)
{
    sink = multiply(30000000); // @factorise
}

__attribute__((noinline)) static void substitute(void)
{
    sink = multiply(10000000); // @substitute
}

int main(void)
{
    char text[64];
    for (int step = 0; step < 50; step++) {
        snprintf(text, sizeof text, "%f", sink);
        factorise();
        substitute();
    }
    return puts(text) < 0;
}
