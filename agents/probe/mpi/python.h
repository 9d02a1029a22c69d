/* The line of a Python script that calls MPI through mpi4py. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct script_line {
    uint32_t function, path; /* in the shared memory's texts */
    uint32_t line;
};

/* Whether the library at that path makes MPI calls for Python. */
bool python_is_binding(const char *path);

/* False if the line cannot be had without holding the program up. */
bool python_line(struct script_line *line);
