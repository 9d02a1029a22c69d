/* Finds the OpenMP runtime that a call would reach without the probe. Python's packages each bring
 * a copy, and a library must get the one to which its other symbols are bound. */
#pragma once

#include "agents/probe/probe.h"

enum gomp_function {
#define NAME(name) INDEX_##name,
#include "agents/probe/gomp.def"
    GOMP_FUNCTIONS
};

struct runtime {
    function *functions[GOMP_FUNCTIONS];
    bool followed; /* LLVM's runtime has these functions too, but tells through OMPT */
};

/* That of all libraries, if it was there when the program started; else NULL. */
extern PRIVATE const struct runtime *first_runtime;

/* It has the function, or the program is ended. */
const struct runtime *runtime_find(const void *caller, enum gomp_function wanted);

/* After a dlclose(). */
void runtimes_forget_unloaded(void);

HOT const struct runtime *runtime_for(const void *caller, enum gomp_function wanted)
{
    const struct runtime *runtime = first_runtime;
    return RARELY(!runtime || !runtime->functions[wanted]) ? runtime_find(caller, wanted) : runtime;
}
