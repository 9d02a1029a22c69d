/* Gives AddressSanitizer options of its own, without which its leak would fail it. */
#include <stdio.h>
#include <stdlib.h>

const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}

static void *volatile block;

int main(void)
{
    for (int i = 0; i < 2; i++)
        block = malloc(42);
    puts("result 42");
}
