// One process wastes time, or memory, in the way that the style names.
#include "alone.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, SCRATCH = 4 << 20, CELLS = 2048, LEAK = 3 << 20 };

static void *volatile escaped;

static char *map_scratch(void)
{
    char *scratch = mmap(NULL, SCRATCH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (scratch == MAP_FAILED)
        err(1, "mmap");
    return scratch;
}

NOINLINE static void fill_scratch(void)
{
    static char *scratch;
    double start = watch_now();
    for (int round = 0; round < 7 * strength; round++) {
        escaped = scratch = scratch ? scratch : map_scratch();
        for (size_t i = 0; i < SCRATCH; i += PAGE) // @touch
            scratch[i] = 1;                        // @touch
        if (planted) {
            munmap(scratch, SCRATCH);
            scratch = NULL;
        }
    }
    watch_claim("PageFaults", "touch", watch_now() - start);
}

NOINLINE static void build_lists(void)
{
    static char pool[CELLS];
    double start = watch_now();
    for (int i = 0; i < 400000 * strength; i++) {
        if (planted)
            free(escaped), escaped = malloc(CELLS + i % 64); // @allocate
        else
            escaped = pool + i % 64;
    }
    watch_claim("AllocationChurn", "allocate", watch_now() - start);
}

NOINLINE static void keep_history(void)
{
    if (!planted && escaped)
        return;
    escaped = malloc(planted ? LEAK : (size_t)STEPS * LEAK);
    memset(escaped, 1, planted ? LEAK : (size_t)STEPS * LEAK); // @leak
    result = 1;
}

NOINLINE static void diffuse(void)
{
    static double cells[CELLS], next[CELLS];
    double start = watch_now();
    for (int sweep = 0; sweep < 2000 * strength; sweep++) {
        for (int i = 1; i < CELLS - 1; i++)                                // @stencil
            next[i] = (cells[i - 1] + cells[i] + cells[i + 1]) * 0.25 + 1; // @stencil
        cells[sweep] = next[sweep + 1];
    }
    watch_claim("UnoptimisedBuild", "stencil", watch_now() - start);
}

NOINLINE static uint32_t blend(uint32_t a, uint32_t b) // @tiny
{                                                      // @tiny
    return a * 3 + b;                                  // @tiny
} // @tiny

NOINLINE static void blend_all(void)
{
    static uint32_t cells[CELLS];
    double start = watch_now();
    for (uint32_t sweep = 0; sweep < 4000 * strength; sweep++) {
        for (int i = 0; planted && i < CELLS; i++)
            cells[i] = blend(cells[i], sweep);
        for (int i = 0; !planted && i < CELLS; i++)
            cells[i] = cells[i] * 3 + sweep;
    }
    result = cells[1];
    watch_claim("TinyFunctionCalls", "tiny", watch_now() - start);
}

int main(int argc, char **argv)
{
    begin_alone(argc, argv);
    for (int step = 0; step < STEPS; step++) {
        if (style_is("unoptimised"))
            SLEEP_FOR(USUAL);
        else
            COMPUTE_FOR(style_is("leak") ? USUAL + EXTRA : planted ? USUAL : 0.01);
        if (style_is("faults"))
            fill_scratch();
        else if (style_is("churn"))
            build_lists();
        else if (style_is("leak"))
            keep_history();
        else if (style_is("unoptimised"))
            diffuse();
        else
            blend_all();
    }
    return say_done();
}
